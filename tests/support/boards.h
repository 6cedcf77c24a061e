#pragma once

#include <string_view>

#include "common/random.h"
#include "engine/go/game.h"

namespace rengo::testing {

// Rows of X, O and . from the top, apart by white space. The size in `rules` is replaced.
Game drawn_game(std::string_view drawing, Color to_move = Color::black, Rules rules = {});

// A GTP vertex, such as "D4".
Vertex at(std::string_view text);
// Plays GTP vertices in turn, such as "D4 pass E5".
Game played(Game game, std::string_view moves);

// An allowed move that fills no eye of the mover's, or else the last allowed move.
Vertex random_move(const Game& game, Random& random);
// Up to `moves` random moves.
Game random_game(const Rules& rules, int moves, std::uint64_t seed);

}  // namespace rengo::testing
