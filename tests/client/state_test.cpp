#include <filesystem>

#include "client/state/checkpoint_format.h"
#include "client/state/run_folder.h"
#include "client/state_folder.h"
#include "tests/support/errors.h"
#include "tests/support/records.h"
#include "tests/support/scratch.h"

namespace rengo::client {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

protocol::FinishedGame game_of(std::uint64_t seed, int moves = 1000) {
  const GameRecord record = testing::extended({testing::sample_job(5, seed)}, {}, seed, moves);
  return {record.job.id, {serialize_record(record)}};
}

struct RunFolderTest : ::testing::Test {
  fs::path file_of(const JobId& id) const { return folder.outbox() / (id.hex() + ".game"); }
  std::string aside(const JobId& id, const std::string& suffix) const {
    return read_file(folder.aside_folder() / (id.hex() + suffix), kMiB);
  }
  void save(const protocol::FinishedGame& game) const { folder.perform(action::SaveGames{{game}}); }

  testing::ScratchFolder scratch;
  RunId run = RunId::random();
  RunFolder folder{real_disk(), scratch.path(), run};
};

TEST_F(RunFolderTest, KeepsGamesForTheirOwnRunUntilRemoved) {
  EXPECT_THAT(folder.open().outbox, IsEmpty());
  save(game_of(1));
  save(game_of(2));
  folder.perform(action::RemoveGame{game_of(1).id});
  folder.perform(action::RemoveGame{game_of(3).id});
  const auto games = RunFolder(real_disk(), scratch.path(), run).open().outbox;
  ASSERT_EQ(games.size(), 1);
  EXPECT_EQ(games[0].id, game_of(2).id);
  EXPECT_EQ(games[0].record, game_of(2).record);
  EXPECT_THAT(RunFolder(real_disk(), scratch.path(), RunId::random()).open().outbox, IsEmpty());
}

TEST_F(RunFolderTest, DamagedFilesAreSetAsideAndBlockNothing) {
  auto flipped = game_of(1);
  flipped.record.bytes[flipped.record.bytes.size() / 2] ^= 1;
  const auto unfinished = game_of(2, 3);
  const protocol::FinishedGame empty{game_of(3).id};
  const protocol::FinishedGame misnamed{game_of(4).id, game_of(5).record};
  for (const auto& game : {flipped, unfinished, empty, misnamed, game_of(6)}) save(game);
  write_file_durably(folder.outbox() / "notes.txt", "mine");

  const auto games = folder.open().outbox;
  ASSERT_EQ(games.size(), 1);
  EXPECT_EQ(games[0].id, game_of(6).id);
  for (const auto& game : {flipped, unfinished, empty, misnamed}) {
    EXPECT_FALSE(fs::exists(file_of(game.id)));
    EXPECT_EQ(aside(game.id, ".game"), game.record.bytes);
  }
  EXPECT_THAT(aside(flipped.id, ".reason.txt"), HasSubstr("checksum"));
  EXPECT_TRUE(fs::exists(folder.outbox() / "notes.txt"));
}

TEST_F(RunFolderTest, WhatCannotBeReadOrIsAnotherRunsIsLeftAloneAndReported) {
  save(game_of(1));
  EXPECT_FALSE(folder.open().leaves_games_behind);
  const RunFolder other(real_disk(), scratch.path(), RunId::random());
  EXPECT_TRUE(other.open().leaves_games_behind);
  fs::create_directory(file_of(game_of(2).id));
  EXPECT_TRUE(folder.open().leaves_games_behind);
  EXPECT_EQ(folder.open().outbox.size(), 1);
  EXPECT_TRUE(fs::exists(file_of(game_of(2).id)));
  fs::remove_all(folder.outbox());
  write_file_durably(folder.outbox(), "a file in the folder's place");
  EXPECT_TRUE(folder.open().leaves_games_behind);
}

TEST_F(RunFolderTest, ARefusedGameIsKeptWithItsReason) {
  const auto game = game_of(1);
  save(game);
  folder.perform(action::SetGameAside{game, "an illegal move"});
  EXPECT_THAT(folder.open().outbox, IsEmpty());
  EXPECT_EQ(aside(game.id, ".game"), game.record.bytes);
  EXPECT_EQ(aside(game.id, ".reason.txt"), "an illegal move\n");
}

TEST_F(RunFolderTest, AGameThatCannotBeSetAsideStays) {
  save(game_of(1));
  write_file_durably(folder.aside_folder(), "a file in the folder's place");
  folder.perform(action::SetGameAside{game_of(1), "an illegal move"});
  EXPECT_EQ(folder.open().outbox.size(), 1);
}

// Two games begin; then one grows, and the other goes.
std::vector<action::SaveCheckpoint> two_checkpoints() {
  const auto [id, start] = game_of(1, 3);
  const std::string next = serialize_record(testing::extended(parse_record(start.bytes), {}, 2, 2));
  const auto other = game_of(2, 4);
  return {{{WorkerId::random()}, {{id, 0, 10, start.bytes}, {other.id, 0, 0, other.record.bytes}}},
          {{}, {{id, start.bytes.size(), 20, next.substr(start.bytes.size())}, {other.id}}}};
}

TEST_F(RunFolderTest, ACheckpointIsTheSumOfItsChanges) {
  const auto saves = two_checkpoints();
  EXPECT_TRUE(std::holds_alternative<event::CheckpointFailed>(*folder.perform(saves[1])));
  for (const auto& next : saves) folder.perform(next);
  const Checkpoint found = folder.open().checkpoint;
  EXPECT_EQ(found.workers, saves[0].workers);
  ASSERT_EQ(found.games.size(), 1);
  EXPECT_EQ(parse_record(found.games.begin()->second.record).move_count(), 5);
  EXPECT_EQ(found.games.begin()->second.stored, 20);
}

TEST(Checkpoint, AnyCutGivesAnEarlierStateAndAnyFlippedBitIsNoticed) {
  const auto saves = two_checkpoints();
  const std::string first = serialize_checkpoint(saves[0]);
  const std::string whole = first + serialize_checkpoint(saves[1]);
  const JobId id = saves[0].changes[0].id;
  const std::string latest = parse_checkpoint(whole).checkpoint.games.at(id).record;
  for (std::size_t i = 0; i < whole.size(); ++i) {
    std::string flipped = whole;
    flipped[i] ^= static_cast<char>(1 << i % 8);
    const ParsedCheckpoint damaged = parse_checkpoint(flipped);
    EXPECT_TRUE(damaged.damage) << i;
    if (i < first.size()) continue;
    const ParsedCheckpoint cut = parse_checkpoint(whole.substr(0, i));
    EXPECT_FALSE(cut.damage) << i;
    EXPECT_TRUE(latest.starts_with(cut.checkpoint.games.at(id).record));
    EXPECT_TRUE(latest.starts_with(damaged.checkpoint.games.at(id).record));
  }
}

TEST_F(RunFolderTest, ADamagedOrNewerCheckpointIsSetAsideAndBlocksNothing) {
  const std::string whole = serialize_checkpoint(two_checkpoints()[0]);
  std::string newer = whole;
  newer[8] = 2;
  save(game_of(6));
  for (const auto& [bytes, games] :
       {std::pair{whole + std::string(99, '\0'), 2}, {newer, 0}, {"", 0}}) {
    write_file_durably(folder.checkpoint_file(), bytes);
    const event::StateOpened opened = folder.open();
    EXPECT_EQ(opened.checkpoint.games.size(), games);
    EXPECT_EQ(opened.outbox.size(), 1);
    EXPECT_EQ(fs::exists(folder.checkpoint_file()), games > 0);
  }
  EXPECT_EQ(real_disk().list(folder.aside_folder()).size(), 6);
}

TEST_F(RunFolderTest, TheGamesBeforeATornTailSurviveASecondCrash) {
  write_file_durably(folder.checkpoint_file(),
                     serialize_checkpoint(two_checkpoints()[0]) + std::string(99, '\0'));
  for (int start = 0; start < 2; ++start) EXPECT_EQ(folder.open().checkpoint.games.size(), 2);
}

TEST(StateFolder, IsLockedWhileItLivesWhateverItsName) {
  const testing::ScratchFolder scratch;
  const fs::path path = scratch.path() / "caf\xc3\xa9 \xff" / "state";
  {
    const StateFolder first(path);
    EXPECT_TRUE(fs::exists(path / "client.lock"));
    EXPECT_ERROR(StateFolder{path}, "in use by another client");
  }
  EXPECT_EQ(StateFolder(path).path(), path);
}

TEST(StateFolder, IsLockedAgainAfterItsRemoval) {
  const testing::ScratchFolder scratch;
  const fs::path path = scratch.path() / "state";
  EXPECT_FALSE(StateFolder::holder(path));
  StateFolder first(path);
  fs::remove_all(path);
  first.keep();
  EXPECT_THAT(StateFolder::holder(path).value(), HasSubstr("process"));
  fs::remove_all(path);
  const StateFolder second(path);
  EXPECT_ERROR(first.keep(), "in use by another client");
}

TEST(StateFolder, TakesOverALockThatCameWithAMachineImage) {
  const testing::ScratchFolder scratch;
  write_file_durably(scratch.path() / "client.lock", "1\nrengo-client\nanother-host\n\n\n");
  EXPECT_NO_THROW(StateFolder{scratch.path()});
}

}  // namespace
}  // namespace rengo::client
