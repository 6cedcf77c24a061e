#pragma once

#include <cstdint>
#include <string>

#include "common/command.h"
#include "engine/backend/choice/choice.h"

namespace rengo {

// The section `engine`. Every command that runs a network knows all of it, so that one file of
// settings serves them all.
struct EngineSettings {
  enum class Flags { device, device_and_search };

  // Adds -w and the settings to `command`. This object must stay where it is from then on.
  void declare(Command& command, Flags flags);

  std::string weights;
  DeviceSettings device;
  std::string precision = "auto";
  int visits = 400;
  int leaves = 0;
  int cache_mib = 64;
  std::int64_t seed = 1;
  std::string rules = "auto";
  Settings declared;
};

}  // namespace rengo
