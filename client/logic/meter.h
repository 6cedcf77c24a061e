#pragma once

#include <cstdint>
#include <deque>
#include <string>

#include "client/logic/client.h"

namespace rengo::client {

// Turns the counts into the lines that people read.
class Meter {
 public:
  explicit Meter(SteadyTime start) : start_(start), samples_{{start}} {}

  // `evaluations` is the count since the start.
  std::string status(const Tally& tally, std::int64_t evaluations, SteadyTime now);
  std::string summary(const Tally& tally, std::int64_t evaluations, SteadyTime now) const;

 private:
  struct Sample {
    SteadyTime time;
    std::int64_t games = 0;
    std::int64_t evaluations = 0;
  };

  // A second, from the oldest sample within `window` to the newest.
  double rate(std::int64_t Sample::*count, Duration window) const;

  SteadyTime start_;
  std::deque<Sample> samples_;
};

}  // namespace rengo::client
