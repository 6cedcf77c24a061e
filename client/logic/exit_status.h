#pragma once

#include "common/command.h"

// Each ending that a restart would not cure has a status of its own, so that a rented VM can stop.
namespace rengo::client {

constexpr int kExitRunFinished = 3;
constexpr int kExitTokenRefused = 4;
constexpr int kExitTooOld = 5;
constexpr int kExitNoDevice = 6;
constexpr int kExitIdle = 7;

}  // namespace rengo::client
