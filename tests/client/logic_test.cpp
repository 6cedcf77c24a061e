#include <gmock/gmock.h>

#include <algorithm>

#include "client/logic/meter.h"
#include "tests/client/world.h"
#include "tests/support/records.h"
#include "tests/support/seeds.h"

namespace rengo::client {
namespace {

using namespace std::chrono_literals;
using ::testing::IsEmpty;

const Failure kDown{"connection refused"};

struct ClientTest : ::testing::Test, testing::World {
  // No game ends in the time of a test.
  void start_slow_games(int games) {
    move_time = 10s;
    start(games);
    run_for(12s);
  }
};

TEST_F(ClientTest, TakesOnExactlyMaxGames) {
  start(4, 11);
  EXPECT_EQ(run_to_exit(), 0);
  EXPECT_EQ(server.issued, 11);
  EXPECT_EQ(server.games.size(), 11);
  EXPECT_EQ(loads, 1);
  EXPECT_THAT(outbox, IsEmpty());
}

TEST_F(ClientTest, FastPlayIsFedInBulkFromASmallReserve) {
  move_time = 30ms;
  start(32);
  run_for(3s);
  starved_moves = 0;
  for (int i = 0; i < 100; ++i) {
    run_for(100ms);
    EXPECT_LE(playing.size(), 48);
  }
  EXPECT_LE(starved_moves, 5);
  EXPECT_GT(server.issued, 5 * requests.size());
  EXPECT_EQ(snapshots, 0);
}

TEST_F(ClientTest, SlowPlayHoldsOneSpareJob) {
  start_slow_games(16);
  EXPECT_EQ(server.issued, 17);
}

TEST_F(ClientTest, RenewalsCarryOnlyNewMoves) {
  start_slow_games(1);
  run_for(40s);
  ASSERT_EQ(requests.size(), 3);
  const auto progress_of = [](const protocol::LeaseRequest& request) {
    return request.held.at(request.held.at(0).progress ? 0 : 1)
        .progress.value_or(protocol::Progress{});
  };
  const protocol::Progress first = progress_of(requests[1]);
  EXPECT_EQ(progress_of(requests[2]).base_size, first.base_size + first.segments.bytes.size());
  for (const auto& [id, game] : playing) EXPECT_EQ(parse_record(server.open.at(id).record), game);
}

TEST_F(ClientTest, RenewsWellWithinAShortLease) {
  server.lease_seconds = 3;
  start_slow_games(1);
  EXPECT_GE(requests.size(), 11);
  EXPECT_LE(requests.size(), 13);
}

TEST_F(ClientTest, AConflictContinuesFromTheServersRecord) {
  start_slow_games(1);
  std::map<JobId, GameRecord> theirs;
  for (auto& [id, job] : server.open) {
    theirs[id] = testing::extended(parse_record(job.record), WorkerId{}, 7, 3);
    job.record = serialize_record(theirs[id]);
  }
  run_for(14s);
  EXPECT_EQ(server.conflicts, 1);  // the spare job has no moves to disagree about
  EXPECT_EQ(std::ranges::count_if(playing, [&](auto& g) { return g.second == theirs[g.first]; }),
            1);
}

TEST_F(ClientTest, AGameThatFinishedAsItWasRestartedIsNotPlayedTwice) {
  start_slow_games(1);
  hangs = true;
  run_for(14s);  // until a renewal is under way
  const GameRecord game = playing.begin()->second;
  server.expire();
  protocol::LeaseRequest request = requests.back();
  request.wanted = 2;
  send(event::Leased{request.sequence, server.lease(request)});
  ASSERT_TRUE(playing.contains(game.job.id));
  send(event::GameFinished{testing::extended(game, {}, 1)});
  EXPECT_FALSE(playing.contains(game.job.id));
}

TEST_F(ClientTest, ReleasedGamesAreDroppedAndReplaced) {
  start_slow_games(2);
  const auto before = playing;
  for (auto& [id, job] : server.open) job.holder = WorkerId{};
  run_for(15s);
  EXPECT_EQ(playing.size(), 3);
  for (const auto& [id, game] : before) EXPECT_FALSE(playing.contains(id));
}

TEST_F(ClientTest, MovesOnToANewNetworkAndUnloadsTheOld) {
  start(4);
  run_for(10s);
  server.promote();
  run_for(20s);
  EXPECT_EQ(loaded, std::set{server.best.sha256});
  EXPECT_EQ(loads, 2);
  EXPECT_EQ(times_said("moving on to network 1-next"), 1);
  EXPECT_EQ(tally().network, "1-next");
}

TEST_F(ClientTest, AsksAnIdleServerOnlyAsOftenAsItSays) {
  server.has_jobs = false;
  start(4);
  run_for(100s);
  EXPECT_LE(requests.size(), 14);
  server.has_jobs = true;
  run_for(11s);
  EXPECT_THAT(playing, ::testing::Not(IsEmpty()));
}

TEST_F(ClientTest, WaitsQuietlyForAServerThatIsDown) {
  failure = kDown;
  start(2, 2);
  run_for(1h);
  EXPECT_EQ(times_said("waiting for the server: connection refused"), 1);
  EXPECT_THAT(calls, ::testing::AllOf(::testing::Gt(120), ::testing::Lt(250)));
  failure.reset();
  EXPECT_EQ(run_to_exit(45s), 0);
  EXPECT_EQ(times_said("the server is answering"), 1);
}

TEST_F(ClientTest, HonoursRetryAfter) {
  failure = {"busy", std::string(protocol::kUnavailable), 100s};
  start(1);
  run_for(250s);
  EXPECT_EQ(calls, 3);
}

TEST_F(ClientTest, GamesFromAnOutageAreUploadedAtTheNextStart) {
  start(4);
  run_for(1s);
  failure = kDown;
  run_for(10min);
  EXPECT_EQ(times_said("waiting for the server"), 1);
  send(event::StopRequested{});
  EXPECT_EQ(run_to_exit(1s), 0);
  EXPECT_GE(outbox.size(), 4);
  EXPECT_EQ(outbox.size(), server.open.size());
  const int issued = server.issued;

  failure.reset();
  server.expire();
  start(4, 1);
  EXPECT_EQ(run_to_exit(), 0);
  EXPECT_EQ(server.games.size(), issued + 1);
  EXPECT_EQ(tally().finished, 1);
  EXPECT_THAT(outbox, IsEmpty());
}

TEST(Client, AJobFromTheOutboxIsNotPlayedAgainWhicheverReplyComesFirst) {
  for (const bool receipt_first : {false, true}) {
    testing::World world;
    const GameJob job = testing::sample_job(5, 99, world.server.best.sha256);
    const protocol::FinishedGame game{job.id, {serialize_record(testing::extended({job}, {}, 1))}};
    world.server.open[job.id] = {serialize_record({job})};
    world.hangs = true;  // so that only the events below arrive
    world.start(1, 1);
    world.send(event::RunFound{});
    world.send(event::OutboxOpened{{game}});
    const Event leased = event::Leased{1, world.server.lease(world.requests.at(0))};
    const Event uploaded = event::Uploaded{world.server.upload({{}, {game}})};
    world.send(receipt_first ? uploaded : leased);
    world.send(receipt_first ? leased : uploaded);
    EXPECT_EQ(world.loads, 0);
    EXPECT_EQ(world.requests.back().sequence, 2);
    EXPECT_EQ(world.requests.back().wanted, 1);
  }
}

TEST_F(ClientTest, AReplyWithoutReceiptsKeepsTheGames) {
  receipts_are_empty = true;
  start(2, 2);
  EXPECT_EQ(run_to_exit(5min), -1);
  EXPECT_EQ(outbox.size(), 2);
  EXPECT_LT(calls, 60);
}

TEST_F(ClientTest, UploadsShrinkToPassAProxy) {
  uploads_fail = true;
  start(20, 20);
  run_for(1min);
  uploads_fail = false;
  max_upload_games = 3;
  EXPECT_EQ(run_to_exit(2min), 0);
  EXPECT_EQ(server.games.size(), 20);
}

TEST(Deliveries, AGameThatNeverPassesBlocksNoOther) {
  Deliveries deliveries(1);
  const JobId too_large;  // the lowest id
  deliveries.add_finished({too_large, {"record"}});
  for (int i = 0; i < 20; ++i) deliveries.add_finished({testing::sample_job(5, i).id, {"record"}});
  Actions ignored;
  for (int attempt = 0; attempt < 30; ++attempt) {
    protocol::UploadReply reply;
    for (const auto& game : deliveries.next_upload()) reply.receipts.push_back({game.id});
    if (std::count(reply.receipts.begin(), reply.receipts.end(), protocol::Receipt{too_large}) >
        0) {
      deliveries.on_upload_failed();
    } else {
      deliveries.on_receipts(reply, ignored);
    }
  }
  EXPECT_EQ(deliveries.size(), 1);
}

TEST_F(ClientTest, StopsTakingJobsWhenTooManyGamesWait) {
  uploads_fail = true;
  for (int i = 0; i < kMaxUndeliveredGames; ++i) outbox[testing::sample_job(5, ~i).id] = "record";
  start(4);
  run_for(1s);
  EXPECT_GT(calls, 1);
  EXPECT_EQ(server.issued, 0);
}

TEST_F(ClientTest, RefusedGamesAreSetAsideAndASecondRefusalEndsIt) {
  server.refuses_games = true;
  start(1);
  EXPECT_EQ(run_to_exit(), 1);
  ASSERT_THAT(set_aside, ::testing::Not(IsEmpty()));
  EXPECT_EQ(set_aside.begin()->second, "an illegal move");
  EXPECT_EQ(times_said("refused the same game twice"), 1);
  EXPECT_THAT(outbox, IsEmpty());
}

TEST_F(ClientTest, AFullDiskHoldsUpNoUpload) {
  disk_full = true;
  start(4, 12);
  EXPECT_EQ(run_to_exit(), 0);
  EXPECT_EQ(server.games.size(), 12);
  EXPECT_EQ(times_said("no space left"), 1);
}

TEST_F(ClientTest, GamesThatReachNeitherDiskNorServerAreAFailure) {
  disk_full = uploads_fail = true;
  start(2, 2);
  run_for(1min);
  send(event::StopRequested{});
  EXPECT_EQ(run_to_exit(kHandBackTimeout), 1);
  EXPECT_EQ(times_said("neither saved nor uploaded: 2"), 1);
}

TEST_F(ClientTest, ASignalHandsEveryMoveBackInOneRequest) {
  start_slow_games(8);
  requests.clear();
  send(event::StopRequested{});
  EXPECT_EQ(run_to_exit(1s), 0);
  EXPECT_EQ(requests.size(), 1);
  EXPECT_EQ(server.leased(), 0);
  EXPECT_EQ(tally().handed_back, 9);
  for (const auto& [id, game] : playing) EXPECT_EQ(parse_record(server.open.at(id).record), game);
}

TEST_F(ClientTest, ASignalDuringALeaseRequestStrandsNothing) {
  latency = 1s;
  start(4);
  while (server.issued == 0) run_for(1ms);
  send(event::StopRequested{});
  EXPECT_EQ(run_to_exit(), 0);
  EXPECT_EQ(server.leased(), 0);
}

TEST_F(ClientTest, AServerThatHangsCannotHoldItPastTheDeadline) {
  start(4);
  run_for(1s);
  hangs = true;
  while (outbox.empty()) run_for(100ms);
  send(event::StopRequested{});
  EXPECT_EQ(run_to_exit(kHandBackTimeout + 100ms), 0);
  EXPECT_EQ(outbox.size(), tally().finished);
  EXPECT_EQ(times_said("could not be handed back"), 1);
}

TEST_F(ClientTest, AFaultHandsTheGamesBackAndFails) {
  start_slow_games(4);
  send(event::Fault{"the device failed"});
  send(event::Fault{"the device failed"});
  EXPECT_EQ(run_to_exit(1s), 1);
  EXPECT_EQ(times_said("the device failed"), 1);
  EXPECT_EQ(server.leased(), 0);
}

TEST_F(ClientTest, AFinishedRunEndsItAfterTheUploads) {
  uploads_fail = true;
  start(4);
  run_for(1min);
  while (outbox.size() < 10) run_for(1s);
  uploads_fail = false;
  server.run_finished = true;
  EXPECT_EQ(run_to_exit(30s), 0);
  EXPECT_EQ(server.games.size(), tally().finished);
  EXPECT_THAT(outbox, IsEmpty());
}

TEST(Client, AnotherRunOrVersionEndsItAndKeepsTheGames) {
  for (const std::string_view code : {protocol::kWrongRun, protocol::kWrongVersion}) {
    testing::World world;
    world.start(2);
    world.run_for(1s);
    world.failure = {"use another version", std::string(code)};
    EXPECT_EQ(world.run_to_exit(), 1);
    EXPECT_EQ(world.times_said(code == protocol::kWrongRun ? "another run" : "another version"), 1);
    EXPECT_GE(world.outbox.size(), 1);
  }
}

TEST_F(ClientTest, GivesUpOnAFileThatIsAlwaysWrong) {
  wrong_hashes = true;
  start(2);
  EXPECT_EQ(run_to_exit(10s), 1);
  EXPECT_EQ(loads, Networks::kMaxWrongHashes);
  EXPECT_EQ(server.leased(), 0);
}

TEST_F(ClientTest, AProxysPageDoesNotCountAgainstTheFile) {
  hangs = true;  // so that only the events below arrive
  start(1);
  send(event::RunFound{});
  send(event::OutboxOpened{});
  send(event::Leased{1, server.lease(requests.at(0))});
  for (int i = 0; i < 10; ++i) send(event::DownloadFailed{server.best.sha256, kDown, true});
  send(event::Leased{2, server.lease(requests.at(1))});
  EXPECT_EQ(times_said("giving up"), 0);
}

TEST_F(ClientTest, AJobThatCannotBeReadEndsIt) {
  server.open[JobId{}] = {"rubbish"};
  start(2);
  EXPECT_EQ(run_to_exit(), 1);
  EXPECT_EQ(times_said("it is not a game record"), 1);
  EXPECT_EQ(server.leased(), 0);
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

TEST(Meter, ShowsRecentRatesAndWhatItWaitsFor) {
  const SteadyTime start{1h};
  Meter meter(start);
  EXPECT_EQ(meter.status({}, 0, start),
            "0 games | 0 games/h | 0 evals/s | no network yet | waiting for work");
  Tally tally{.finished = 1, .playing = 4, .network = "000012-heron"};
  EXPECT_EQ(meter.status(tally, 6000, start + 60s),
            "1 game | 60 games/h | 100 evals/s | 000012-heron");
  tally.finished = 7;
  tally.undelivered = 2;
  tally.receipts.stored = 5;
  tally.is_offline = true;
  EXPECT_EQ(meter.status(tally, 14000, start + 70s),
            "7 games | 360 games/h | 800 evals/s | 000012-heron | waiting for the server, 2 to "
            "upload");
  EXPECT_EQ(meter.summary(tally, 14000, start + 70s),
            "finished 7 games in 0:01:10 (360 games/h, 200 evals/s): 5 stored, 2 not uploaded");
}

}  // namespace
}  // namespace rengo::client
