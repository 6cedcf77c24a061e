#pragma once

#include <stop_token>
#include <thread>

namespace rengo::trainer {

// While it lives, the first SIGINT or SIGTERM requests a stop, and the same signal again ends the
// process at once. One at a time.
class StopSignals {
 public:
  StopSignals();
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;
  ~StopSignals();

  std::stop_token token() const { return source_.get_token(); }

 private:
  std::stop_source source_;
  std::thread waiter_;
};

}  // namespace rengo::trainer
