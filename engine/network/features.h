#pragma once

#include "engine/go/game.h"
#include "engine/go/symmetry.h"
#include "engine/network/feature_set.h"
#include "engine/network/input.h"

namespace rengo {

// The game's last position for the side to move, with each point moved by `symmetry`.
Input encode_position(FeatureSet features, const Game& game, Symmetry symmetry);

}  // namespace rengo
