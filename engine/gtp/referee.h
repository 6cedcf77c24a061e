#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <string>

#include "engine/go/game.h"
#include "engine/go/sgf.h"
#include "engine/gtp/controller.h"
#include "engine/play/match.h"

namespace rengo {

constexpr int kMaxRestarts = 3;  // of each program in a match

struct Contestant {
  std::string label;  // for errors, such as "the first program (gnugo --mode gtp)"
  GtpPeer* peer = nullptr;
};

struct MatchPlan {
  int size = 19;
  Points komi{15};
  int games = 2;      // if it is odd, the last opening has only its game with the first as Black
  int max_moves = 0;  // 0 for four times the board's area
  std::uint64_t seed = 1;
};

struct MatchGame {
  int number = 0;  // from 1; the first program is Black in the odd ones
  Game game;
  SgfInfo info;  // has no result if the game is void, and then the comment says why
};

// Scores are the first program's.
struct MatchReport {
  std::array<std::string, 2> names;  // as the programs give them
  MatchScore score;
  std::array<MatchScore, 2> by_color;
  std::map<Ending, int> endings;
  int distinct_games = 0;
  int void_games = 0;
};

// Plays each opening with both colours, to two passes, a resignation or the cap, and counts by area
// with stones in pass-alive territory dead. An illegal move forfeits the game. A program that
// fails in a game voids it, and is started again.
//
// Throws an Error that names the program if it cannot start, refuses the size or komi, or fails
// more than kMaxRestarts times, and one if every game is void.
MatchReport referee_match(const std::array<Contestant, 2>& contestants, const MatchPlan& plan,
                          const std::function<void(const MatchGame&)>& on_game);

}  // namespace rengo
