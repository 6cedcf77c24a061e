#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "client/logic/client.h"

namespace rengo::client {

// What one device has done since the start.
struct DeviceWork {
  std::string name;
  std::int64_t evaluations = 0;
};

// Turns the counts into the lines that people read.
class Meter {
 public:
  // `price_per_hour` is in dollars, and 0 if it is not known.
  explicit Meter(SteadyTime start, double price_per_hour = 0)
      : start_(start), price_per_hour_(price_per_hour), samples_{{start}} {}

  std::string status(const Tally& tally, const std::vector<DeviceWork>& devices, SteadyTime now);
  std::vector<std::string> summary(const Tally& tally, const std::vector<DeviceWork>& devices,
                                   SteadyTime now) const;

 private:
  struct Sample {
    SteadyTime time;
    std::int64_t games = 0;
    std::vector<std::int64_t> evaluations;  // by device; empty until they are open
  };

  // The oldest within `window` of the newest, but never the newest itself.
  const Sample& sample_before(Duration window) const;
  std::string speeds() const;

  SteadyTime start_;
  double price_per_hour_;
  std::deque<Sample> samples_;
};

}  // namespace rengo::client
