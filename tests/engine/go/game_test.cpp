#include "engine/go/game.h"

#include <gtest/gtest.h>

#include <set>

#include "engine/go/sgf.h"
#include "engine/go/symmetry.h"
#include "tests/support/boards.h"
#include "tests/support/errors.h"

namespace rengo {
namespace {

using testing::at;
using testing::drawn_game;
using testing::played;

TEST(Vertex, GtpSpellingSkipsI) {
  EXPECT_EQ(Vertex::parse("j10", 19), Vertex(8, 9));
  EXPECT_EQ(Vertex(18, 18).to_string(), "T19");
  EXPECT_EQ(Vertex::parse("PaSs", 5), Vertex::pass());
  for (const char* text : {"I3", "F1", "A6", "A0", "A+1", "A", ""}) {
    EXPECT_EQ(Vertex::parse(text, 5), std::nullopt) << text;
  }
}

TEST(Game, SuicideIsIllegalUnlessItCaptures) {
  Game game = drawn_game(R"(. O X . .
                            O X . . .
                            . . . . .
                            O O O . .
                            X . O . .)");
  EXPECT_EQ(game.legality({Color::black, at("B1")}), Legality::suicide);
  EXPECT_EQ(game.legality({Color::black, at("B5")}), Legality::occupied);
  EXPECT_EQ(game.legality({Color::black, at("F1")}), Legality::off_board);
  ASSERT_EQ(game.legality({Color::black, at("A5")}), Legality::legal);
  game.play(at("A5"));
  EXPECT_EQ(game.board().at(at("B5")), Cell::empty);
  EXPECT_EQ(game.board().liberties(at("A5")), 1);
}

TEST(Game, KoCannotBeRetakenUntilThePositionChanges) {
  const Game ko = played(drawn_game(R"(. O X . .
                                       O X . . .
                                       . . . . .
                                       . . . . .
                                       . . . . .)"),
                         "A5");
  const Move retake{Color::white, at("B5")};
  EXPECT_EQ(ko.legality(retake), Legality::repetition);
  EXPECT_EQ(played(ko, "pass pass").legality(retake), Legality::repetition);
  EXPECT_EQ(played(ko, "E1 D1").legality(retake), Legality::legal);
}

TEST(Game, SuperkoBarsSendingTwoAndReturningOne) {
  const Game cycle = played(drawn_game(R"(. X . X .
                                          O O X X .
                                          . . . . .
                                          . . . . .
                                          . . . . .)"),
                            "A5 C5");
  EXPECT_EQ(cycle.legality({Color::black, at("B5")}), Legality::repetition);
}

TEST(Game, AreaScoringWithAnyKomi) {
  const auto result = [](int komi_halves) {
    return played(drawn_game(R"(. X . O .
                                . X . O .
                                . X X O .
                                . . X O .
                                . . X O .)",
                             Color::black, {.komi = {komi_halves}}),
                  "pass pass")
        .result()
        .value();
  };
  EXPECT_EQ(result(0).to_string(), "B+3");
  EXPECT_EQ(result(6).to_string(), "0");
  EXPECT_EQ(result(6).points_for(Color::white), 0.5);
  EXPECT_EQ(result(7).to_string(), "W+0.5");
  EXPECT_EQ(result(-201).to_string(), "B+103.5");
  EXPECT_EQ(Points::from(7.25), std::nullopt);
}

constexpr std::string_view kSettled = R"(O . X O . O .
                                         X X X O O O O
                                         . X X O O O O
                                         X X X O O O O
                                         X X X O O O O
                                         X X X X O O O
                                         X X X X O O O)";

TEST(Game, EndsOnceEveryPointIsPassAliveAndCountsPrisonersInsideAsDead) {
  const Game training = drawn_game(kSettled, Color::black, Rules::for_training(7, {0}));
  EXPECT_EQ(training.result(), GameResult::scored(Ending::settled, {2 * (23 - 26)}));
  EXPECT_THAT(training.allowed_moves(), ::testing::ElementsAre(Vertex::pass()));

  EXPECT_THAT(write_sgf(training, {.result = training.result()}),
              ::testing::AllOf(::testing::HasSubstr("RU[Chinese]"), ::testing::HasSubstr("RE[W+3]"),
                               ::testing::EndsWith("TB[ac][aa][ba]\nTW[ea][ga])\n")));

  const Game plain = drawn_game(kSettled, Color::black, {.komi = {0}});
  EXPECT_EQ(plain.result(), std::nullopt);
  EXPECT_EQ(plain.black_margin().value(), 21 - 27);
}

TEST(Game, PassLimitAndMoveCap) {
  Game game(Rules{.size = 5, .max_moves = 3, .earliest_pass = 2});
  EXPECT_FALSE(game.is_allowed(Vertex::pass()));
  EXPECT_EQ(game.allowed_moves().size(), 25U);
  game = played(game, "C3 C4");
  EXPECT_TRUE(game.is_allowed(Vertex::pass()));
  EXPECT_EQ(game.result(), std::nullopt);
  EXPECT_EQ(played(game, "B3").result().value().ending, Ending::move_cap);
}

TEST(Game, RefusesASetupWithoutLiberties) {
  EXPECT_ERROR(drawn_game("XO... O.... ..... ..... ....."), "A5 has no liberties");
  EXPECT_ERROR(drawn_game("..... ..... ..... ....O ...OX"), "E1 has no liberties");
}

TEST(PassAlive, NeedsTwoEyesThatCannotBeFilled) {
  const auto owner = [](std::string_view drawing) {
    return drawn_game(drawing).pass_alive()[at("B5")];
  };
  EXPECT_EQ(owner(".X.X. XXXX. ..... ..... ....."), 1);
  EXPECT_EQ(owner(".O.O. OOOO. ..... ..... ....."), -1);
  EXPECT_EQ(owner(".X... XX... ..... ..... ....."), 0);
  EXPECT_EQ(owner(".X.X. XXX.. ..... ..... ....."), 0);  // the second eye is false
}

TEST(Symmetry, EightDistinctBijections) {
  std::set<std::vector<int>> seen;
  for (int s = 0; s < Symmetry::kCount; ++s) {
    std::vector<int> image(26);
    for (int i = 0; i <= 25; ++i) image[i] = Symmetry(s).index(Vertex::from_index(i, 5), 5);
    EXPECT_EQ(std::set(image.begin(), image.end()).size(), 26U);
    EXPECT_EQ(image[25], 25);
    seen.insert(image);
  }
  EXPECT_EQ(seen.size(), 8U);
}

}  // namespace
}  // namespace rengo
