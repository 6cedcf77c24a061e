#pragma once

#include <functional>
#include <string>
#include <thread>

#include "client/cloud/settings.h"

namespace rengo::client {

// Watches for the cloud's notice that this machine is about to go, until it is destroyed, which
// waits for no request. With the cloud off it does nothing.
class PreemptionWatcher {
 public:
  // `on_notice` is called at most once, on the watcher's own thread, with words for the log. Throws
  // a UsageError for a malformed URL.
  PreemptionWatcher(const CloudSettings& settings, std::function<void(std::string what)> on_notice);

 private:
  std::jthread thread_;
};

}  // namespace rengo::client
