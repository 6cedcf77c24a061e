#include <gmock/gmock.h>

#include <algorithm>

#include "tests/client/world.h"
#include "tests/support/records.h"
#include "tests/support/seeds.h"

namespace rengo::client {
namespace {

using namespace std::chrono_literals;
using ::testing::IsEmpty;
using testing::kDown;

struct LeasesTest : ::testing::Test, testing::World {};

TEST_F(LeasesTest, TakesOnExactlyMaxGames) {
  start(4, 11);
  EXPECT_EQ(run_to_exit(), 0);
  EXPECT_EQ(server.issued, 11);
  EXPECT_EQ(server.games.size(), 11);
  EXPECT_EQ(loads, 1);
  EXPECT_THAT(outbox, IsEmpty());
}

TEST_F(LeasesTest, FastPlayIsFedInBulkFromAShortQueue) {
  move_time = 30ms;
  start(32);
  run_for(3s);
  int starved = 0;
  for (int i = 0; i < 100; ++i) {
    run_for(100ms);
    starved += tally().playing < 32 ? 1 : 0;
    EXPECT_LE(server.leased() - tally().undelivered, 48);
  }
  EXPECT_LE(starved, 2);
  EXPECT_GT(server.issued, 5 * requests.size());
}

TEST_F(LeasesTest, SlowPlayLeasesNoJobAhead) {
  start_slow_games(16);
  EXPECT_EQ(server.issued, 16);
}

TEST_F(LeasesTest, RenewalsCarryOnlyNewMoves) {
  start_slow_games(1);
  run_for(39s);
  ASSERT_EQ(requests.size(), 3);
  const protocol::Progress first = requests[1].held.at(0).progress.value();
  const protocol::Progress second = requests[2].held.at(0).progress.value();
  EXPECT_EQ(second.base_size, first.base_size + first.segments.bytes.size());
  EXPECT_EQ(server.open.begin()->second.record.size(),
            second.base_size + second.segments.bytes.size());
}

TEST_F(LeasesTest, RenewsWellWithinAShortLease) {
  server.lease_seconds = 3;
  start_slow_games(1);
  EXPECT_GE(requests.size(), 11);
  EXPECT_LE(requests.size(), 13);
}

TEST_F(LeasesTest, AConflictContinuesFromTheServersRecord) {
  start_slow_games(1);
  std::map<JobId, GameRecord> theirs;
  for (auto& [id, job] : server.open) {
    theirs[id] = testing::extended(parse_record(job.record), WorkerId{}, 7, 3);
    job.record = serialize_record(theirs[id]);
  }
  run_for(14s);
  EXPECT_EQ(server.conflicts, 1);
  EXPECT_EQ(playing.begin()->second.segments.at(0), theirs.begin()->second.segments.at(0));
}

TEST_F(LeasesTest, AGameThatFinishedAsItWasRestartedIsNotPlayedTwice) {
  start_slow_games(1);
  hangs = true;
  run_for(14s);  // until a renewal is under way
  const GameRecord game = playing.begin()->second;
  server.expire();
  protocol::LeaseRequest request = requests.back();
  request.wanted = 1;
  send(event::Leased{request.sequence, server.lease(request)});
  ASSERT_TRUE(playing.contains(game.job.id));
  send(event::GameFinished{testing::extended(game, {}, 1)});
  EXPECT_FALSE(playing.contains(game.job.id));
}

TEST_F(LeasesTest, ReleasedGamesAreDroppedAndReplaced) {
  start_slow_games(2);
  const auto before = playing;
  for (auto& [id, job] : server.open) job.holder = WorkerId{};
  run_for(15s);
  EXPECT_EQ(playing.size(), 2);
  for (const auto& [id, game] : before) EXPECT_FALSE(playing.contains(id));
}

TEST_F(LeasesTest, MovesOnToANewNetworkAndUnloadsTheOld) {
  start(4);
  run_for(10s);
  server.promote();
  run_for(20s);
  EXPECT_EQ(loaded, std::set{server.best.sha256});
  EXPECT_EQ(loads, 2);
  EXPECT_EQ(times_said("moving on to network 1-next"), 1);
  EXPECT_EQ(tally().network, "1-next");
}

TEST_F(LeasesTest, AsksAnIdleServerOnlyAsOftenAsItSays) {
  server.has_jobs = false;
  start(4);
  run_for(100s);
  EXPECT_LE(requests.size(), 14);
  server.has_jobs = true;
  run_for(11s);
  EXPECT_THAT(playing, ::testing::Not(IsEmpty()));
}

TEST_F(LeasesTest, WaitsQuietlyForAServerThatIsDown) {
  failure = kDown;
  start(2, 2);
  run_for(1h);
  EXPECT_EQ(times_said("waiting for the server: connection refused"), 1);
  EXPECT_THAT(calls, ::testing::AllOf(::testing::Gt(120), ::testing::Lt(250)));
  failure.reset();
  EXPECT_EQ(run_to_exit(45s), 0);
  EXPECT_EQ(times_said("the server is answering"), 1);
}

TEST_F(LeasesTest, HonoursRetryAfter) {
  failure = {"busy", std::string(protocol::kUnavailable), 100s};
  start(1);
  run_for(250s);
  EXPECT_EQ(calls, 3);
}

TEST_F(LeasesTest, AServerRestoredFromABackupGetsTheMovesAgain) {
  start_slow_games(1);
  run_for(1min);
  std::string& record = server.open.begin()->second.record;
  const int moves = parse_record(record).move_count();
  record = serialize_record({parse_record(record).job});
  run_for(26s);
  EXPECT_GT(parse_record(record).move_count(), moves);
}

TEST_F(LeasesTest, PlaysOnWithTheOldNetworkWhileANewOneDownloads) {
  start(4);
  run_for(10s);
  downloads_stall = true;
  server.promote();
  run_for(10s);
  send(event::Downloading{server.best.sha256, 40});
  EXPECT_EQ(tally().download, "1-next 40%");
  const std::size_t before = server.games.size();
  run_for(10s);
  EXPECT_GT(server.games.size(), before + 4);
  EXPECT_EQ(tally().network, "0-first");
}

TEST_F(LeasesTest, PlaysSparesWhileAMatchWaitsForItsNetwork) {
  options.reserve = 1min;
  start(1);
  run_for(10s);
  downloads_stall = true;
  GameJob match = testing::sample_job(5, 999, sha256("new"));
  server.networks.push_back({"new", sha256("new"), 1});
  match.kind = GameKind::match;
  server.open[match.id] = {serialize_record({match})};
  run_for(10s);
  const std::size_t before = server.games.size();
  run_for(30s);
  EXPECT_TRUE(server.open.at(match.id).holder);
  EXPECT_GT(server.games.size(), before + 4);
}

TEST_F(LeasesTest, AMatchTakesTheSeatOfASpareOnceItsNetworkIsThere) {
  options.reserve = 15min;
  move_time = 10s;
  start(1);
  run_for(1min);
  downloads_stall = true;
  GameJob match = testing::sample_job(5, 999, sha256("new"));
  server.networks.push_back({"new", sha256("new"), 1});
  match.kind = GameKind::match;
  server.open[match.id] = {serialize_record({match})};
  while (!server.open.at(match.id).holder) run_for(1s);
  run_for(40s);
  const auto [spare_id, spare] = *playing.begin();
  loaded.insert(sha256("new"));
  send(event::NetworkLoaded{sha256("new")});
  EXPECT_EQ(playing.size(), 1);
  EXPECT_TRUE(playing.contains(match.id));
  run_for(1min);
  EXPECT_EQ(parse_record(server.open.at(spare_id).record), spare);
}

TEST_F(LeasesTest, GamesWhoseNetworkNeverComesAreLeftToOthers) {
  downloads_stall = true;
  start(2);
  run_for(4min);
  EXPECT_EQ(server.leased(), 2);
  run_for(2min);
  for (int i = 0; i < 18; ++i) {
    run_for(10s);
    EXPECT_EQ(server.leased(), 0);
  }
}

TEST_F(LeasesTest, RepliesShrinkToPassASlowLink) {
  max_reply_jobs = 3;
  move_time = 1min;
  start(32);
  run_for(2min);
  EXPECT_EQ(playing.size(), 32);
}

TEST_F(LeasesTest, AReplyThatSettlesNothingCausesNoTightLoop) {
  latency = 1ms;
  replies_are_deaf = true;
  start_slow_games(1);
  run_for(30s);
  calls = 0;
  run_for(10s);
  EXPECT_LE(calls, 100);
}

TEST(Client, AFleetSpreadsItsFirstRequests) {
  std::array<int, 4> by_quarter{};
  for (int seed = 0; seed < 100; ++seed) {
    testing::World world(seed);
    world.options.spread = 4s;
    world.start(1);
    for (int& count : by_quarter) {
      world.run_for(1s);
      count += world.calls > 0 ? 1 : 0;
    }
  }
  for (int i = 0; i < 4; ++i) EXPECT_NEAR(by_quarter.at(i), 25 * (i + 1), 12);
}

void do_mischief(testing::World& world, Random& random) {
  const int games = 1 + random.below(6);
  switch (random.below(8)) {
    case 0:
      world.failure = world.failure ? std::nullopt : std::optional(kDown);
      break;
    case 1:
      world.server.expire();
      break;
    case 2:
      world.server.promote();
      break;
    case 3:  // a restore from a backup
      for (auto& [id, job] : world.server.open)
        job.record = serialize_record({parse_record(job.record).job});
      break;
    case 4:
      world.send(event::StopRequested{});
      ASSERT_EQ(world.run_to_exit(kHandBackTimeout + 200ms), 0);
      world.start(games);
      break;
    case 5:  // a kill
      world.start(games);
      break;
    default:
      break;
  }
}

TEST(Client, NoGameIsLostAmongLostRepliesOutagesAndKills) {
  std::size_t games = 0;
  int conflicts = 0;
  for (int seed = 0; seed < testing::seed_count(40) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    testing::World world(seed);
    world.server.lease_seconds = 3;
    world.loss = 0.25 * random.uniform();
    world.latency = Duration(10 + random.below(600));
    world.options.reserve = seed % 2 * 5s;
    world.start(4);
    for (int round = 0; round < 20; ++round) {
      world.run_for(Duration(random.below(10'000)));
      ASSERT_FALSE(world.exit_status);
      do_mischief(world, random);
    }
    world.failure.reset();
    world.server.expire();
    const std::set<JobId> saved = world.saved;
    const auto started = world.server.open;
    world.start(4, 60);
    ASSERT_EQ(world.run_to_exit(), 0);
    EXPECT_THAT(world.outbox, IsEmpty());
    for (const JobId& id : saved) EXPECT_TRUE(world.server.games.contains(id));
    for (const auto& [id, job] : started) EXPECT_TRUE(world.server.games.contains(id));
    games += world.server.games.size();
    conflicts += world.server.conflicts;
  }
  EXPECT_GT(games, 2400);
  EXPECT_GT(conflicts, 20);
}

TEST(Client, LostRepliesChangeNoCountOfMaxGames) {
  for (int seed = 0; seed < testing::seed_count(25); ++seed) {
    testing::World world(seed);
    world.loss = 0.3;
    world.latency = 300ms;
    world.start(3, 10);
    ASSERT_EQ(world.run_to_exit(), 0) << seed;
    EXPECT_EQ(world.server.games.size(), 10) << seed;
    EXPECT_EQ(world.server.issued, 10) << seed;
  }
}

}  // namespace
}  // namespace rengo::client
