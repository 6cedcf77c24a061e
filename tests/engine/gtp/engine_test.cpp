#include "engine/gtp/engine.h"

#include <gtest/gtest.h>

#include <sstream>

#include "common/files.h"
#include "common/text.h"
#include "engine/backend/reference.h"
#include "engine/go/sgf.h"
#include "engine/network/architecture.h"
#include "tests/support/boards.h"
#include "tests/support/errors.h"
#include "tests/support/networks.h"
#include "tests/support/scratch.h"

namespace rengo {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

// Passes whenever it may, and otherwise takes the last allowed point.
struct EagerPasser : Player {
  int board_size() const override { return only_size; }
  Vertex choose(const Game& game) override {
    if (is_broken) throw Error("the device is lost");
    return game.allowed_moves().back();
  }

  int only_size = 0;
  bool is_broken = false;
};

std::string transcript(GtpEngine& engine, const std::string& script) {
  std::istringstream input(script);
  std::ostringstream output;
  serve_gtp(input, output, [&](const GtpRequest& request) { return engine.answer(request); });
  return output.str();
}

// The last reply, without its blank line.
std::string last_reply(GtpEngine& engine, const std::string& script) {
  const std::string all = "\n\n" + std::string(trim(transcript(engine, script)));
  return all.substr(all.rfind("\n\n") + 2);
}

class Gtp : public ::testing::Test {
 protected:
  std::string ask(const std::string& script) { return last_reply(engine_, script); }
  std::string saved(const std::string& name, std::string_view text) {
    write_file_durably(folder_.path() / name, text);
    return (folder_.path() / name).string();
  }

  testing::ScratchFolder folder_;
  EagerPasser player_;
  GtpEngine engine_{player_, PlayStyle::training};
};

// Black lives with three eyes, one of which holds a White stone. White lives with two.
constexpr std::string_view kSettled = R"(
    . X X X O O .
    X X X X O O O
    O X X X O O .
    . X X X O O O
    X X X X O O O
    X X X X O O O
    . X X X O O O)";

std::string settled_sgf() {
  return write_sgf(testing::drawn_game(kSettled, Color::black, {.komi = {0}}), {});
}

TEST_F(Gtp, FramesRepliesWithTheirIds) {
  EXPECT_EQ(transcript(engine_, "protocol_version\n12 name\n007 fly\n5\nquit\nname\n"),
            "= 2\n\n=12 Rengo\n\n?007 unknown command\n\n?5 unknown command\n\n= \n\n");
}

TEST_F(Gtp, ReadsScriptsAsPeopleTypeThem) {
  const std::string clean = transcript(engine_, "boardsize 9\n2 play b c3\nprintsgf\n");
  EXPECT_THAT(clean, HasSubstr(";B[cg]"));
  for (const char* script :
       {"\xEF\xBB\xBF"
        "boardsize 9\r\n2 play b c3\r\nprintsgf\r\n",
        "# a game\n\n  \t\nBOARDSIZE\t9 # small\n 2  Play BLACK C3#x\nPrintSgf",
        "boardsize 9\r2 pl\aay b c3\rprintsgf\r"}) {
    EXPECT_EQ(transcript(engine_, script), clean) << script;
  }
}

TEST_F(Gtp, RefusesALongLineAndCarriesOn) {
  const std::string padding(kMaxGtpLineBytes, ' ');
  EXPECT_EQ(transcript(engine_, "3 quit" + padding + "\n" + padding + " name\nname #" + padding),
            "?3 the line is over 16384 bytes\n\n? the line is over 16384 bytes\n\n= Rengo\n\n");
}

TEST(GtpProtocol, KeepsBlankLinesOutOfAReply) {
  EXPECT_EQ(format_gtp_reply("1", {true, "a\n\n \nb\n"}), "=1 a\nb\n\n");
}

TEST_F(Gtp, KnowsTheCommandsThatItLists) {
  const std::string list = ask("list_commands").substr(2);
  EXPECT_EQ(split_words(list).size(), 16);
  for (const std::string_view command : split_words(list)) {
    EXPECT_EQ(ask("known_command " + upper_case(command)), "= true");
  }
  EXPECT_EQ(ask("known_command fly"), "= false");
}

TEST_F(Gtp, ARefusedCommandChangesNothing) {
  const std::string state = "showboard\nprintsgf\n";
  ask("boardsize 5\nkomi 2\nplay b a4\nplay b b5\nplay w b4\nplay w c5\nplay w a5");
  const std::string before = transcript(engine_, state);
  player_.is_broken = true;
  const std::vector<std::pair<std::string, std::string>> refusals{
      {"play b b5", "? illegal move"},  // ko
      {"play w a4", "? illegal move"},
      {"play w f1", "? illegal move"},
      {"play w i1", "? syntax error"},
      {"play red a1", "? syntax error"},
      {"play b", "? syntax error: play takes COLOR VERTEX"},
      {"genmove", "? syntax error"},
      {"genmove w", "? the device is lost"},
      {"boardsize 4", "? unacceptable size"},
      {"boardsize 4294967305", "? unacceptable size"},
      {"boardsize 9x9", "? syntax error"},
      {"komi 6.3", "? syntax error"},
      {"komi nan", "? syntax error"},
      {"clear_board now", "? syntax error"},
      {"loadsgf " + (folder_.path() / "absent").string(), "absent"},
      {"loadsgf " + saved("a.sgf", "(;SZ[9]KM[5];B[aa];W[aa])"), "move 2 (White A9) is illegal"},
      {"loadsgf " + saved("b.sgf", "(;SZ[9])") + " 0", "? syntax error"},
      {"printsgf " + saved("file", "") + "/game.sgf", "file"}};
  for (const auto& [command, reply] : refusals) {
    EXPECT_THAT(ask(command), ::testing::AllOf(StartsWith("? "), HasSubstr(reply))) << command;
    EXPECT_EQ(transcript(engine_, state), before) << command;
  }
}

TEST_F(Gtp, UndoBringsBackCapturedStonesAndKeepsTheKomi) {
  EXPECT_EQ(ask("boardsize 5\nundo"), "? cannot undo");
  ask("play w a1\nplay b a2\nplay b b1\nkomi 3");
  EXPECT_EQ(ask("final_score"), "= B+22");
  EXPECT_EQ(ask("undo\nshowboard").substr(2), R"(
   A B C D E
 5 . . . . . 5
 4 . . . . . 4
 3 . . . . . 3
 2 X . . . . 2
 1 O . . . . 1
   A B C D E
Black to move, komi 3)");
  EXPECT_EQ(ask("clear_board\nfinal_score"), "= W+3");
  EXPECT_EQ(ask("komi 0\nfinal_score"), "= 0");
}

TEST_F(Gtp, GeneratesAMoveForEitherColour) {
  EXPECT_EQ(transcript(engine_, "boardsize 5\ngenmove w\ngenmove W"), "= \n\n= E5\n\n= D5\n\n");
  EXPECT_THAT(ask("printsgf"), HasSubstr(";W[ea];W[da])"));
}

TEST_F(Gtp, OnlyTrompTaylorPassesEarlyButBothAcceptIt) {
  GtpEngine plain(player_, PlayStyle::tromp_taylor);
  EXPECT_EQ(last_reply(plain, "genmove b"), "= pass");
  EXPECT_EQ(ask("play b pass"), "=");
  EXPECT_EQ(ask("play w pass\ngenmove b"), "= T19");
}

TEST_F(Gtp, CarriesOnPastTheEndOfATrainingGame) {
  const std::string load = "loadsgf " + saved("settled.sgf", settled_sgf());
  EXPECT_EQ(ask(load + "\nfinal_score"), "= B+7");
  EXPECT_EQ(ask("genmove b"), "= pass");
  EXPECT_EQ(ask("genmove w\ngenmove b"), "= pass");
  EXPECT_EQ(ask("play b a4"), "=");
  EXPECT_EQ(ask("play w g7"), "=");
  // White has filled an eye.
  EXPECT_EQ(ask("play b g5\nfinal_score"), "= B+49");

  GtpEngine plain(player_, PlayStyle::tromp_taylor);
  EXPECT_EQ(last_reply(plain, load + "\nfinal_score"), "= B+4");
}

TEST_F(Gtp, LoadsAndSavesGames) {
  const std::string path = saved("My Game.sgf", "(;SZ[9]AB[ee];W[aa];W[bb];B[cc])");
  EXPECT_THAT(ask("komi 2\nloadsgf " + path + " 2\nprintsgf"), HasSubstr("KM[2]AB[ee]\n;W[aa])"));
  EXPECT_THAT(ask("showboard"), HasSubstr("White to move"));
  EXPECT_THAT(ask("loadsgf " + path + " 99\nprintsgf"), HasSubstr(";B[cc])"));
  EXPECT_EQ(ask("undo\nprintsgf " + path), "=");
  EXPECT_EQ(load_sgf(path).move_count(), 2);
}

TEST_F(Gtp, KeepsToANetworksOneSize) {
  player_.only_size = 9;
  GtpEngine fixed(player_, PlayStyle::training);
  EXPECT_THAT(last_reply(fixed, "printsgf"), HasSubstr("SZ[9]"));
  EXPECT_EQ(last_reply(fixed, "boardsize 19"), "? unacceptable size");
  EXPECT_THAT(last_reply(fixed, "loadsgf " + saved("big.sgf", "(;)")), HasSubstr("only 9x9"));
  EXPECT_THAT(ask("printsgf"), HasSubstr("SZ[19]"));
}

TEST_F(Gtp, LimitsAGameToWhatCanBeLoadedAgain) {
  for (int i = 0; i < kMaxSgfMoves; ++i) ASSERT_EQ(ask("play b pass"), "=");
  EXPECT_THAT(ask("play b pass"), HasSubstr("10000 moves at most"));
  EXPECT_THAT(ask("genmove b"), HasSubstr("10000 moves at most"));
}

TEST(GtpSearch, TakesOneLeafAtATimeUnlessItIsLarge) {
  EXPECT_EQ(search_for_visits(1, 0, 256).leaves, 1);
  EXPECT_EQ(search_for_visits(100, 0, 256).leaves, 1);
  EXPECT_EQ(search_for_visits(1600, 0, 256).leaves, 16);
  EXPECT_EQ(search_for_visits(100000, 0, 32).leaves, 32);
  EXPECT_EQ(search_for_visits(16, 4, 1).leaves, 4);
}

TEST(GtpSearch, CountsTheRootAmongItsVisits) {
  std::atomic<std::int64_t> count = 0;
  const auto device = make_reference_device();
  const Evaluator evaluator(*device, testing::lively_network(rengo_graph(1, 8), 1), {0, &count});
  for (const int visits : {1, 2, 20}) {
    count = 0;
    SearchPlayer(evaluator, search_for_visits(visits, 0, 1), 1)
        .choose(Game(Rules::for_training(5, {15})));
    EXPECT_EQ(count, visits);
  }
}

}  // namespace
}  // namespace rengo
