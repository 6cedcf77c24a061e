#pragma once

#include <chrono>
#include <memory>

#include "common/clock.h"
#include "engine/backend/backend.h"

namespace rengo {

// Keeps the time in which any call is under way to a share of all time.
class DutyCycle {
 public:
  using Time = std::chrono::steady_clock::time_point;

  DutyCycle(double share, Time now) : share_(share), updated_(now) {}

  // Zero if the call may go ahead, and end() must follow it. Else how long to rest before asking
  // again.
  Seconds begin(Time now);
  void end(Time now);

 private:
  void update(Time now);

  double share_;
  Time updated_;
  int calls_ = 0;
  Seconds debt_{};  // busy time beyond the share
};

// `inner` with rests between its batches, so that it is busy for `share` of the time, from 0 to 1.
std::unique_ptr<Device> make_limited_device(std::unique_ptr<Device> inner, double share);

}  // namespace rengo
