#include <condition_variable>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <thread>

#include "client/settings.h"
#include "client/shell.h"
#include "client/system.h"
#include "common/command.h"
#include "common/text.h"

namespace rengo::client {
namespace {

constexpr Duration kTearDownTimeout{800};

// Nothing can interrupt a driver that is compiling kernels, or a name lookup. All that matters is
// on disk by now, so the process ends without them if they take long.
void tear_down(std::unique_ptr<Shell> shell, int status) {
  const std::jthread watchdog([status](const std::stop_token& done) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, done, kTearDownTimeout, [] { return false; });
    if (!done.stop_requested()) std::_Exit(status);
  });
  shell.reset();
}

int contribute(const ClientSettings& settings) {
  if (trim(settings.server.url).empty())
    throw UsageError("--server is required; write it like --server http://127.0.0.1:8650");
  lower_priority(settings.nice);
  auto shell = std::make_unique<Shell>(settings, catch_stop_signals());
  const int status = shell->run();
  tear_down(std::move(shell), status);
  return status;
}

}  // namespace
}  // namespace rengo::client

int main(int argc, char** argv) {
  rengo::client::ClientSettings settings;
  rengo::Settings declared;
  settings.declare(declared);
  rengo::Command command("rengo-client", "Plays games for a Rengo run on this machine.");
  command.settings(declared).action([&] { return rengo::client::contribute(settings); });
  return command.run(argc, argv);
}
