#include "client/orders.h"

#include <array>
#include <fstream>
#include <thread>

#include "client/state_folder.h"

namespace rengo::client {
namespace {

namespace fs = std::filesystem;

constexpr std::array kFileNames = {"pause.order", "resume.order", "finish.order"};
constexpr Duration kAnswerTimeout = std::chrono::seconds{10};
constexpr Duration kPollInterval{20};

}  // namespace

void give_order(const fs::path& state_folder, Order order) {
  const std::optional<std::string> client = StateFolder::holder(state_folder);
  if (!client) {
    throw Error("no client is running on {}; give the --state-dir that it was started with",
                state_folder.string());
  }
  const fs::path file = state_folder / kFileNames.at(static_cast<std::size_t>(order));
  if (!std::ofstream(file)) {
    throw Error("cannot write {}: {}; run this as the client's user", file.string(),
                system_error_text());
  }
  std::error_code ignored;
  const SteadyTime deadline = steady_now() + kAnswerTimeout;
  while (fs::exists(file, ignored) && steady_now() < deadline)
    std::this_thread::sleep_for(kPollInterval);
  if (fs::remove(file, ignored))
    throw Error("the {} does not answer; if it is suspended, continue it first", *client);
}

std::optional<Order> take_order(const fs::path& state_folder) {
  std::error_code ignored;
  for (std::size_t i = 0; i < kFileNames.size(); ++i) {
    if (fs::remove(state_folder / kFileNames[i], ignored)) return static_cast<Order>(i);
  }
  return std::nullopt;
}

}  // namespace rengo::client
