#pragma once

#include <memory>

#include "engine/backend/backend.h"

namespace rengo {

// Runs networks with the best vector instructions that this processor has.
//
// With one thread, a call runs on its caller's thread, and callers run in parallel. With more, each
// call's batch is shared out among that many threads, which belong to the device.
std::unique_ptr<Device> make_cpu_device(int threads);

}  // namespace rengo
