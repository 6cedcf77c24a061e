#pragma once

#include "common/ids.h"
#include "tests/simulation/scene.h"

namespace rengo::simulation {

struct Outcome {
  std::string violation;  // empty if every promise was kept
  Sha256 digest;          // of the stored games, in order
};

// Plays one seed: some minutes of faults, and then calm until every game is finished.
Outcome simulate(const Options& options, Totals& totals);

}  // namespace rengo::simulation
