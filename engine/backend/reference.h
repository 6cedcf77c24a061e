#pragma once

#include "engine/backend/backend.h"

namespace rengo {

// Plain loops over the unfused graph, summed in double precision: what every tuned path, and the
// fusion that they share, is tested against.
std::unique_ptr<Device> make_reference_device();

}  // namespace rengo
