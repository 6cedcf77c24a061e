#pragma once

#include <cstdint>
#include <string>

#include "common/settings.h"
#include "engine/backend/choice/choice.h"

namespace rengo::client {

struct ClientSettings {
  void declare(Settings& settings);

  // The settings of the same names, with each 0 turned into what suits the device.
  int threads_for(const DeviceInfo& info) const;
  int games_for(const DeviceInfo& info) const;

  std::string server;
  std::string state_dir;
  DeviceSettings device;
  int games = 0;
  std::int64_t max_games = 0;
  int cache_mib = 32;
  int nice = 10;
};

}  // namespace rengo::client
