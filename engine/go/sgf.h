#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "engine/go/game.h"

namespace rengo {

struct SgfInfo {
  std::string name;  // of the game
  std::string black;
  std::string white;
  std::optional<GameResult> result;
  std::string comment;
};

std::string write_sgf(const Game& game, const SgfInfo& info);

// The main line of the first game, under plain Tromp-Taylor rules with the file's size and komi.
// Throws an Error for a malformed file, or one that names an illegal move by its number.
Game read_sgf(std::string_view text);

}  // namespace rengo
