#include "tests/support/boards.h"

#include <algorithm>

#include "common/error.h"
#include "common/text.h"

namespace rengo::testing {

Game drawn_game(std::string_view drawing, Color to_move, Rules rules) {
  std::string marks(drawing);
  std::erase_if(marks, [](char c) { return c != 'X' && c != 'O' && c != '.'; });
  rules.size = static_cast<int>(std::lround(std::sqrt(marks.size())));
  RENGO_CHECK(rules.size * rules.size == std::ssize(marks));
  std::vector<Move> stones;
  for (int i = 0; i < std::ssize(marks); ++i) {
    const Vertex vertex(i % rules.size, rules.size - 1 - i / rules.size);
    if (marks[i] != '.') stones.push_back({marks[i] == 'X' ? Color::black : Color::white, vertex});
  }
  return Game(rules, stones, to_move);
}

Vertex at(std::string_view text) {
  return Vertex::parse(text, kMaxBoardSize).value();
}

Game played(Game game, std::string_view moves) {
  for (const std::string_view word : split_words(moves)) {
    RENGO_CHECK(game.legality({game.to_move(), at(word)}) == Legality::legal);
    game.play(at(word));
  }
  return game;
}

Vertex random_move(const Game& game, Random& random) {
  std::vector<Vertex> moves = game.allowed_moves();
  const Vertex last = moves.back();
  const Board& board = game.board();
  std::erase_if(moves, [&](Vertex vertex) {
    if (vertex.is_pass()) return true;
    const auto around = vertex.neighbours();
    return std::all_of(around.begin(), around.end(), [&](Vertex next) {
      return board.at(next) == Cell::edge ||
             (board.at(next) == stone(game.to_move()) && board.liberties(next) > 1);
    });
  });
  return moves.empty() ? last : moves[random.below(moves.size())];
}

Game random_game(const Rules& rules, int moves, std::uint64_t seed) {
  Random random(seed);
  Game game(rules);
  while (game.move_count() < moves && !game.result()) game.play(random_move(game, random));
  return game;
}

}  // namespace rengo::testing
