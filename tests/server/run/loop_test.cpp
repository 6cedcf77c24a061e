#include <gtest/gtest.h>

#include <set>

#include "protocol/shard.h"
#include "server/run/gate.h"
#include "server/run/presets.h"
#include "tests/server/run/harness.h"

namespace rengo::server {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::Not;

struct Training : ::testing::Test, Harness {
  std::int64_t rows_in(const std::vector<FileInfo>& shards) {
    std::int64_t rows = 0;
    for (const FileInfo& file : shards) {
      const std::string bytes = read_file(run->file(file.sha256), 64 * kMiB);
      EXPECT_EQ(std::ssize(bytes), file.size);
      const Shard shard = parse_shard(bytes);
      EXPECT_EQ(shard.rows % settings.train.batch_size, 0);
      rows += shard.rows;
    }
    return rows;
  }

  Receipt fail(const LeasedJob& job) {
    return run->report({sender(trainer), job.id, job.epoch, {}, "out of memory"}, now);
  }
};

TEST_F(Training, AJobWaitsForGamesForTimeAndForATrainer) {
  settings.train.min_seconds = 30;
  restart();
  self_play(4);
  EXPECT_FALSE(train_job());
  pass(30s);
  run->write_wanted_shards([&] { return now; });
  EXPECT_FALSE(status().training.job_open);
  const LeasedJob job = train_job().value();

  self_play(3);
  Worker second{Role::trainer};
  EXPECT_TRUE(ask(second, 1).jobs.empty());
  train(job);
  pass(30s);
  EXPECT_FALSE(train_job());
  self_play(1);
  EXPECT_EQ(train_job().value().training->generation, 2);
}

TEST_F(Training, SamplesAreTheReuseOfTheNewRowsUpToACap) {
  settings.train.reuse = 3;
  settings.train.shard_rows = 100;
  restart();
  next_generation();
  const std::int64_t old_rows = status().rows;
  self_play(4);
  const LeasedJob job = train_job().value();
  EXPECT_EQ(job.training->steps, 3 * (status().rows - old_rows) / 8);
  EXPECT_EQ(rows_in(job.training->shards), job.training->steps * 8);
  EXPECT_GT(job.training->shards.size(), 1);
  train(job);

  settings.train.max_samples = 43;
  restart();
  self_play(4);
  EXPECT_EQ(rows_in(train_job().value().training->shards), 40);
}

TEST_F(Training, TheHoldoutIsWholeGamesThatAreNotTrainedOn) {
  settings.train.holdout_share = 0.4;
  settings.train.reuse = 1;
  restart();
  std::int64_t all_rows = 0;
  for (const GameRecord& game : self_play(20)) all_rows += game.target_count();
  Store store(directory.database(), Access::read_only);
  const Window window = choose_window(store, all_rows);
  EXPECT_EQ(window.training.games.size() + window.holdout.games.size(), 20);
  EXPECT_NEAR(window.holdout.games.size(), 8, 5);
  EXPECT_EQ(window.training.rows, status().rows);
  const TrainTask task = train_job().value().training.value();
  EXPECT_EQ(rows_in(task.shards), status().rows / 8 * 8);
  EXPECT_EQ(rows_in(task.holdout_shards), (all_rows - status().rows) / 8 * 8);
}

TEST_F(Training, TheWindowGrowsSlowlyAndPrefersTheNewestNetwork) {
  EXPECT_EQ(window_rows({.rows = 30'000}, 20'000), 20'000);
  EXPECT_NEAR(window_rows({.rows = 30'000}, 300'000), 104'000, 100);

  Worker slow;
  const GameRecord straggler = played(record_of(take(slow)));
  next_generation();
  const GameRecord fresh = self_play(1)[0];
  upload(straggler);
  Store store(directory.database(), Access::read_only);
  const auto games = choose_window(store, fresh.target_count() + 1).training.games;
  ASSERT_EQ(games.size(), 2);
  EXPECT_EQ(games[0].key, store.game(fresh.job.id)->serial);
  EXPECT_EQ(games[1].key, store.game(straggler.job.id)->serial);
}

TEST_F(Training, TheStateIsCarriedAndSpentFilesGo) {
  self_play(4);
  const LeasedJob job = train_job().value();
  EXPECT_FALSE(job.training->state);
  pass(1s);
  restart();
  EXPECT_GT(rows_in(job.training->shards), 0);
  const TrainResult first = train(job);
  pass(1s);
  EXPECT_REFUSAL(run->file(job.training->shards[0].sha256), kNotFound);

  self_play(4);
  const LeasedJob next = train_job().value();
  EXPECT_EQ(next.training->state.value().sha256, first.state);
  const TrainResult second = train(next);
  pass(1s);
  EXPECT_REFUSAL(run->file(first.state), kNotFound);
  for (const Sha256& kept : {first.network, second.network, second.state}) {
    EXPECT_TRUE(std::filesystem::exists(run->file(kept)));
  }
}

TEST_F(Training, ALostStateDoesNotStopTheRun) {
  const TrainResult first = next_generation();
  std::filesystem::resize_file(run->file(first.state), 2);
  self_play(4);
  const TrainTask task = train_job().value().training.value();
  EXPECT_FALSE(task.state);
  EXPECT_EQ(task.network.sha256, first.network);
}

TEST_F(Training, OnlyTheLeaseHolderUploadsAndItsReportCountsOnce) {
  self_play(4);
  const LeasedJob lost = train_job().value();
  EXPECT_REFUSAL(run->put_file({lost.id, lost.epoch}, sha256("a"), "b", now), kWrongHash);
  const TrainReport late = report_with(lost, serialize_network(fresh_network()));
  pass(61s);
  trainer = {Role::trainer};
  const LeasedJob job = train_job().value();
  EXPECT_EQ(job.id, lost.id);
  EXPECT_REFUSAL(put(lost, "anything"), kLeaseLost);
  EXPECT_REFUSAL(run->report(late, now), kLeaseLost);

  const TrainReport report = report_with(job, serialize_network(fresh_network()));
  TrainReport changed = report;
  changed.sender.worker = WorkerId::random();
  EXPECT_REFUSAL(run->report(changed, now), kLeaseLost);
  changed = report;
  changed.result->state = sha256("never sent");
  EXPECT_REFUSAL(run->report(changed, now), kBadRequest);
  const Receipt receipt = run->report(report, now);
  pass(1s);
  restart();
  EXPECT_EQ(run->report(report, now), receipt);
  EXPECT_EQ(status().generation, 1);
  EXPECT_EQ(status().best.sha256, report.result->network);
}

TEST_F(Training, AnUnsoundCandidateIsNeverPublished) {
  settings.train.max_failures = 10;
  restart();
  self_play(4);
  const auto reason = [&](const std::string& bytes) {
    const TrainReport report = report_with(train_job().value(), bytes);
    const Receipt receipt = run->report(report, now);
    EXPECT_EQ(receipt.verdict, Verdict::refused);
    EXPECT_EQ(run->report(report, now), receipt);
    EXPECT_FALSE(directory.networks().has(sha256(bytes)));
    return receipt.reason;
  };
  const auto with_weight = [&](float value) {
    Network network = fresh_network();
    network.weights.at("stem.conv.weight")[3] = value;
    return serialize_network(network);
  };
  Network overflowing = fresh_network();
  for (auto& [name, values] : overflowing.weights) {
    std::fill(values.begin(), values.end(), name.ends_with(".variance") ? 0.0F : 60000.0F);
  }
  const std::string whole = with_weight(0);
  EXPECT_THAT(reason(whole.substr(0, whole.size() - 10)), HasSubstr("unsound"));
  EXPECT_THAT(reason(with_weight(NAN)), HasSubstr("finite"));
  EXPECT_THAT(reason(with_weight(-70000)), HasSubstr("half precision"));
  EXPECT_THAT(reason(serialize_network(overflowing)), HasSubstr("finite"));
  EXPECT_THAT(reason(serialize_network(random_network(rengo_graph(2, 4), 1))), HasSubstr("graph"));
  EXPECT_EQ(status().generation, 0);
}

TEST_F(Training, FailuresGetFreshShardsAndThenHaltUntilARestart) {
  const TrainResult good = next_generation();
  self_play(4);
  std::set<Sha256> shards;
  for (int attempt = 0; attempt < 3; ++attempt) {
    const LeasedJob job = train_job().value();
    EXPECT_EQ(job.training->state.value().sha256, good.state);
    shards.insert(job.training->shards[0].sha256);
    const Receipt receipt = fail(job);
    EXPECT_EQ(fail(job), receipt);
  }
  EXPECT_EQ(shards.size(), 3);
  EXPECT_FALSE(train_job());
  EXPECT_THAT(status().warnings, Contains(AllOf(HasSubstr("halted"), HasSubstr("out of memory"))));
  restart();
  train(train_job().value());
  EXPECT_EQ(status().generation, 2);
  EXPECT_TRUE(status().warnings.empty());
}

TEST_F(Training, OnlyNewRowsInsideTheWindowEarnSamples) {
  settings.window = {.rows = 20, .growth = 0};
  settings.train.reuse = 8;
  restart();
  Worker slow;
  const auto stragglers = ask(slow, 4).jobs;
  next_generation();
  next_generation();
  for (const LeasedJob& job : stragglers) upload(played(record_of(job)));
  const double usual_retry = ask(slow, 0).retry_seconds;
  EXPECT_THAT(log_of([&] { EXPECT_FALSE(train_job()); }), HasSubstr("older than the window"));
  EXPECT_EQ(log_of([&] { EXPECT_FALSE(train_job()); }), "");
  EXPECT_EQ(ask(trainer, 1).retry_seconds, usual_retry);

  self_play(4);
  const std::string log = log_of([&] { EXPECT_TRUE(train_job()); });
  EXPECT_THAT(log, HasSubstr("reuse 8.00, oldest network 000002"));
}

TEST_F(Training, StragglersAddNoSamplesToThoseOfFreshGames) {
  settings.window = {.rows = 200, .growth = 0};
  settings.train.reuse = 8;
  restart();
  Worker slow;
  const auto stragglers = ask(slow, 4).jobs;
  next_generation();
  self_play(20);
  next_generation();
  for (const LeasedJob& job : stragglers) upload(played(record_of(job)));
  const int fresh_rows = self_play(1)[0].target_count();
  EXPECT_EQ(train_job().value().training->steps, fresh_rows);
}

TEST_F(Training, ATrainerThatKeepsDyingAfterAStepHaltsARunWithALimit) {
  generation_limit = 2;
  settings.train.max_failures = 1;
  restart();
  self_play(4);
  for (int i = 0; i < 4; ++i) ask(trainer, 0, {handed_back(holding(train_job().value()))});
  for (int i = 0; i < settings.lease.max_strikes; ++i) {
    EXPECT_FALSE(run->has_reached_limit(now));
    HeldJob held = holding(train_job().value());
    held.steps_done = 1;
    ask(trainer, 0, {held});
    pass(61s);
  }
  EXPECT_TRUE(status().training.halted);
  EXPECT_ERROR(run->has_reached_limit(now), "went silent or stalled");
}

TEST_F(Training, WithoutALimitAHaltDoesNotEndTheServer) {
  self_play(4);
  while (const auto job = train_job()) fail(*job);
  EXPECT_TRUE(status().training.halted);
  EXPECT_FALSE(run->has_reached_limit(now));
}

TEST_F(Training, OneSidedGamesOfATrainedNetworkRaiseAnAlarm) {
  settings.game = {.board_size = 5, .komi = 25.5, .komi_deviation = 0};
  settings.train.games = 50;
  restart();
  EXPECT_THAT(log_of([&] { next_generation(); }), Not(HasSubstr("collapsed")));
  std::vector<GameRecord> games;
  const std::string log = log_of([&] {
    games = self_play(50);
    train_job();
  });
  EXPECT_THAT(log, HasSubstr("100% of 50 games were won by White"));
  const int moves = games[0].move_count();
  EXPECT_EQ(
      Store(directory.database(), Access::read_only).self_play_endings_after(0, moves).short_games,
      std::ranges::count_if(games, [&](const auto& game) { return game.move_count() <= moves; }));
}

TEST(Collapse, NeedsEnoughGamesAndAShareOverItsBound) {
  EXPECT_TRUE(signs_of_collapse({49, 49, 0, 49}).empty());
  EXPECT_TRUE(signs_of_collapse({100, 85, 15, 5}).empty());
  EXPECT_THAT(signs_of_collapse({100, 86, 14, 6}),
              ::testing::ElementsAre(HasSubstr("Black"), HasSubstr("passing")));
}

struct Matches : ::testing::Test, Harness {
  void enable_gate(int games) {
    settings.gate = {.enabled = true, .games = games, .visits = 30};
    restart();
  }

  std::vector<GameRecord> match_games(int count) {
    std::vector<GameRecord> games;
    for (const LeasedJob& job : ask(player, count).jobs) games.push_back(record_of(job));
    return games;
  }

  // Tries random games until one gives the network these points, by the count on the board.
  Verdict end_with(const GameRecord& start, const Sha256& network, double points) {
    const int side = start.job.networks[0] == network ? 1 : -1;
    for (;;) {
      const GameRecord record = played(start);
      const int margin = side * replay(record).black_margin().halves;
      if ((margin > 0 ? 1 : margin < 0 ? 0 : 0.5) == points) return upload(record).verdict;
    }
  }

  Worker player;
};

TEST_F(Matches, AGatePlaysEachOpeningWithBothColoursBeforeAnySelfPlay) {
  enable_gate(5);
  const Sha256 best = status().best.sha256;
  const Sha256 candidate = next_generation().network;
  const auto games = match_games(7);
  for (int i = 0; i < 6; i += 2) {
    EXPECT_EQ(games[i].job.networks, (std::array{candidate, best}));
    EXPECT_EQ(games[i + 1].job.networks, (std::array{best, candidate}));
    EXPECT_EQ(games[i].job.opening, games[i + 1].job.opening);
    EXPECT_NE(games[i].job.opening, games[i + 2].job.opening);
    EXPECT_EQ(games[i].job.search, (SearchSettings{.root = RootSearch::puct, .visits = 30}));
    EXPECT_EQ(games[i].job.rules.komi, Points{2});
  }
  EXPECT_EQ(games[6].job.kind, GameKind::self_play);
  EXPECT_EQ(games[6].job.networks[0], best);
}

TEST_F(Matches, TheTallyCountsBothColoursAndDrawsAndPromotesAtTheThreshold) {
  enable_gate(10);
  const Sha256 candidate = next_generation().network;
  const auto games = match_games(10);
  const std::array points = {1.0, 1.0, 0.0, 0.0, 0.5, 0.5, 1.0, 0.0, 1.0, 0.5};
  for (int i = 0; i < 10; ++i) {
    EXPECT_EQ(status().promotions, 0);
    EXPECT_EQ(end_with(games[i], candidate, points[i]), Verdict::stored);
    if (i == 4) restart();
  }
  const Status after = status();
  EXPECT_EQ(std::tie(after.last_match->wins, after.last_match->losses, after.last_match->draws),
            std::tuple(4, 3, 3));
  EXPECT_EQ(after.promotions, 1);
  EXPECT_EQ(after.games, 4);
  EXPECT_NEAR(after.best.rating.value(), 34.9, 0.1);
  EXPECT_EQ(self_play(1)[0].job.networks[0], candidate);
}

TEST_F(Matches, ARejectionComesEarlyIsFinalAndTrainingGoesOnFromIt) {
  enable_gate(6);
  const TrainResult rejected = next_generation();
  const auto games = match_games(5);
  for (int i = 0; i < 3; ++i) end_with(games[i], rejected.network, 0);
  EXPECT_EQ(status().networks[1].state, NetworkState::rejected);
  EXPECT_EQ(end_with(games[3], rejected.network, 1), Verdict::superseded);
  EXPECT_EQ(ask(player, 0, {{games[4].job.id, 1}}).held[0].standing, Standing::released);
  EXPECT_EQ(record_of(take(player)).job.kind, GameKind::self_play);
  EXPECT_EQ(status().best.generation, 0);
  self_play(4);
  const TrainTask task = train_job().value().training.value();
  EXPECT_EQ(task.state.value().sha256, rejected.state);
  EXPECT_EQ(task.network.sha256, rejected.network);
}

TEST_F(Matches, OnlyTheNewestCandidateWaitsAndItMeetsTheNewBest) {
  generation_limit = 3;
  enable_gate(2);
  const Sha256 first = next_generation().network;
  next_generation();
  const Sha256 third = next_generation().network;
  self_play(4);
  EXPECT_FALSE(train_job());
  EXPECT_EQ(status().networks[2].state, NetworkState::skipped);
  for (const GameRecord& game : match_games(2)) end_with(game, first, 1);
  EXPECT_FALSE(run->has_reached_limit(now));
  const auto games = match_games(2);
  EXPECT_EQ(games[0].job.networks, (std::array{third, first}));
  end_with(games[0], third, 0);
  EXPECT_TRUE(run->has_reached_limit(now));
  run->finish();
  const LeaseReply last = ask(player, 1);
  EXPECT_TRUE(last.run_finished && last.jobs.empty());
}

TEST_F(Matches, ARetiredGameVoidsItsPair) {
  settings.lease.max_strikes = 1;
  enable_gate(4);
  const Sha256 candidate = next_generation().network;
  const auto games = match_games(4);
  end_with(games[0], candidate, 0.5);
  end_with(games[2], candidate, 1);
  end_with(games[3], candidate, 0.5);
  EXPECT_FALSE(status().last_match->finished);
  pass(61s);
  EXPECT_EQ(status().last_match->draws, 1);
  EXPECT_EQ(status().promotions, 1);
}

TEST_F(Matches, WithoutAGateEveryCandidateIsPromotedAndRatingsChain) {
  settings.rating = {.interval = 2, .games = 4};
  restart();
  for (int round = 1; round <= 2; ++round) {
    const Sha256 previous = status().best.sha256;
    next_generation();
    EXPECT_FALSE(status().best.rating);
    const Sha256 newest = next_generation().network;
    EXPECT_EQ(status().promotions, 2 * round);
    const auto games = match_games(4);
    EXPECT_EQ(games[0].job.networks, (std::array{newest, previous}));
    for (int i = 0; i < 4; ++i) end_with(games[i], newest, i < 3 ? 1 : 0);
    EXPECT_NEAR(status().best.rating.value(), round * 190.85, 0.1);
  }
}

TEST_F(Matches, AGateOfAnotherSearchVersionIsPlayedAnew) {
  enable_gate(4);
  const Sha256 candidate = next_generation().network;
  const auto old = match_games(4);
  for (int i = 0; i < 2; ++i) end_with(old[i], candidate, 1);
  restart_with_outdated(old[3].job.id);
  const auto games = match_games(4);
  for (int i = 0; i < 3; ++i) {
    EXPECT_EQ(status().promotions, 0);
    EXPECT_EQ(games[i].job.search_version, kSearchVersion);
    end_with(games[i], candidate, 1);
  }
  EXPECT_THAT(to_text(status()), HasSubstr("won 3, lost 0, drew 0"));
  EXPECT_EQ(status().promotions, 1);
}

TEST_F(Matches, DamagedCandidatesAreNeitherPlayedNorPromoted) {
  enable_gate(4);
  const Sha256 gating = next_generation().network;
  const Sha256 waiting = next_generation().network;
  const auto games = match_games(4);
  for (int i = 0; i < 2; ++i) end_with(games[i], gating, 1);
  for (const Sha256& hash : {gating, waiting}) std::filesystem::remove(run->file(hash));
  generation_limit = 2;
  restart();
  EXPECT_EQ(status().promotions, 0);
  EXPECT_TRUE(run->has_reached_limit(now));
  EXPECT_EQ(record_of(take(player)).job.kind, GameKind::self_play);
}

TEST_F(Matches, RatingsGoOnFromTheNewestSoundNetwork) {
  settings.rating = {.interval = 1, .games = 2};
  restart();
  const Sha256 bootstrap = status().best.sha256;
  const Sha256 first = next_generation().network;
  for (const GameRecord& game : match_games(2)) end_with(game, first, 1);
  const Sha256 second = next_generation().network;
  std::filesystem::remove(run->file(first));
  restart();
  EXPECT_EQ(match_games(1)[0].job.networks, (std::array{second, bootstrap}));
  std::filesystem::remove(run->file(bootstrap));
  restart();
  EXPECT_EQ(match_games(1)[0].job.kind, GameKind::self_play);
}

TEST(RunName, HasUpTo100Bytes) {
  Harness harness;
  harness.settings.name = std::string(100, 'a');
  harness.restart();
  harness.settings.name += 'a';
  EXPECT_THAT(testing::error_of<UsageError>([&] { harness.settings.to_toml(); }),
              HasSubstr("run.name"));
  EXPECT_ERROR(harness.restart(), "run.name");
}

TEST(GateVerdict, ComesExactlyWhenTheOutcomeIsCertain) {
  EXPECT_EQ(gate_verdict({{.wins = 55}, 45}, 0.55), true);
  EXPECT_EQ(gate_verdict({{.wins = 54, .draws = 1}, 45}, 0.55), std::nullopt);
  EXPECT_EQ(gate_verdict({{.losses = 45}, 55}, 0.55), std::nullopt);
  EXPECT_EQ(gate_verdict({{.losses = 45, .draws = 1}, 54}, 0.55), false);
  EXPECT_EQ(gate_verdict({}, 0.55), false);
}

TEST(Presets, EachLoadsAndSurvivesItsOwnSettingsFile) {
  std::set<std::string> files;
  for (const std::string& name : preset_names()) {
    RunSettings preset;
    RunSettings reread;
    Settings first;
    Settings second;
    preset.declare(first);
    reread.declare(second);
    load_preset(first, name);
    preset.name = "a \"quoted\" \\ name # \n";
    second.load_toml(preset.to_toml(), "the file");
    EXPECT_EQ(reread.name, preset.name);
    EXPECT_EQ(reread.to_toml(), preset.to_toml());
    files.insert(preset.to_toml());
  }
  EXPECT_EQ(files.size(), 3);
}

}  // namespace
}  // namespace rengo::server
