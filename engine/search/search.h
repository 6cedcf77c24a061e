#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "engine/go/game.h"
#include "engine/network/evaluation.h"
#include "engine/search/gumbel.h"
#include "engine/search/settings.h"
#include "engine/search/tree.h"

namespace rengo {

// Every value is for the side to move at the root.
struct SearchResult {
  struct Child {
    Vertex vertex;
    float prior = 0;
    int visits = 0;
    float utility = 0;  // the mean; 0 if it has no visits
    float target = 0;   // the improved policy
  };

  Vertex move;
  std::vector<Child> children;  // every allowed move
  float raw_win_rate = 0;       // the network's own
  float raw_score = 0;
  float win_rate = 0;  // the search's, for a player who follows the target
};

// The search for one move. It never waits: the caller evaluates what select() returns, hands the
// results to apply(), and repeats until select() returns nothing.
class Search {
 public:
  // The root is searched even if the game is over by its rules.
  Search(const Game& root, const SearchSettings& settings, std::uint64_t seed);

  // Up to `count` positions, which stay valid until the next call.
  std::span<const Game> select(int count);
  void apply(std::span<const Evaluation> evaluations);

  // Once the root has been evaluated.
  SearchResult result() const;

 private:
  bool descend(int root_edge, Game& game);

  Game root_;
  SearchSettings settings_;
  std::uint64_t seed_;
  Tree tree_;
  std::optional<GumbelRoot> gumbel_;
  int started_visits_ = 0;
  std::vector<Game> leaves_;        // reused from one call to the next
  std::vector<NodeIndex> pending_;  // the nodes of the first leaves
  float raw_win_rate_ = 0;
  float raw_score_ = 0;
};

}  // namespace rengo
