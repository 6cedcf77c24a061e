#include "engine/backend/opencl/runtime.h"

namespace rengo::opencl {
namespace {

Context make_context(cl_device_id device) {
  auto* const platform = device_value<cl_platform_id>(device, CL_DEVICE_PLATFORM);
  const std::array<cl_context_properties, 3> properties{
      CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(platform), 0};
  return Context(
      create("clCreateContext", clCreateContext, properties.data(), 1, &device, nullptr, nullptr));
}

}  // namespace

Runtime::Runtime(cl_device_id device, const DeviceLimits& limits, Tuning tuning,
                 const std::filesystem::path& cache_folder)
    : device_(device),
      limits_(limits),
      tuning_(std::move(tuning)),
      context_(make_context(device)),
      programs_(context_.get(), device, cache_folder),
      idle_lanes_(kMaxLanes) {}

Buffer Runtime::upload(std::span<const float> values) const {
  if (values.empty()) return {};
  return Buffer(create("clCreateBuffer", clCreateBuffer, context_.get(),
                       CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, values.size_bytes(),
                       const_cast<float*>(values.data())));
}

std::unique_ptr<Lane> Runtime::take_lane() {
  std::unique_lock lock(mutex_);
  lane_returned_.wait(lock, [&] { return !idle_lanes_.empty(); });
  std::unique_ptr<Lane> lane = std::move(idle_lanes_.back());
  idle_lanes_.pop_back();
  return lane;
}

void Runtime::return_lane(std::unique_ptr<Lane> lane) {
  const std::scoped_lock lock(mutex_);
  idle_lanes_.push_back(std::move(lane));
  lane_returned_.notify_one();
}

}  // namespace rengo::opencl
