#include <gmock/gmock.h>

#include <algorithm>

#include "tests/client/world.h"
#include "tests/support/records.h"

namespace rengo::client {
namespace {

using namespace std::chrono_literals;
using ::testing::IsEmpty;
using testing::kDown;

struct UploadsTest : ::testing::Test, testing::World {};

TEST_F(UploadsTest, GamesFromAnOutageAreUploadedAtTheNextStart) {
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
    world.send(event::StateOpened{{game}});
    const Event leased = event::Leased{1, world.server.lease(world.requests.at(0))};
    const Event uploaded = event::Uploaded{world.server.upload({{}, {game}})};
    world.send(receipt_first ? uploaded : leased);
    world.send(receipt_first ? leased : uploaded);
    EXPECT_THAT(world.playing, IsEmpty());
    EXPECT_EQ(world.requests.back().sequence, 2);
    EXPECT_EQ(world.requests.back().wanted, 1);
  }
}

TEST_F(UploadsTest, AReplyWithoutReceiptsKeepsTheGames) {
  receipts_are_empty = true;
  start(2, 2);
  EXPECT_EQ(run_to_exit(5min), -1);
  EXPECT_EQ(outbox.size(), 2);
  EXPECT_LT(calls, 60);
}

TEST_F(UploadsTest, UploadsShrinkToPassAProxy) {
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

TEST_F(UploadsTest, StopsTakingJobsWhenTooManyGamesWait) {
  uploads_fail = true;
  for (int i = 0; i < kMaxUndeliveredGames; ++i) outbox[testing::sample_job(5, ~i).id] = "record";
  start(4);
  run_for(1s);
  EXPECT_GT(calls, 1);
  EXPECT_EQ(server.issued, 0);
}

TEST_F(UploadsTest, RefusedGamesAreSetAsideAndASecondRefusalEndsIt) {
  server.refuses_games = true;
  start(1);
  EXPECT_EQ(run_to_exit(), 1);
  ASSERT_THAT(set_aside, ::testing::Not(IsEmpty()));
  EXPECT_EQ(set_aside.begin()->second, "an illegal move");
  EXPECT_EQ(times_said("refused the same game twice"), 1);
  EXPECT_THAT(outbox, IsEmpty());
}

TEST_F(UploadsTest, AFullDiskHoldsUpNoUpload) {
  disk_full = true;
  start(4, 12);
  EXPECT_EQ(run_to_exit(), 0);
  EXPECT_EQ(server.games.size(), 12);
  EXPECT_EQ(times_said("no space left"), 1);
}

TEST_F(UploadsTest, GamesThatReachNeitherDiskNorServerAreAFailure) {
  disk_full = uploads_fail = true;
  start(2, 2);
  run_for(1min);
  send(event::StopRequested{});
  EXPECT_EQ(run_to_exit(kHandBackTimeout), 1);
  EXPECT_EQ(times_said("neither saved nor uploaded: 2"), 1);
}

TEST(Deliveries, AMatchGameGoesAheadOfABacklog) {
  Deliveries deliveries(1);
  const Binary large{std::string(kMiB, 'x')};
  for (int i = 0; i < 20; ++i) deliveries.add_finished({testing::sample_job(5, i).id, large});
  const JobId match = testing::sample_job(5, 20).id;
  deliveries.add_finished({match, large}, GameKind::match);
  EXPECT_EQ(deliveries.next_upload().at(0).id, match);
}

}  // namespace
}  // namespace rengo::client
