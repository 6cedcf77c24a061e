#pragma once

#include <cstdint>

#include "engine/backend/evaluator.h"
#include "engine/search/settings.h"

namespace rengo {

// What chooses the moves behind the GTP commands.
class Player {
 public:
  virtual ~Player() = default;

  // The one board size that it plays, or 0 for any.
  virtual int board_size() const = 0;
  // An allowed move for the side to move, even if the game is over. Throws an Error on failure.
  virtual Vertex choose(const Game& game) = 0;
};

// A PUCT search of `visits` visits, the root's own included. With `leaves` 0, a large search fills
// batches of up to `device_batch`, and a small one, which they would blunt, takes a leaf at a time.
SearchSettings search_for_visits(int visits, int leaves, int device_batch);

// Its move depends on the game, the settings and the seed alone.
class SearchPlayer : public Player {
 public:
  // The evaluator must outlive it.
  SearchPlayer(const Evaluator& evaluator, const SearchSettings& settings, std::uint64_t seed)
      : evaluator_(evaluator), settings_(settings), seed_(seed) {}

  int board_size() const override { return evaluator_.board_size(); }
  Vertex choose(const Game& game) override;

 private:
  const Evaluator& evaluator_;
  SearchSettings settings_;
  std::uint64_t seed_;
};

}  // namespace rengo
