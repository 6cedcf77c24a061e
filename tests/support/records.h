#pragma once

#include <limits>

#include "engine/play/record.h"

namespace rengo::testing {

// A self-play job under the training rules, with a small Gumbel search.
GameJob sample_job(int size, std::uint64_t seed, Sha256 network = {});

// Adds one valid segment of up to `moves` random moves by `worker`, without any network, and the
// result if that ends the game.
GameRecord extended(GameRecord record, WorkerId worker, std::uint64_t seed,
                    int moves = std::numeric_limits<int>::max());

}  // namespace rengo::testing
