#include "engine/backend/opencl/opencl_device.h"

#include <algorithm>
#include <map>
#include <mutex>

#include "common/error.h"
#include "common/log.h"
#include "engine/backend/opencl/pass.h"
#include "engine/backend/opencl/weights.h"

namespace rengo {
namespace opencl {
namespace {

constexpr cl_int kNoPlatform = -1001;  // the loader's CL_PLATFORM_NOT_FOUND_KHR

class OpenClBackend final : public Backend {
 public:
  OpenClBackend(std::shared_ptr<Runtime> runtime, Plan plan)
      : runtime_(std::move(runtime)), model_(*runtime_, std::move(plan)) {}

  void evaluate(int board_size, std::span<const Input> inputs, std::span<float> outputs) override {
    RENGO_CHECK(board_size * board_size <= 64 * Input::kPlaneWords);
    RENGO_CHECK(model_.plan.board_size == 0 || model_.plan.board_size == board_size);
    if (inputs.empty()) return;
    // Most networks meet one board size, so each size is prepared when it first comes.
    std::unique_lock lock(mutex_);
    const int tile = winograd_tile(board_size);
    const WinogradModel& winograd =
        by_tile_.try_emplace(tile, *runtime_, model_.plan, tile).first->second;
    const Layout& layout =
        by_size_.try_emplace(board_size, model_, runtime_->tuning(), board_size).first->second;
    lock.unlock();
    if (layout.result_floats == 0) return;
    runtime_->with_lane(
        [&](Lane& lane) { Pass(*runtime_, model_, winograd, layout, lane).run(inputs, outputs); });
  }

 private:
  std::shared_ptr<Runtime> runtime_;
  Model model_;
  std::mutex mutex_;
  std::map<int, WinogradModel> by_tile_;
  std::map<int, Layout> by_size_;
};

bool is_gpu(cl_device_id device) {
  return (device_value<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) != 0;
}

DeviceLimits limits_of(cl_device_id device) {
  std::vector<std::size_t> axes(device_value<cl_uint>(device, CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS));
  check(clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, axes.size() * sizeof axes[0],
                        axes.data(), nullptr),
        "clGetDeviceInfo");
  const auto group_items = device_value<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE);
  return {
      .is_gpu = is_gpu(device),
      .compute_units = static_cast<int>(device_value<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS)),
      .group_items = static_cast<int>(std::min(group_items, axes.at(0))),
      .local_bytes = device_value<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE),
      .global_bytes = device_value<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE),
      .buffer_bytes = device_value<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
  };
}

class OpenClDevice final : public Device {
 public:
  OpenClDevice(cl_device_id device, const std::filesystem::path& cache_folder, const Tuning& tuning)
      : runtime_(std::make_shared<Runtime>(device, limits_of(device), tuning, cache_folder)),
        info_{.backend = "opencl",
              .name = device_text(device, CL_DEVICE_NAME),
              .is_gpu = runtime_->limits().is_gpu,
              .batch_size = tuning.batch_size} {}

  const DeviceInfo& info() const override { return info_; }

  std::unique_ptr<Backend> load(const Network& network,
                                const std::vector<std::string>& heads) override {
    return std::make_unique<OpenClBackend>(runtime_, fuse(network, heads));
  }

 private:
  std::shared_ptr<Runtime> runtime_;
  DeviceInfo info_;
};

std::vector<cl_device_id> devices_of(cl_platform_id platform) {
  cl_uint count = 0;
  const cl_int code = clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count);
  if (code == CL_DEVICE_NOT_FOUND || (code == CL_SUCCESS && count == 0)) return {};
  check(code, "clGetDeviceIDs");
  std::vector<cl_device_id> devices(count);
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, devices.data(), nullptr),
        "clGetDeviceIDs");
  return devices;
}

std::vector<cl_device_id> all_devices() {
  cl_uint count = 0;
  const cl_int code = clGetPlatformIDs(0, nullptr, &count);
  if (code == kNoPlatform || (code == CL_SUCCESS && count == 0)) return {};
  check(code, "clGetPlatformIDs");
  std::vector<cl_platform_id> platforms(count);
  check(clGetPlatformIDs(count, platforms.data(), nullptr), "clGetPlatformIDs");
  std::vector<cl_device_id> devices;
  for (cl_platform_id platform : platforms) {
    try {
      for (cl_device_id device : devices_of(platform)) devices.push_back(device);
    } catch (const Error& error) {
      // One broken driver must not hide the others' devices.
      log::warning("leaving out a platform: {}", error.what());
    }
  }
  return devices;
}

cl_device_id device_at(int index) {
  const std::vector<cl_device_id> devices = all_devices();
  if (devices.empty()) {
    throw Error(
        "there is no OpenCL device; install your GPU's OpenCL driver, or use --backend cpu");
  }
  if (index < 0 || index >= std::ssize(devices)) {
    throw Error("there is no OpenCL device {}; choose one from 0 to {}", index, devices.size() - 1);
  }
  return devices[index];
}

}  // namespace
}  // namespace opencl

std::vector<OpenClDeviceEntry> list_opencl_devices() {
  std::vector<OpenClDeviceEntry> entries;
  for (cl_device_id device : opencl::all_devices()) {
    entries.push_back({.index = static_cast<int>(entries.size()),
                       .name = opencl::device_text(device, CL_DEVICE_NAME),
                       .platform = opencl::platform_text(device, CL_PLATFORM_NAME),
                       .is_gpu = opencl::is_gpu(device)});
  }
  return entries;
}

std::unique_ptr<Device> make_opencl_device(int index, const std::filesystem::path& cache_folder) {
  const opencl::DeviceLimits limits = opencl::limits_of(opencl::device_at(index));
  return make_opencl_device(index, cache_folder, opencl::default_tuning(limits));
}

std::unique_ptr<Device> make_opencl_device(int index, const std::filesystem::path& cache_folder,
                                           const opencl::Tuning& tuning) {
  return std::make_unique<opencl::OpenClDevice>(opencl::device_at(index), cache_folder, tuning);
}

}  // namespace rengo
