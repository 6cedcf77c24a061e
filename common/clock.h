#pragma once

#include <chrono>

namespace rengo {

// Logic takes the time as an argument, so that a test can run days in seconds.
using Duration = std::chrono::milliseconds;
using Seconds = std::chrono::duration<double>;
// For what is stored, such as the end of a lease.
using WallTime = std::chrono::time_point<std::chrono::system_clock, Duration>;
// For intervals within one process.
using SteadyTime = std::chrono::time_point<std::chrono::steady_clock, Duration>;

inline WallTime wall_now() {
  return std::chrono::time_point_cast<Duration>(std::chrono::system_clock::now());
}

inline SteadyTime steady_now() {
  return std::chrono::time_point_cast<Duration>(std::chrono::steady_clock::now());
}

inline Duration from_seconds(double seconds) {
  return std::chrono::duration_cast<Duration>(Seconds(seconds));
}

}  // namespace rengo
