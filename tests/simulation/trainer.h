#pragma once

#include "tests/simulation/host.h"

namespace rengo::simulation {

// Takes a train job if one is due, and reports a random network. The server may die at any step.
void train_once(Scene& scene, Host& host);

}  // namespace rengo::simulation
