#pragma once

#include <cstdint>

#include "engine/go/board.h"

namespace rengo {

// By point: +1 for Black's, -1 for White's, 0 for neither's.
using Ownership = PointMap<std::int8_t>;

// Benson's pass-alive chains, which no run of opposing moves can capture, and the territory that
// they hold as surely, with any opposing stones in it.
Ownership pass_alive_area(const Board& board);

// Tromp-Taylor: every stone is alive, and an empty point is the colour's that alone reaches it.
Ownership tromp_taylor_area(const Board& board);

}  // namespace rengo
