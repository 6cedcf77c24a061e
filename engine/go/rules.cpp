#include "engine/go/rules.h"

#include <cmath>

#include "common/error.h"

namespace rengo {

void Rules::validate() const {
  if (size < kMinBoardSize || size > kMaxBoardSize) {
    throw Error("board size {} is not from {} to {}", size, kMinBoardSize, kMaxBoardSize);
  }
  if (!Points::from(komi.value())) throw Error("komi {} is not from -1000 to 1000", komi.value());
  if (max_moves < 0 || max_moves > kMaxMoveCap || earliest_pass < 0 ||
      earliest_pass > kMaxMoveCap) {
    throw Error("the move cap and the earliest pass must be from 0 to {}", kMaxMoveCap);
  }
  if (pass_alive_ends && !pass_alive_dead) {
    throw Error("a game can end early only if stones in pass-alive territory count as dead");
  }
}

GameResult GameResult::scored(Ending ending, Points black_margin) {
  GameResult result{ending, std::nullopt, black_margin};
  if (black_margin.halves != 0)
    result.winner = black_margin.halves > 0 ? Color::black : Color::white;
  return result;
}

std::string GameResult::to_string() const {
  if (!winner) return "0";
  const char letter = name(*winner)[0];
  if (ending == Ending::resignation) return fmt::format("{}+R", letter);
  if (ending == Ending::forfeit) return fmt::format("{}+F", letter);
  return fmt::format("{}+{:g}", letter, std::abs(black_margin.value()));
}

}  // namespace rengo
