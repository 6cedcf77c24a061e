#include <gtest/gtest.h>

#include "server/run/history.h"
#include "server/run/verify.h"
#include "server/run/window.h"
#include "tests/server/run/harness.h"
#include "tests/support/networks.h"

namespace rengo::server {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

struct Steering : ::testing::Test, Harness {
  Steering() {
    settings.rating.interval = 0;
    settings.gate.games = 2;
    restart();
  }
  ~Steering() override {
    Store reader = store();
    EXPECT_THAT(verify_run(directory, reader).damage, ::testing::IsEmpty());
  }

  std::vector<std::string> history() {
    std::vector<std::string> lines;
    for (const ChangeRow& change : store().changes_after(0)) {
      if (change.kind != ChangeKind::frozen) lines.push_back(describe(change));
    }
    return lines;
  }
  std::int64_t games_to_train_on() {
    Store reader = store();
    return choose_window(reader, 1'000'000, directory).training.size();
  }
  void decide_gate(const Sha256& candidate, double points) {
    pass(1s);
    for (const GameRecord& game : match_games(2)) end_with(game, candidate, points);
  }
  static int channels_of(const LeasedJob& job) {
    return architecture_of(job.training.value().graph.to_graph()).value().channels;
  }
};

TEST_F(Steering, APauseGivesOutNothingTakesWhatIsUnderWayAndStopsTheClock) {
  self_play(4);
  const GameRecord game = played(record_of(take(volunteer)));
  now += 10s;
  ask(trainer, 0);
  EXPECT_TRUE(controls().pause());
  EXPECT_FALSE(controls().pause());
  now += 20s;
  EXPECT_EQ(upload(game).verdict, Verdict::stored);
  const LeaseReply reply = ask(volunteer, 1, {}, 1);
  EXPECT_TRUE(reply.jobs.empty() && reply.spares.empty() && !reply.run_finished);
  EXPECT_FALSE(train_job());
  now += 20s;
  restart();
  EXPECT_TRUE(status().paused);
  EXPECT_TRUE(controls().resume());
  now += 5s;
  train(train_job().value());
  EXPECT_EQ(status().best.seconds, 15);
}

TEST_F(Steering, SettingsAreFrozenAndEachChangeIsRecordedWithItsGeneration) {
  next_generation();
  settings.self_play.visits = 5;
  apply_settings();
  EXPECT_THAT(log_of([&] { next_generation(); }), HasSubstr("visits changed from 16 to 5"));
  EXPECT_EQ(self_play(1)[0].job.search.visits, 5);
  settings.name = "it's \"odd\"\n";
  restart();
  restart();
  controls().pause();
  EXPECT_TRUE(status().paused);
  EXPECT_EQ(run->settings().to_toml(), settings.to_toml());
  EXPECT_THAT(history(), ElementsAre(HasSubstr("generation 0: gate.games changed"),
                                     HasSubstr("rating.interval"),
                                     "generation 1: self_play.visits changed from 16 to 5",
                                     HasSubstr("generation 2: run.name"), "generation 2: pause"));
}

TEST_F(Steering, ASubmittedNetworkIsGatedAndSoIsItsSuccessorWhileTrainingKeepsItsOwnLine) {
  const TrainResult own = next_generation();
  self_play(4);
  const LeasedJob job = train_job().value();
  const Network outside = random_network(testing::pre_activation_graph(4), 1);
  const NetworkRow added = controls().submit(outside, false);
  EXPECT_ERROR(controls().submit(outside, false), "has this network already");
  pass(1s);
  const TrainResult next = train(job);
  EXPECT_EQ(status().generation, 3);
  decide_gate(added.sha256, 1);
  EXPECT_EQ(status().best.sha256, added.sha256);
  decide_gate(next.network, 0);
  EXPECT_EQ(status().best.sha256, added.sha256);
  self_play(4);
  EXPECT_EQ(train_job().value().training->state.value().sha256, next.state);
  EXPECT_NE(own.state, next.state);
  EXPECT_ERROR(controls().roll_back(added.name, {}), "another architecture");
  EXPECT_ERROR(controls().submit(random_network(testing::flattening_graph(2, 5), 1), false),
               "plays only 5x5");
}

TEST_F(Steering, ARequestedMatchRatesAGuestAndPromotesNobody) {
  const NetworkRow guest = controls().submit(fresh_network(), true);
  EXPECT_ERROR(controls().request_match("best", "0", {}, {}), "two networks");
  EXPECT_ERROR(controls().request_match("best", "7", {}, {}), "no network '7'");
  controls().request_match(guest.name, " BEST ", 3, 9);
  for (const GameRecord& game : match_games(4)) {
    EXPECT_EQ(game.job.search.visits, 9);
    end_with(game, guest.sha256, 1);
  }
  const NetworkStatus rated = status().networks[1];
  EXPECT_EQ(status().promotions, 0);
  EXPECT_NEAR(rated.rating.value(), 381.7, 0.1);
  EXPECT_LT(rated.rating_low.value(), 0);
}

TEST_F(Steering, AGuestIsNoOpponentInRatingMatches) {
  const NetworkRow guest = controls().submit(fresh_network(), true);
  controls().request_match(guest.name, "0", 2, {});
  for (const GameRecord& game : match_games(2)) end_with(game, guest.sha256, 1);
  settings.rating.interval = 1;
  apply_settings();
  const Sha256 best = next_generation().network;
  EXPECT_EQ(match_games(1)[0].job.networks, (std::array{best, status().networks[0].sha256}));
}

TEST_F(Steering, AnUnsoundSubmissionIsRefused) {
  Network network = fresh_network();
  network.weights.at("policy.pass.bias")[0] = 5;
  EXPECT_ERROR(controls().submit(network, false), "would pass");
  network.weights.at("stem.conv.weight")[0] = 1e5;
  EXPECT_ERROR(controls().submit(network, true), "half precision");
  EXPECT_EQ(status().generation, 0);
}

TEST_F(Steering, ARollBackCanBeUndoneAndKeepsOnlyOneLine) {
  const auto discarded = [&] {
    std::vector<int> generations;
    for (const NetworkStatus& network : status().networks) {
      if (network.set_aside) generations.push_back(network.generation);
    }
    return generations;
  };
  for (int i = 0; i < 4; ++i) next_generation();
  controls().roll_back("1", {});
  for (int i = 0; i < 2; ++i) next_generation();
  EXPECT_THAT(discarded(), ElementsAre(2, 3, 4));
  Store reader = store();
  EXPECT_EQ(choose_window(reader, 1'000'000, directory, {.max_age = 3}).oldest_network, 0);
  controls().roll_back("4", {});
  EXPECT_THAT(discarded(), ElementsAre(5, 6));
  controls().roll_back("6", {});
  EXPECT_THAT(discarded(), ElementsAre(2, 3, 4));
  controls().roll_back("6", {.keeps_games = true});
  EXPECT_THAT(discarded(), ElementsAre());
}

TEST_F(Steering, PromotingAnOldNetworkPutsItsGamesFirstAndRestartsTheGate) {
  const Sha256 old = next_generation().network;
  next_generation();
  settings.gate.enabled = true;
  settings.window = {.rows = 1, .growth = 0};
  apply_settings();
  const TrainResult candidate = next_generation();
  const GameRecord stale = match_games(1)[0];
  controls().promote("1");
  EXPECT_EQ(end_with(stale, candidate.network, 1), Verdict::superseded);
  pass(1s);
  EXPECT_EQ(match_games(1)[0].job.networks, (std::array{candidate.network, old}));
  EXPECT_EQ(self_play(4)[0].job.networks[0], old);
  EXPECT_EQ(train_job().value().training->state.value().sha256, candidate.state);
}

TEST_F(Steering, ARollBackRestoresTheTrainerAndCancelsWhatCameAfter) {
  const TrainResult good = next_generation();
  const TrainResult bad = next_generation();
  Worker slow;
  const GameRecord late = played(record_of(take(slow)));
  settings.gate.enabled = true;
  apply_settings();
  const Sha256 candidate = next_generation().network;
  const GameRecord gate_game = match_games(1)[0];
  self_play(4);
  const TrainReport report = report_with(train_job().value(), serialize_network(fresh_network()));

  controls().roll_back("1", {});
  EXPECT_REFUSAL(run->report(report, now), kLeaseLost);
  EXPECT_EQ(end_with(gate_game, candidate, 1), Verdict::superseded);
  EXPECT_EQ(upload(late).verdict, Verdict::stored);
  pass(1s);
  EXPECT_EQ(status().best.sha256, good.network);
  EXPECT_EQ(status().networks[3].state, NetworkState::rolled_back);
  EXPECT_EQ(games_to_train_on(), 8);
  EXPECT_EQ(self_play(4)[0].job.networks[0], good.network);
  const TrainTask task = train_job().value().training.value();
  EXPECT_EQ(task.network.sha256, good.network);
  EXPECT_EQ(task.state.value().sha256, good.state);

  controls().roll_back("2", {});
  EXPECT_EQ(status().best.sha256, bad.network);
  controls().roll_back("1", {.keeps_games = true});
  EXPECT_EQ(games_to_train_on(), 21);
}

TEST_F(Steering, ARollBackWithoutItsStateNeedsConsent) {
  settings.train.kept_states = 1;
  apply_settings();
  const Sha256 first = next_generation().network;
  for (int i = 0; i < 2; ++i) next_generation();
  EXPECT_ERROR(controls().roll_back("1", {}), "or roll back to 000002");
  controls().roll_back("1", {.allows_fresh_optimizer = true});
  self_play(4);
  const TrainTask task = train_job().value().training.value();
  EXPECT_EQ(task.network.sha256, first);
  EXPECT_FALSE(task.state);
}

TEST_F(Steering, NoTrainJobOutlivesARollBackDuringItsShards) {
  for (int i = 0; i < 2; ++i) next_generation();
  self_play(4);
  ask(trainer, 1);
  run->write_wanted_shards([&, calls = 0]() mutable {
    if (++calls == 2) controls().roll_back("1", {});
    return now;
  });
  EXPECT_FALSE(status().training.job_open);
}

TEST_F(Steering, ALargerNetworkTrainsOnTheSameGamesUntilItsLossIsNoHigher) {
  settings.train.holdout_share = 0.3;
  settings.train.games = 10;
  settings.train.holdout_rows = 4;  // under a batch
  settings.grow = {.blocks = 2, .channels = 6, .after_games = 21};
  apply_settings();
  next_generation();
  EXPECT_FALSE(train_job());
  std::optional<Sha256> state;
  for (const double loss : {1.1, 0.9}) {
    self_play(10);
    const LeasedJob own = train_job().value();
    EXPECT_EQ(channels_of(own), 4);
    train(own, 1);
    self_play(3);
    const int generation = status().generation;
    const LeasedJob larger = train_job().value();
    EXPECT_EQ(channels_of(larger), 6);
    EXPECT_EQ(larger.training->holdout_shards.at(0).sha256,
              own.training->holdout_shards.at(0).sha256);
    EXPECT_EQ(larger.training->state ? std::optional(larger.training->state->sha256) : std::nullopt,
              state);
    state = train(larger, loss).state;
    EXPECT_EQ(status().generation, generation + (loss < 1 ? 1 : 0));
    pass(1s);
    restart();
  }
  EXPECT_EQ(status().best.channels, 6);
  self_play(10);
  const LeasedJob next = train_job().value();
  EXPECT_EQ(next.training->state.value().sha256, state);
  train(next);
  EXPECT_FALSE(train_job());
}

TEST_F(Steering, GrowthThatWasCalledOffStartsAnew) {
  const auto grow_to = [&](int blocks, int channels) {
    settings.grow = {.blocks = blocks, .channels = channels};
    apply_settings();
  };
  next_generation();
  grow_to(2, 6);
  train(train_job().value(), 2);
  grow_to(0, 0);
  next_generation();
  EXPECT_FALSE(train_job());
  grow_to(2, 6);
  const LeasedJob larger = train_job().value();
  EXPECT_EQ(channels_of(larger), 6);
  EXPECT_FALSE(larger.training->state);
}

TEST_F(Steering, ALargerNetworkHasItsOwnReuseAndTheSameHoldoutUnderAnAgeLimit) {
  settings.train.holdout_share = 0.3;
  settings.train.games = 10;
  settings.train.reuse = 1;
  settings.window.max_age = 1;
  settings.grow = {.blocks = 2, .channels = 6, .after_games = 21, .reuse = 8};
  apply_settings();
  next_generation();
  self_play(10);
  const LeasedJob own = train_job().value();
  train(own);
  self_play(1);
  const TrainTask larger = train_job().value().training.value();
  EXPECT_EQ(larger.holdout_shards.at(0).sha256, own.training->holdout_shards.at(0).sha256);
  EXPECT_GE(larger.steps, 8 * own.training->steps);
}

TEST_F(Steering, ALargerNetworkHasTheSameHoldoutWhenAGateEndsDuringTheHeadsJob) {
  settings.train.holdout_share = 0.3;
  settings.train.games = 10;
  settings.window.max_age = 1;
  settings.gate.enabled = true;
  settings.grow = {.blocks = 2, .channels = 6, .after_games = 31};
  apply_settings();
  decide_gate(next_generation().network, 1);
  const Sha256 candidate = next_generation().network;
  pass(1s);
  const std::vector<GameRecord> gate = match_games(2);
  self_play(10);
  const LeasedJob own = train_job().value();
  for (const GameRecord& game : gate) end_with(game, candidate, 1);
  ASSERT_EQ(status().promotions, 2);
  train(own);
  self_play(1);
  const TrainTask larger = train_job().value().training.value();
  EXPECT_EQ(larger.holdout_shards.at(0).sha256, own.training->holdout_shards.at(0).sha256);
}

TEST_F(Steering, ARollBackToTheBestStartsTheCountOfRejectionsAnew) {
  settings.gate.enabled = true;
  apply_settings();
  decide_gate(next_generation().network, 0);
  EXPECT_EQ(store().run().value().rejections, 1);
  controls().roll_back("best", {});
  EXPECT_EQ(store().run().value().rejections, 0);
}

TEST_F(Steering, ResumeEndsAHaltOfTraining) {
  self_play(4);
  while (const auto job = train_job())
    run->report({sender(trainer), job->id, job->epoch, {}, "no memory"}, now);
  EXPECT_TRUE(controls().resume());
  EXPECT_TRUE(train_job());
}

TEST_F(Steering, EachNewBestMeetsTheTargetAndAWinCanEndTheRun) {
  settings.target = {.command = "a program", .stop = true};
  apply_settings();
  EXPECT_FALSE(run->next_target_match(now));
  for (const int wins : {5, 6}) {
    EXPECT_FALSE(run->network_that_ends_run(now));
    const Sha256 best = next_generation().network;
    const TargetMatch match = run->next_target_match(now).value();
    EXPECT_EQ(match.network.sha256, best);
    run->record_target_match(match, {wins, 10 - wins, 0}, 10, now);
    EXPECT_FALSE(run->next_target_match(now));
  }
  EXPECT_EQ(run->network_that_ends_run(now).value().generation, 2);
  EXPECT_THAT(to_json(status()), ::testing::Not(HasSubstr("a program")));
  settings.target.command = "a stronger program";
  apply_settings();
  EXPECT_FALSE(run->network_that_ends_run(now));
  EXPECT_TRUE(run->next_target_match(now));
}

TEST_F(Steering, TargetMatchesKeepTheirIntervalAndNoneCountsAfterARollBackOrABranch) {
  settings.target = {.command = "a program", .stop = true};
  settings.target.interval = 2;
  apply_settings();
  next_generation();
  run->record_target_match(run->next_target_match(now).value(), {0, 10, 0}, 10, now);
  next_generation();
  EXPECT_FALSE(run->next_target_match(now));
  next_generation();
  run->record_target_match(run->next_target_match(now).value(), {10, 0, 0}, 10, now);
  EXPECT_TRUE(run->network_that_ends_run(now));
  controls().roll_back("2", {});
  EXPECT_FALSE(run->network_that_ends_run(now));
  run.reset();
  controls().branch_off(1);
  EXPECT_FALSE(store().last_target_match());
}

}  // namespace
}  // namespace rengo::server
