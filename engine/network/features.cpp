#include "engine/network/features.h"

#include <algorithm>
#include <cmath>

namespace rengo {
namespace {

namespace rengo_1 {

enum Plane {
  kOnBoard,
  kOwnStones,
  kOpposingStones,
  kLiberties,  // three planes: chains with 1, 2 and 3
  kKoBan = kLiberties + 3,
  kRecentMoves,  // five planes, the newest first
  kOwnPassAlive = kRecentMoves + 5,
  kOpposingPassAlive,
  kPlanes
};
enum Global { kKomi, kLastMovePassed, kMoveBeforePassed, kKomiParity, kGlobals };

static_assert(kPlanes == info(FeatureSet::rengo_1).planes);
static_assert(kGlobals == info(FeatureSet::rengo_1).globals);

// Area margins mostly move in steps of two, so a point of komi matters only every second time. This
// triangle wave is 0 where a draw is likely, and +-0.5 half a point to either side.
float parity_wave(float komi, int area) {
  const float offset = komi - static_cast<float>(area % 2);
  const float phase = offset - 2 * std::floor(offset / 2);
  return phase < 0.5F ? phase : phase < 1.5F ? 1 - phase : phase - 2;
}

Input encode(const Game& game, Symmetry symmetry) {
  const Board& board = game.board();
  const Color mover = game.to_move();
  const Ownership& pass_alive = game.pass_alive();
  Input input;
  for (const Vertex vertex : board.points()) {
    const int point = symmetry.index(vertex, board.size());
    input.set(kOnBoard, point);
    if (board.has_stone(vertex)) {
      input.set(board.at(vertex) == stone(mover) ? kOwnStones : kOpposingStones, point);
      if (board.liberties(vertex) <= 3) input.set(kLiberties + board.liberties(vertex) - 1, point);
    } else if (game.legality({mover, vertex}) == Legality::repetition) {
      input.set(kKoBan, point);
    }
    if (pass_alive[vertex] != 0) {
      input.set(pass_alive[vertex] == sign(mover) ? kOwnPassAlive : kOpposingPassAlive, point);
    }
  }
  for (int ago = 1; ago <= std::min(kOwnPassAlive - kRecentMoves, game.move_count()); ++ago) {
    const Vertex vertex = game.moves().end()[-ago].vertex;
    if (!vertex.is_pass()) input.set(kRecentMoves + ago - 1, symmetry.index(vertex, board.size()));
  }
  // For the mover. Past the board's area, more komi changes nothing.
  const int most = 2 * (board.area() + 1);
  const float komi =
      Points{std::clamp(-sign(mover) * game.rules().komi.halves, -most, most)}.value();
  input.globals[kKomi] = komi / 20;
  input.globals[kLastMovePassed] = game.passed(1) ? 1 : 0;
  input.globals[kMoveBeforePassed] = game.passed(2) ? 1 : 0;
  input.globals[kKomiParity] = parity_wave(komi, board.area());
  return input;
}

}  // namespace rengo_1

// The mover's stones now and up to 7 moves ago, the opponent's likewise, and whose turn it is.
Input encode_leela_zero(const Game& game, Symmetry symmetry) {
  constexpr int kHistory = 8;
  const Color mover = game.to_move();
  Input input;
  Game past = game.prefix(std::max(0, game.move_count() - (kHistory - 1)));
  while (true) {
    const int ago = game.move_count() - past.move_count();
    for (const Vertex vertex : past.board().points()) {
      const int point = symmetry.index(vertex, game.size());
      input.set(2 * kHistory + index(mover), point);
      if (!past.board().has_stone(vertex)) continue;
      input.set(past.board().at(vertex) == stone(mover) ? ago : kHistory + ago, point);
    }
    if (ago == 0) return input;
    past.play(game.moves()[past.move_count()]);
  }
}

}  // namespace

Input encode_position(FeatureSet features, const Game& game, Symmetry symmetry) {
  return features == FeatureSet::rengo_1 ? rengo_1::encode(game, symmetry)
                                         : encode_leela_zero(game, symmetry);
}

}  // namespace rengo
