#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "engine/backend/opencl/lane.h"

namespace rengo::opencl {

// What the networks on one device share. Thread-safe.
class Runtime {
 public:
  // Batches in flight; further callers wait.
  static constexpr int kMaxLanes = 4;

  Runtime(cl_device_id device, const DeviceLimits& limits, Tuning tuning,
          const std::filesystem::path& cache_folder);

  const DeviceLimits& limits() const { return limits_; }
  const Tuning& tuning() const { return tuning_; }
  Programs& programs() { return programs_; }

  // A read-only copy on the device, or null for no values.
  Buffer upload(std::span<const float> values) const;

  // Calls `work` with a lane of its own. If that throws, the lane's state is unknown and it is
  // dropped.
  template <typename Work>
  void with_lane(Work work) {
    std::unique_ptr<Lane> lane = take_lane();
    try {
      if (!lane) lane = std::make_unique<Lane>(context_.get(), device_);
      work(*lane);
    } catch (...) {
      return_lane(nullptr);
      throw;
    }
    return_lane(std::move(lane));
  }

 private:
  std::unique_ptr<Lane> take_lane();
  void return_lane(std::unique_ptr<Lane> lane);

  cl_device_id device_;
  DeviceLimits limits_;
  Tuning tuning_;
  Context context_;
  Programs programs_;

  std::mutex mutex_;
  std::condition_variable lane_returned_;
  std::vector<std::unique_ptr<Lane>> idle_lanes_;  // a stack; null for one that is yet to be made
};

}  // namespace rengo::opencl
