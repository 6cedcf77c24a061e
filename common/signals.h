#pragma once

#include <functional>
#include <stop_token>
#include <thread>

namespace rengo {

// While it lives, SIGINT, SIGTERM and SIGHUP (unless under nohup) request a stop. One at a time.
class StopSignals {
 public:
  // A second signal ends the process at once, with kExitFailed.
  StopSignals();
  // A second signal calls `on_second`, on a thread of this object's.
  explicit StopSignals(std::function<void()> on_second);
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;
  ~StopSignals();

  std::stop_token token() const { return source_.get_token(); }

 private:
  void watch(const std::stop_token& ending, const std::function<void()>& on_second);

  std::stop_source source_;
  std::jthread watcher_;
};

}  // namespace rengo
