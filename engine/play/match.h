#pragma once

#include <cstdint>
#include <vector>

#include "engine/go/game.h"

namespace rengo {

// Each is a few moves of both colours away from the edge. They differ from each other, under every
// symmetry too, and have one length, since the game from a shorter one could run into a longer one.
std::vector<std::vector<Vertex>> make_openings(int size, int count, std::uint64_t seed);

// The same for two games exactly when one is the other, turned or mirrored.
std::uint64_t game_signature(const Game& game);

struct EloEstimate {
  double elo = 0;
  double low = 0;  // the 95% interval
  double high = 0;
};

// One side's results.
struct MatchScore {
  // 1, a half or 0, as GameResult::points_for gives.
  void add(double points);

  int games() const { return wins + losses + draws; }
  // A draw counts half; 0.5 with no games.
  double share() const;
  // From the Wilson interval. Half a game short of a clean sweep at most, so that it is finite.
  EloEstimate elo() const;

  int wins = 0;
  int losses = 0;
  int draws = 0;
};

}  // namespace rengo
