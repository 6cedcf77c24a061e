#pragma once

#include <cstdint>
#include <string>

#include "client/cloud/settings.h"
#include "common/settings.h"
#include "engine/backend/choice/choice.h"
#include "protocol/connection.h"

namespace rengo::client {

struct ClientSettings {
  void declare(Settings& settings);

  // The settings of the same names, with each 0 turned into what suits the device.
  int threads_for(const DeviceInfo& info) const;
  int games_for(const DeviceInfo& info) const;

  protocol::Connection server;
  std::string state_dir;
  DeviceSettings device;
  int games = 0;
  std::int64_t max_games = 0;
  int cache_mib = 32;
  int network_cache_mib = 1024;
  int nice = 10;
  CloudSettings cloud;
};

}  // namespace rengo::client
