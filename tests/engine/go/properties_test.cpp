#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <set>

#include "common/process.h"
#include "common/text.h"
#include "engine/go/symmetry.h"
#include "tests/support/boards.h"

namespace rengo {
namespace {

int any_size(int largest) {
  return *rc::gen::resize(100, rc::gen::inRange(kMinBoardSize, largest + 1));
}

RC_GTEST_PROP(GoProperties, NoPositionComesTwice, (std::uint64_t seed)) {
  Random random(seed);
  Game game(Rules{.size = any_size(6)});
  std::set<std::string> seen{game.board().to_string()};
  // Filling one's own eyes keeps a small board churning through captures.
  for (int i = 0; i < 300; ++i) {
    const std::vector<Vertex> moves = game.allowed_moves();
    const Move move{game.to_move(), moves[random.below(moves.size())]};
    const std::uint64_t predicted = move.vertex.is_pass() ? 0 : game.board().hash_after(move);
    game.play(move);
    if (move.vertex.is_pass()) continue;
    RC_ASSERT(game.board().hash() == predicted);
    RC_ASSERT(seen.insert(game.board().to_string()).second);
  }
}

RC_GTEST_PROP(GoProperties, ATurnedGameHasTheSameResult, (std::uint64_t seed)) {
  const Game game = testing::random_game(Rules::for_training(any_size(13), {15}), 1000, seed);
  const Symmetry symmetry(static_cast<int>(seed % Symmetry::kCount));
  Game turned(game.rules());
  for (const Move move : game.moves()) {
    RC_ASSERT(turned.is_allowed(symmetry.apply(move.vertex, game.size())));
    turned.play(symmetry.apply(move.vertex, game.size()));
  }
  RC_ASSERT(game.result().has_value());
  RC_ASSERT(turned.result() == game.result());
}

// The attacker moves at will and the defender never answers.
TEST(PassAlive, SurvivesAnyRunOfAttacks) {
  int alive_stones = 0;
  for (int seed = 0; seed < 300; ++seed) {
    const int size = 5 + seed % 5;
    const Game start = testing::random_game({.size = size}, size * size + seed % 30, seed);
    for (const Color defender : {Color::black, Color::white}) {
      Random random(seed);
      Board board = start.board();
      for (int i = 0; i < 20 * board.area(); ++i) {
        const Move attack{opponent(defender), board.points()[random.below(board.area())]};
        if (!board.has_stone(attack.vertex) && !board.is_suicide(attack)) board.play(attack);
      }
      const Ownership after = pass_alive_area(board);
      for (const Vertex point : board.points()) {
        if (start.pass_alive()[point] != sign(defender)) continue;
        ASSERT_NE(after[point], -sign(defender)) << start.board().to_string();
        if (start.board().at(point) != stone(defender)) continue;
        ASSERT_EQ(board.at(point), stone(defender)) << start.board().to_string();
        ++alive_stones;
      }
    }
  }
  EXPECT_GT(alive_stones, 1000);
}

class GnuGo {
 public:
  // The words of the answer.
  std::set<std::string> ask(const std::string& command) {
    process_.write(command + "\n");
    std::string answer;
    for (std::string line; !(line = process_.read_line(std::chrono::minutes{2})).empty();) {
      answer += line + " ";
    }
    EXPECT_TRUE(answer.starts_with("=")) << command << ": " << answer;
    const auto words = split_words(std::string_view(answer).substr(1));
    return {words.begin(), words.end()};
  }

 private:
  Process process_{{"/usr/games/gnugo", "--mode", "gtp", "--chinese-rules", "--positional-superko"},
                   Process::Streams::piped};
};

template <typename Test>
std::set<std::string> points_where(const Game& game, Test test) {
  std::set<std::string> names;
  for (const Vertex point : game.board().points()) {
    if (test(point)) names.insert(point.to_string());
  }
  return names;
}

TEST(GnuGoOracle, AgreesOnLegalMovesAndCaptures) {
  GnuGo gnugo;
  int repetitions = 0;
  int captures = 0;
  int seed = 0;
  for (const int size : {5, 5, 5, 5, 5, 5, 6, 6, 7, 7, 8, 9, 9, 13, 19}) {
    gnugo.ask("boardsize " + std::to_string(size));
    gnugo.ask("clear_board");
    Random random(++seed);
    // GNU Go remembers 500 moves.
    for (Game game(Rules{.size = size}); game.move_count() < std::min(8 * size * size, 480);) {
      const std::string color = lower_case(name(game.to_move()));
      const auto judged = [&](Legality legality) {
        return points_where(game, [&](Vertex v) {
          return game.legality({game.to_move(), v}) == legality;
        });
      };
      ASSERT_EQ(gnugo.ask("all_legal " + color), judged(Legality::legal))
          << game.board().to_string();
      repetitions += static_cast<int>(judged(Legality::repetition).size());

      const std::vector<Vertex> moves = game.allowed_moves();
      const Vertex move = moves[random.below(std::max<std::size_t>(moves.size() - 1, 1))];
      const Board before = game.board();
      gnugo.ask("play " + color + " " + move.to_string());
      game.play(move);
      for (const Color side : {Color::black, Color::white}) {
        ASSERT_EQ(gnugo.ask("list_stones " + lower_case(name(side))),
                  points_where(game, [&](Vertex v) { return game.board().at(v) == stone(side); }));
      }
      for (const Vertex v : before.points())
        captures += before.has_stone(v) && !game.board().has_stone(v);
      if (move.is_pass()) continue;
      ASSERT_EQ(*gnugo.ask("countlib " + move.to_string()).begin(),
                std::to_string(game.board().liberties(move)));
    }
  }
  EXPECT_GT(repetitions, 20);
  EXPECT_GT(captures, 1000);
}

}  // namespace
}  // namespace rengo
