#include <filesystem>

#include "client/settings.h"
#include "client/state/outbox.h"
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

struct OutboxTest : ::testing::Test {
  fs::path file_of(const JobId& id) const { return outbox.folder() / (id.hex() + ".game"); }
  std::string aside(const JobId& id, const std::string& suffix) const {
    return read_file(outbox.aside_folder() / (id.hex() + suffix), kMiB);
  }

  testing::ScratchFolder scratch;
  RunId run = RunId::random();
  Outbox outbox{scratch.path(), run};
};

TEST_F(OutboxTest, KeepsGamesForTheirOwnRunUntilRemoved) {
  EXPECT_THAT(outbox.load(), IsEmpty());
  outbox.save(game_of(1));
  outbox.save(game_of(2));
  outbox.remove(game_of(1).id);
  outbox.remove(game_of(3).id);
  const auto games = Outbox(scratch.path(), run).load();
  ASSERT_EQ(games.size(), 1);
  EXPECT_EQ(games[0].id, game_of(2).id);
  EXPECT_EQ(games[0].record, game_of(2).record);
  EXPECT_THAT(Outbox(scratch.path(), RunId::random()).load(), IsEmpty());
}

TEST_F(OutboxTest, DamagedFilesAreSetAsideAndBlockNothing) {
  auto flipped = game_of(1);
  flipped.record.bytes[flipped.record.bytes.size() / 2] ^= 1;
  const auto unfinished = game_of(2, 3);
  const protocol::FinishedGame empty{game_of(3).id};
  const protocol::FinishedGame misnamed{game_of(4).id, game_of(5).record};
  for (const auto& game : {flipped, unfinished, empty, misnamed, game_of(6)}) outbox.save(game);
  write_file_durably(outbox.folder() / "notes.txt", "mine");

  const auto games = outbox.load();
  ASSERT_EQ(games.size(), 1);
  EXPECT_EQ(games[0].id, game_of(6).id);
  for (const auto& game : {flipped, unfinished, empty, misnamed}) {
    EXPECT_FALSE(fs::exists(file_of(game.id)));
    EXPECT_EQ(aside(game.id, ".game"), game.record.bytes);
  }
  EXPECT_THAT(aside(flipped.id, ".reason.txt"), HasSubstr("checksum"));
  EXPECT_TRUE(fs::exists(outbox.folder() / "notes.txt"));
}

TEST_F(OutboxTest, ARefusedGameIsKeptWithItsReason) {
  const auto game = game_of(1);
  outbox.save(game);
  outbox.set_aside(game, "an illegal move");
  EXPECT_THAT(outbox.load(), IsEmpty());
  EXPECT_EQ(aside(game.id, ".game"), game.record.bytes);
  EXPECT_EQ(aside(game.id, ".reason.txt"), "an illegal move\n");
}

TEST_F(OutboxTest, AGameThatCannotBeSetAsideStays) {
  outbox.save(game_of(1));
  write_file_durably(outbox.aside_folder(), "a file in the folder's place");
  outbox.set_aside(game_of(1), "an illegal move");
  EXPECT_EQ(outbox.load().size(), 1);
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

TEST(StateFolder, TakesOverALockThatCameWithAMachineImage) {
  const testing::ScratchFolder scratch;
  write_file_durably(scratch.path() / "client.lock", "1\nrengo-client\nanother-host\n\n\n");
  EXPECT_NO_THROW(StateFolder{scratch.path()});
}

TEST(ClientSettings, GamesAtOnceSuitTheDevice) {
  const DeviceInfo cpu{.batch_size = 8};
  const DeviceInfo gpu{.is_gpu = true, .batch_size = 256};
  ClientSettings settings{.device = {.threads = 2}};
  EXPECT_EQ(settings.games_for(cpu), 32);
  EXPECT_EQ(settings.games_for(gpu), 512);
  settings.device.threads = 1024;
  EXPECT_EQ(settings.games_for(gpu), 4096);
  settings.games = 5;
  EXPECT_EQ(settings.games_for(gpu), 5);
  settings.max_games = 3;
  EXPECT_EQ(settings.games_for(gpu), 3);
  EXPECT_GE(ClientSettings{}.threads_for(gpu), 2);
}

}  // namespace
}  // namespace rengo::client
