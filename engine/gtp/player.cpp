#include "engine/gtp/player.h"

#include <algorithm>

#include "engine/play/think.h"

namespace rengo {
namespace {

// Each batch is chosen blind to its own results, so a search needs many of them.
constexpr int kMinBatchesInSearch = 100;
constexpr int kMaxAutomaticLeaves = 256;

}  // namespace

SearchSettings search_for_visits(int visits, int leaves, int device_batch) {
  const int automatic =
      std::max(1, std::min({visits / kMinBatchesInSearch, device_batch, kMaxAutomaticLeaves}));
  return {
      .root = RootSearch::puct, .visits = visits - 1, .leaves = leaves > 0 ? leaves : automatic};
}

Vertex SearchPlayer::choose(const Game& game) {
  const std::vector<Vertex> allowed = game.allowed_moves();
  return allowed.size() == 1 ? allowed[0] : think(evaluator_, game, settings_, seed_).move;
}

}  // namespace rengo
