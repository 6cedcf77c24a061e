#pragma once

#include <memory>
#include <string>

#include "common/settings.h"
#include "engine/backend/backend.h"

namespace rengo {

struct DeviceSettings {
  // Declares SECTION.backend (--backend), SECTION.threads (--threads) and SECTION.opencl_device.
  void declare(Settings& settings, const std::string& section);
  // `threads`, with 0 turned into the machine's cores.
  int thread_count() const;

  std::string backend = "auto";
  int threads = 0;
  int opencl_device = -1;
};

// Opens the device that the settings ask for, and logs which it is and why. `auto` takes a GPU if
// there is one, else the CPU. On the CPU, each batch is split over `threads_per_batch` threads.
std::unique_ptr<Device> choose_device(const DeviceSettings& settings, int threads_per_batch);

}  // namespace rengo
