#pragma once

#include <memory>
#include <string>
#include <vector>

#include "client/logic/events.h"
#include "client/settings.h"
#include "engine/backend/backend.h"

// Which devices the settings ask for, and how much work each can take.
namespace rengo::client {

struct OpenDevice {
  std::unique_ptr<Device> device;
  std::string name;  // with its number, if -u chose it
};

struct DevicePlan {
  DeviceOffer offer;
  int threads = 1;
  int games_per_thread = 1;  // as in GameRunner
};

// One for each device, unnamed, sharing this machine's cores and memory.
std::vector<DevicePlan> plan_devices(const ClientSettings& settings,
                                     const std::vector<DeviceInfo>& devices, int cores,
                                     std::size_t memory_bytes);

// Slow. Leaves out, with a warning, a device that fails. Throws an Error if none is left, and a
// UsageError for a number that no device has.
std::vector<OpenDevice> open_devices(const ClientSettings& settings);

// For --list-devices.
std::string device_list();

}  // namespace rengo::client
