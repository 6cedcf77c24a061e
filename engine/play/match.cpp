#include "engine/play/match.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include "common/random.h"
#include "engine/go/symmetry.h"

namespace rengo {
namespace {

// Two moves leave a game nearly fair. Openings are longer only if there are too few short ones.
constexpr int kShortestOpening = 2;
constexpr int kRepeatsBeforeLonger = 20;

// The third line and inward; on the smallest boards, and in long openings, the second too.
Game random_opening(int size, int moves, Random& random) {
  const int margin = size >= 7 && moves <= 4 ? 2 : moves <= 6 ? 1 : 0;
  Game game(Rules{.size = size});
  while (game.move_count() < moves) {
    std::vector<Vertex> choices = game.allowed_moves();
    std::erase_if(choices, [&](Vertex v) {
      return v.is_pass() || std::min({v.x(), v.y(), size - 1 - v.x(), size - 1 - v.y()}) < margin;
    });
    game.play(choices[random.below(choices.size())]);
  }
  return game;
}

// Of the stones alone, so that two orders of the same moves are one opening.
std::uint64_t position_signature(const Game& game) {
  std::uint64_t least = std::numeric_limits<std::uint64_t>::max();
  for (int s = 0; s < Symmetry::kCount; ++s) {
    Game turned(game.rules());
    for (const Move move : game.moves()) turned.play(Symmetry(s).apply(move.vertex, game.size()));
    least = std::min(least, turned.board().hash());
  }
  return least;
}

// Fewer than `count` if openings of this length run out.
std::vector<std::vector<Vertex>> openings_of_length(int size, int moves, int count,
                                                    Random& random) {
  std::vector<std::vector<Vertex>> openings;
  std::set<std::uint64_t> seen;
  for (int repeats = 0; std::ssize(openings) < count && repeats < kRepeatsBeforeLonger; ++repeats) {
    const Game game = random_opening(size, moves, random);
    if (!seen.insert(position_signature(game)).second) continue;
    repeats = 0;
    auto& opening = openings.emplace_back();
    for (const Move move : game.moves()) opening.push_back(move.vertex);
  }
  return openings;
}

}  // namespace

std::vector<std::vector<Vertex>> make_openings(int size, int count, std::uint64_t seed) {
  Random random(seed);
  for (int moves = kShortestOpening;; moves += 2) {
    auto openings = openings_of_length(size, moves, count, random);
    if (std::ssize(openings) == count) return openings;
  }
}

std::uint64_t game_signature(const Game& game) {
  std::uint64_t least = std::numeric_limits<std::uint64_t>::max();
  for (int s = 0; s < Symmetry::kCount; ++s) {
    std::uint64_t hash = game.size();
    for (const Move move : game.moves()) {
      hash = derive_seed(hash, 2 * Symmetry(s).index(move.vertex, game.size()) + index(move.color));
    }
    least = std::min(least, hash);
  }
  return least;
}

void MatchScore::add(double points) {
  ++(points > 0.5 ? wins : points < 0.5 ? losses : draws);
}

double MatchScore::share() const {
  return games() == 0 ? 0.5 : (wins + 0.5 * draws) / games();
}

EloEstimate MatchScore::elo() const {
  constexpr double kZ = 1.96;
  const double n = std::max(games(), 1);
  const double p = share();
  const double centre = (p + kZ * kZ / (2 * n)) / (1 + kZ * kZ / n);
  const double reach = kZ * std::sqrt(p * (1 - p) / n + kZ * kZ / (4 * n * n)) / (1 + kZ * kZ / n);
  const auto to_elo = [](double score, double gap) {
    score = std::clamp(score, gap, 1 - gap);
    return 400 * std::log10(score / (1 - score));
  };
  // After a sweep the interval is open on one side, and shows that by reaching about 2,400.
  constexpr double kTiny = 1e-6;
  return {to_elo(p, 0.5 / (n + 1)), to_elo(centre - reach, kTiny), to_elo(centre + reach, kTiny)};
}

}  // namespace rengo
