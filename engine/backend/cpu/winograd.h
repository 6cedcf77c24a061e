#pragma once

#include <array>

#include "engine/backend/cpu/floats.h"

// Winograd's 3x3 convolution makes a tile of t x t outputs from (t + 2)^2 products, one for each
// element of the transformed tile, where the plain way needs 9 t^2.
namespace rengo::cpu {

// The points of interpolation for tiles of 3 and 4; the last element's point is infinity. Points
// near 1 round several times less than the usual 1 and 2, and these have exact powers in a float.
constexpr std::array<float, 4> kPoints3{0.0F, 1.0F, -1.0F, 2.0F};
constexpr std::array<float, 5> kPoints4{0.0F, 0.625F, -0.625F, 1.5F, -1.5F};

constexpr int tile_elements(int tile) {
  return (tile + 2) * (tile + 2);
}

// The tile that covers the board with the fewest products: 3 on 5x5, 6x6 and 9x9, else 4.
constexpr int best_tile(int board_size) {
  return divide_up(board_size, 3) * 5 < divide_up(board_size, 4) * 6 ? 3 : 4;
}

}  // namespace rengo::cpu
