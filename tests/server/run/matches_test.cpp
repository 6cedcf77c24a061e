#include <gtest/gtest.h>

#include "server/run/window.h"
#include "tests/server/run/harness.h"

namespace rengo::server {
namespace {

using ::testing::HasSubstr;

struct Matches : ::testing::Test, Harness {
  void enable_gate(int games) {
    settings.gate = {.enabled = true, .games = games, .visits = 30};
    restart();
  }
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
  EXPECT_NEAR(after.best.rating.value(), 31.7, 0.1);
  EXPECT_EQ(self_play(1)[0].job.networks[0], candidate);
}

TEST_F(Matches, ARejectionComesEarlyIsFinalAndTrainingGoesOnFromIt) {
  enable_gate(6);
  const TrainResult rejected = next_generation();
  const auto games = match_games(5);
  for (int i = 0; i < 3; ++i) end_with(games[i], rejected.network, 0);
  EXPECT_EQ(status().networks[1].state, NetworkState::rejected);
  EXPECT_EQ(end_with(games[3], rejected.network, 1), Verdict::superseded);
  EXPECT_EQ(ask(volunteer, 0, {{games[4].job.id, 1}}).held[0].standing, Standing::released);
  EXPECT_EQ(record_of(take(volunteer)).job.kind, GameKind::self_play);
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
  const LeaseReply last = ask(volunteer, 1);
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
    EXPECT_NEAR(status().best.rating.value(), round * 147.19, 0.1);
  }
}

TEST_F(Matches, RatingsGoOnWhenTheGateIsTurnedOnAfterAnUnratedBest) {
  settings.rating = {.interval = 25, .games = 2};
  restart();
  const Sha256 unrated = next_generation().network;
  enable_gate(2);
  pass(1s);
  for (const GameRecord& game : match_games(2)) end_with(game, unrated, 1);
  const double rating = status().best.rating.value();
  const Sha256 candidate = next_generation().network;
  for (const GameRecord& game : match_games(2)) end_with(game, candidate, 1);
  EXPECT_GT(status().best.rating.value(), rating);
  EXPECT_EQ(record_of(take(volunteer)).job.kind, GameKind::self_play);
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
  EXPECT_EQ(record_of(take(volunteer)).job.kind, GameKind::self_play);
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

TEST_F(Matches, QuickGamesWaitForTheEarlierOnes) {
  enable_gate(6);
  const Sha256 candidate = next_generation().network;
  const auto games = match_games(6);
  for (int i = 2; i < 6; ++i) end_with(games[i], candidate, 1);
  EXPECT_EQ(status().last_match->wins, 0);
  end_with(games[0], candidate, 0);
  EXPECT_EQ(status().last_match->losses, 1);
  EXPECT_EQ(status().promotions, 0);
  end_with(games[1], candidate, 0);
  EXPECT_EQ(status().last_match->wins, 4);
  EXPECT_EQ(status().promotions, 1);
}

TEST_F(Matches, AnSprtEndsLongBeforeItsGamesDo) {
  settings.gate = {.enabled = true, .games = 200, .method = "sprt", .elo1 = 100};
  restart();
  for (const double points : {1.0, 0.0}) {
    const Sha256 candidate = next_generation().network;
    for (const GameRecord& game : match_games(20)) end_with(game, candidate, points);
    ask(volunteer, 0);
    EXPECT_TRUE(status().last_match->finished);
    EXPECT_EQ(status().networks.back().state,
              points == 1 ? NetworkState::promoted : NetworkState::rejected);
  }
}

TEST_F(Matches, AGameThatRepeatsAnotherIsDetected) {
  enable_gate(4);
  next_generation();
  const auto games = match_games(4);
  const GameRecord first = played(games[0]);
  GameRecord second = first;
  second.job = games[1].job;
  second.segments[0].author.networks = second.job.networks;
  upload(first);
  upload(second);
  EXPECT_EQ(status().last_match->duplicates, 1);
  EXPECT_THAT(log_of([&] {
                for (int i = 2; i < 4; ++i) upload(played(games[i]));
              }),
              HasSubstr("repeat another"));
  EXPECT_EQ(status().last_match->duplicates, 1);
}

TEST_F(Matches, AGameThatHoldsTheVerdictUpGoesToASecondClientAndCountsOnce) {
  settings.lease.seconds = 600;
  enable_gate(2);
  const Sha256 candidate = next_generation().network;
  Worker slow;
  const LeasedJob held = take(slow);
  const GameRecord begun = played(record_of(held), slow, 3);
  answer_to(slow, holding(held, record_of(held), begun));
  end_with(match_games(1)[0], candidate, 1);
  pass(59s);
  EXPECT_EQ(match_games(1)[0].job.kind, GameKind::self_play);
  ask(volunteer, 0);
  pass(2s);
  pass(1s);
  EXPECT_EQ(record_of(ask(slow, 1, {holding(held)}).jobs.at(0)).job.kind, GameKind::self_play);
  const auto games = match_games(2);
  EXPECT_NE(games[0].job.id, held.id);
  EXPECT_EQ(games[0].job.seed, begun.job.seed);
  EXPECT_EQ(games[0].segments, begun.segments);
  EXPECT_EQ(games[1].job.kind, GameKind::self_play);
  EXPECT_EQ(end_with(games[0], candidate, 1), Verdict::stored);
  EXPECT_EQ(end_with(begun, candidate, 0), Verdict::superseded);
  EXPECT_EQ(status().last_match->wins, 2);
}

TEST_F(Matches, AStreakOfRejectionsWarnsUntilAPromotion) {
  settings.gate = {.enabled = true, .games = 2, .max_rejections = 2};
  restart();
  for (const auto& [points, warnings] : {std::pair(0, 0U), std::pair(0, 1U), std::pair(1, 0U)}) {
    const Sha256 candidate = next_generation().network;
    for (const GameRecord& game : match_games(2)) end_with(game, candidate, points);
    EXPECT_EQ(status().warnings.size(), warnings);
  }
}

TEST_F(Matches, ANetworkThatLosesItsRatingMatchIsARegressionAndItsGamesAreSetAside) {
  settings.rating = {.interval = 1, .games = 10, .set_aside_below = 0.4};
  restart();
  const Sha256 weak = next_generation().network;
  self_play(3);
  const auto games_in_window = [&] {
    Store reader = store();
    return choose_window(reader, 1'000'000, directory).training.size();
  };
  EXPECT_EQ(games_in_window(), 7);
  for (const GameRecord& game : match_games(10)) end_with(game, weak, 0);
  EXPECT_THAT(status().warnings, ::testing::ElementsAre(HasSubstr("regressed")));
  EXPECT_EQ(games_in_window(), 4);
  EXPECT_EQ(status().best.generation, 0);
  const Sha256 next = next_generation().network;
  const auto games = match_games(10);
  EXPECT_EQ(games[0].job.networks, (std::array{next, status().networks[0].sha256}));
  for (const GameRecord& game : games) end_with(game, next, 1);
  EXPECT_TRUE(status().warnings.empty());
}

TEST_F(Matches, EveryFourthRatingMatchIsFollowedByOneWithTheOldestNetworkInReach) {
  generation_limit = 10;
  settings.rating = {.interval = 1, .games = 10};
  restart();
  Sha256 newest;
  for (const double points : {1.0, 0.5, 0.5, 0.5}) {
    newest = next_generation().network;
    for (const GameRecord& game : match_games(10)) end_with(game, newest, points);
  }
  const double chained_error = store().network(4).rating_error.value();
  const auto games = match_games(10);
  EXPECT_EQ(games[0].job.networks, (std::array{newest, store().network(1).sha256}));
  for (const GameRecord& game : games) end_with(game, newest, 0.5);
  EXPECT_LT(store().network(4).rating_error.value(), chained_error);
  EXPECT_EQ(record_of(take(volunteer)).job.kind, GameKind::self_play);
}

}  // namespace
}  // namespace rengo::server
