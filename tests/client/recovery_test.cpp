#include <gmock/gmock.h>

#include <algorithm>

#include "tests/client/world.h"
#include "tests/support/records.h"

namespace rengo::client {
namespace {

using namespace std::chrono_literals;
using ::testing::IsEmpty;
using testing::kDown;

struct RecoveryTest : ::testing::Test, testing::World {};

int moves_of(const std::string& record) {
  return parse_record(record).move_count();
}

TEST_F(RecoveryTest, TheDiskIsNever10SecondsBehindNorTheServer60) {
  move_time = 5s;
  start(4);
  for (int i = 0; i < 600; ++i) {
    run_for(1s);
    const Checkpoint kept = checkpoint();
    for (const auto& [id, game] : playing) {
      const int on_disk = kept.games.contains(id) ? moves_of(kept.games.at(id).record) : 0;
      ASSERT_LE(move_time * (game.move_count() - on_disk), 10s);
      ASSERT_LE(move_time * (game.move_count() - moves_of(server.open.at(id).record)), 60s);
    }
  }
  EXPECT_GT(server.games.size(), 4);
}

TEST_F(RecoveryTest, AfterAKillItGoesOnFromTheCheckpointWithoutWaitingForTheLease) {
  start_slow_games(3);
  run_for(35s);
  const auto before = playing;
  start(3);
  run_for(1s);
  EXPECT_EQ(playing, before);
  EXPECT_EQ(server.issued, 3);
}

TEST_F(RecoveryTest, AKillDuringTheClaimLosesNothing) {
  start_slow_games(3);
  const auto before = playing;
  latency = 1s;
  for (int epoch = 2; epoch < 5; ++epoch) {
    start(3);
    while (server.open.begin()->second.epoch < epoch) run_for(1ms);
  }
  start(3);
  run_for(8s);
  EXPECT_EQ(playing, before);
}

TEST_F(RecoveryTest, GamesThatCouldNotBeHandedBackResumeAtTheNextStart) {
  start_slow_games(3);
  run_for(8s);
  const auto before = playing;
  failure = kDown;
  send(event::StopRequested{});
  EXPECT_EQ(run_to_exit(kHandBackTimeout), 0);
  EXPECT_EQ(times_said("resume at the next start"), 1);
  failure.reset();
  server.expire();
  start(3);
  run_for(1s);
  EXPECT_EQ(playing, before);
}

TEST_F(RecoveryTest, OnlyOneCopyOfADirectoryGetsItsGames) {
  start_slow_games(3);
  const std::string image = checkpoint_file;
  start(3);
  run_for(1s);
  const auto first_copy = playing;
  checkpoint_file = image;
  start(3);
  for (int i = 0; i < 2000; ++i) {
    run_for(1ms);
    for (const auto& [id, game] : playing) ASSERT_FALSE(first_copy.contains(id));
  }
  EXPECT_EQ(playing.size(), 3);
}

TEST_F(RecoveryTest, AServerThatIsAheadOfTheCheckpointWins) {
  start_slow_games(1);
  const std::string old_file = checkpoint_file;
  run_for(1min);
  checkpoint_file = old_file;
  start(1);
  run_for(1s);
  EXPECT_EQ(serialize_record(playing.begin()->second), server.open.begin()->second.record);
}

TEST_F(RecoveryTest, MaxGamesCountsInheritedGames) {
  start_slow_games(5);
  move_time = 100ms;
  start(5, 2);
  EXPECT_EQ(run_to_exit(), 0);
  EXPECT_EQ(server.games.size(), 2);
  EXPECT_EQ(tally().handed_back, 3);
}

TEST_F(RecoveryTest, CheckpointsWriteEachMoveAboutOnceAndStayBounded) {
  move_time = 1s;
  start(64);
  std::size_t largest = 0;
  for (int minute = 0; minute < 25; ++minute) {
    run_for(1min);
    largest = std::max(largest, checkpoint_file.size());
  }
  std::size_t played = 0;
  for (const auto& [id, record] : server.games) played += record.size();
  EXPECT_GT(checkpoint_bytes_written, 5 * kMiB);
  EXPECT_LT(checkpoint_bytes_written, played * 3 / 2);
  EXPECT_LT(largest, 5 * kMiB);
}

TEST_F(RecoveryTest, CheckpointsGoOnAfterAFullDisk) {
  start_slow_games(3);
  disk_full = true;
  run_for(1min);
  disk_full = false;
  run_for(35s);
  EXPECT_EQ(times_said("no room"), 1);
  const Checkpoint kept = checkpoint();
  for (const auto& [id, game] : playing) EXPECT_EQ(parse_record(kept.games.at(id).record), game);
}

TEST(Client, AnOutboxThatFallsBehindCostsNeitherGamesNorTime) {
  for (const bool is_killed : {false, true}) {
    testing::World world;
    world.options.reserve = 15min;
    world.save_time = 50ms;
    world.move_time = 20ms;
    world.start(32);
    world.run_for(5s);
    world.failure = kDown;
    world.run_for(20s);
    const std::int64_t finished = world.tally().finished;
    ASSERT_GT(world.tally().undelivered, world.outbox.size() + 200);
    if (is_killed) {
      world.run_for(kCheckpointInterval);
    } else {
      world.send(event::StopRequested{});
      EXPECT_EQ(world.run_to_exit(kHandBackTimeout), 0);
    }
    world.failure.reset();
    world.options.upload_only = true;
    world.start(1);
    EXPECT_EQ(world.run_to_exit(), 0);
    EXPECT_GE(world.server.games.size(), finished);
  }
}

TEST_F(RecoveryTest, UploadOnlyTakesItsTimeOverASlowLink) {
  move_time = 1s;
  start(400);
  run_for(1s);
  failure = kDown;
  run_for(20s);
  failure.reset();
  latency = 5s;
  max_request_moves = 40'000;
  options.upload_only = true;
  start(1);
  EXPECT_EQ(run_to_exit(), 0);
  EXPECT_EQ(server.leased(), 0);
  EXPECT_THAT(checkpoint().games, IsEmpty());
}

TEST(Client, PlaysOnFor15MinutesOfAnOutageAndThenWaits) {
  for (const bool hangs : {false, true}) {
    testing::World world;
    world.options.reserve = 15min;
    world.move_time = 500ms;
    world.start(4);
    world.run_for(2min);
    EXPECT_LE(world.server.leased(), 8) << "the reserve holds no lease";
    world.hangs = hangs;
    world.failure = kDown;
    world.run_for(15min);
    EXPECT_EQ(world.playing.size(), 4);
    world.run_for(15min);
    EXPECT_THAT(world.playing, IsEmpty());
    const std::int64_t finished = world.tally().finished;
    world.hangs = false;
    world.failure.reset();
    world.run_for(1min);
    EXPECT_GE(world.server.games.size(), finished);
    EXPECT_GT(world.tally().reserve, 100);
  }
}

TEST_F(RecoveryTest, ASpareGameSurvivesAKillAndBecomesALeasedJob) {
  options.reserve = 15min;
  start_slow_games(2);
  failure = kDown;
  while (playing.size() < 2 || server.open.contains(playing.begin()->first) ||
         playing.begin()->second.segments.empty())
    run_for(10s);
  run_for(5s);
  const auto [id, game] = *playing.begin();
  failure.reset();
  start(2);
  run_for(1s);
  EXPECT_EQ(playing.at(id), game);
  EXPECT_EQ(parse_record(server.open.at(id).record), game);
}

}  // namespace
}  // namespace rengo::client
