#pragma once

#include <optional>
#include <string>

#include "engine/go/types.h"

namespace rengo {

constexpr int kMaxMoveCap = 10000;

// Always area scoring, positional superko and no suicide. The defaults are plain Tromp-Taylor play.
struct Rules {
  int size = 19;
  Points komi{15};
  int max_moves = 0;             // the game is scored as it stands after this many; 0 for no cap
  int earliest_pass = 0;         // no pass before this many moves while another move is allowed
  bool pass_alive_dead = false;  // stones inside the opponent's pass-alive territory count as dead
  bool pass_alive_ends = false;  // no moves in pass-alive areas, and the game ends when all is so

  // With the shortcuts that make self-play cheap and keep a young network from passing at once.
  static Rules for_training(int size, Points komi) {
    return {size, komi, 2 * size * size, size * size / 2, true, true};
  }

  // Throws an Error for values out of range.
  void validate() const;

  bool operator==(const Rules&) const = default;
};

enum class Ending : std::uint8_t { passes, settled, move_cap, resignation, forfeit };

struct GameResult {
  static GameResult scored(Ending ending, Points black_margin);
  static GameResult conceded(Ending ending, Color loser) { return {ending, opponent(loser), {}}; }

  // 1 for a win, a half for a draw, 0 for a loss.
  double points_for(Color color) const { return !winner ? 0.5 : *winner == color ? 1 : 0; }
  // As in SGF and GTP: "B+3.5", "W+R", or "0" for a draw.
  std::string to_string() const;

  bool operator==(const GameResult&) const = default;

  Ending ending = Ending::passes;
  std::optional<Color> winner;  // none in a draw
  Points black_margin;          // after komi; 0 if the game was conceded
};

}  // namespace rengo
