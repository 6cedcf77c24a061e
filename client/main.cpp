#include <condition_variable>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <thread>

#include "client/devices.h"
#include "client/orders.h"
#include "client/settings.h"
#include "client/shell.h"
#include "client/system.h"
#include "common/command.h"
#include "common/signals.h"

namespace rengo::client {
namespace {

constexpr Duration kTearDownTimeout{400};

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
  if (settings.log_format == "json") log::use_json();
  if (settings.list_devices) {
    fmt::print("{}", device_list());
    return kExitDone;
  }
  settings.validate();
  lower_priority(settings.nice);
  const StopSignals signals;
  auto shell = std::make_unique<Shell>(settings);
  const int status = shell->run(signals.token());
  tear_down(std::move(shell), status);
  return status;
}

int run(int argc, char** argv) {
  open_standard_streams();
  ClientSettings settings;
  Settings declared;
  settings.declare(declared);
  Command command("rengo-client", "Plays games for a Rengo run on this machine.");
  command.settings(declared).action([&] { return contribute(settings); });
  // They take every setting, so that the client's own flags, file or environment name its
  // directory.
  const auto add_order = [&](const char* name, Order order, const char* help, const char* answer) {
    command.subcommand(name, help).settings(declared).action([&settings, order, answer] {
      give_order(StateFolder::path_for(settings.state_dir), order);
      log::info("{}", answer);
      return kExitDone;
    });
  };
  add_order("pause", Order::pause, "Pause the client that is running", "the client is paused");
  add_order("resume", Order::resume, "Undo pause or finish", "the client is playing");
  add_order("finish", Order::finish, "Have it finish the games in hand, and then quit",
            "the client will quit once its games are finished");
  return command.run(argc, argv);
}

}  // namespace
}  // namespace rengo::client

int main(int argc, char** argv) {
  return rengo::client::run(argc, argv);
}
