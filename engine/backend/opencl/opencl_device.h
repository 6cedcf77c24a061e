#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "engine/backend/backend.h"
#include "engine/backend/opencl/tuning.h"

namespace rengo {

struct OpenClDeviceEntry {
  int index = 0;  // across all platforms
  std::string name;
  std::string platform;
  bool is_gpu = false;
};

// Empty if no driver is installed.
std::vector<OpenClDeviceEntry> list_opencl_devices();

// Compiled programs are kept in `cache_folder`, unless that is empty.
std::unique_ptr<Device> make_opencl_device(int index, const std::filesystem::path& cache_folder);

// The same, in place of the device's default tuning.
std::unique_ptr<Device> make_opencl_device(int index, const std::filesystem::path& cache_folder,
                                           const opencl::Tuning& tuning);

}  // namespace rengo
