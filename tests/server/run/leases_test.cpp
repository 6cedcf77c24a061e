#include <gtest/gtest.h>

#include <map>
#include <set>

#include "common/random.h"
#include "server/run/verify.h"
#include "tests/server/run/harness.h"
#include "tests/support/seeds.h"

namespace rengo::server {
namespace {

using ::testing::HasSubstr;

struct Leases : ::testing::Test, Harness {
  Worker ann;
  Worker bob;
};

TEST_F(Leases, SelfPlayJobsFollowTheSettings) {
  settings.game.komi = 7;
  settings.self_play.visits = 24;
  restart();
  const LeaseReply reply = ask(ann, 400);
  ASSERT_EQ(reply.jobs.size(), 400);
  ASSERT_EQ(reply.networks.size(), 1);
  EXPECT_EQ(sha256(read_file(run->file(reply.best.sha256), kMiB)), reply.networks[0].sha256);
  EXPECT_THAT(reply.best.name, ::testing::MatchesRegex("000000-[a-z]+"));
  std::set<std::uint64_t> seeds;
  double komi = 0;
  double variance = 0;
  double policy_moves = 0;
  for (const LeasedJob& leased : reply.jobs) {
    const GameJob job = record_of(leased).job;
    EXPECT_EQ(job.rules, Rules::for_training(5, job.rules.komi));
    EXPECT_EQ(job.search, (SearchSettings{.root = RootSearch::gumbel, .visits = 24}));
    EXPECT_EQ(job.networks, (std::array{reply.best.sha256, reply.best.sha256}));
    seeds.insert(job.seed);
    komi += job.rules.komi.value() / 400;
    variance += std::pow(job.rules.komi.value() - 7, 2) / 400;
    policy_moves += job.policy_moves / 400.0;
  }
  restart();
  seeds.insert(record_of(take(bob)).job.seed);
  EXPECT_EQ(seeds.size(), 401);
  EXPECT_NEAR(komi, 7, 0.3);
  EXPECT_NEAR(variance, 4, 0.9);
  EXPECT_NEAR(policy_moves, 3, 0.5);
}

TEST_F(Leases, OneSeedGivesTheSameGamesButNotTheSameIds) {
  Harness twin;
  GameJob ours = record_of(take(ann)).job;
  const GameJob theirs = record_of(twin.take(ann)).job;
  EXPECT_NE(ours.id, theirs.id);
  ours.id = theirs.id;
  EXPECT_EQ(ours, theirs);
}

TEST_F(Leases, JobsOfALostReplyAreSentAgainOrReleased) {
  const auto lost = ask(ann, 2).jobs;
  const auto again = ask(ann, 1).jobs;
  ASSERT_EQ(again.size(), 1);
  EXPECT_EQ(again[0].id, lost[0].id);
  EXPECT_EQ(again[0].epoch, lost[0].epoch);
  EXPECT_EQ(take(bob).id, lost[1].id);
}

TEST_F(Leases, FaultyRequestsChangeNothing) {
  const LeasedJob job = take(ann);
  const auto send = [&](const Sender& from, std::int64_t sequence, std::vector<HeldJob> held = {}) {
    run->lease({from, Role::player, sequence, std::move(held)}, now);
  };
  const HeldJob back = handed_back(holding(job));
  EXPECT_REFUSAL(send(sender(ann), 0), kStaleRequest);
  EXPECT_REFUSAL(send({kVersion, RunId::random(), ann.id}, 9), kWrongRun);
  EXPECT_REFUSAL(send({kVersion + 1, run->info().run, ann.id}, 9), kWrongVersion);
  EXPECT_REFUSAL(send(sender(ann), 9, {back, back}), kBadRequest);
  EXPECT_REFUSAL(send(sender(ann), 9, std::vector(kMaxJobsPerWorker + 1, back)), kTooLarge);
  EXPECT_REFUSAL(send(sender(ann), 9, {{.id = job.id, .claim = true}}), kBadRequest);
  EXPECT_REFUSAL(ask(bob, 0, {}, -1), kBadRequest);
  Worker ancient{.predecessors = std::vector(kMaxPredecessors + 1, ann.id)};
  EXPECT_REFUSAL(ask(ancient, 0, {claiming(record_of(job))}), kTooLarge);
  EXPECT_NE(take(bob).id, job.id);
  EXPECT_EQ(ask(ann, 0, {holding(job)}).held[0].standing, Standing::kept);
}

TEST_F(Leases, AHandedBackGameGoesOnElsewhereBeforeAnyNewOne) {
  const auto jobs = ask(ann, 2).jobs;
  const GameRecord begun = played(record_of(jobs[1]), ann, 5);
  const LeaseReply reply = ask(
      ann, 1,
      {handed_back(holding(jobs[0])), handed_back(holding(jobs[1], record_of(jobs[1]), begun))});
  EXPECT_EQ(reply.held[1].standing, Standing::released);
  EXPECT_NE(reply.jobs.at(0).id, jobs[1].id);
  const LeasedJob resumed = take(bob);
  EXPECT_EQ(record_of(resumed), begun);
  EXPECT_EQ(resumed.epoch, 2);
  EXPECT_EQ(upload(played(begun, bob)).verdict, Verdict::stored);
  EXPECT_EQ(status().games_resumed, 1);
}

TEST_F(Leases, GamesThatNoClientCanPlayAreCancelledAtTheStart) {
  const auto jobs = ask(ann, 2).jobs;
  EXPECT_THAT(log_of([&] { restart_with_outdated(jobs[0].id); }), HasSubstr("search version"));
  const GameRecord begun = played(record_of(jobs[1]), ann, 3);
  const LeaseReply reply =
      ask(ann, 0, {holding(jobs[0]), holding(jobs[1], record_of(jobs[1]), begun)});
  EXPECT_EQ(reply.held[0].standing, Standing::released);
  EXPECT_EQ(reply.held[1].standing, Standing::kept);
}

TEST_F(Leases, OnlyClientsThatHoldAJobAreCounted) {
  const LeasedJob job = ask(ann, 1).jobs.at(0);
  ask(bob, 2);
  EXPECT_EQ(status().clients, 2);
  ask(ann, 0, {handed_back(holding(job))});
  EXPECT_EQ(status().clients, 1);
  now += 11min;
  EXPECT_EQ(status().clients, 0);
  EXPECT_THAT(status().warnings, ::testing::Contains(HasSubstr("not running")));
}

TEST_F(Leases, ProgressIsAnAppendThatCanBeRepeated) {
  const LeasedJob job = take(ann);
  const GameRecord start = record_of(job);
  const GameRecord one = played(start, ann, 2);
  const GameRecord two = played(one, ann, 2);
  for (const GameRecord& sent : {one, one, two, one}) {
    EXPECT_EQ(ask(ann, 0, {holding(job, start, sent)}).held[0].standing, Standing::kept);
  }
  GameRecord illegal = played(two, ann, 2);
  illegal.segments[2].moves[1] = illegal.segments[2].moves[0];
  const GameRecord unknown = played(two, ann, 1);
  for (const HeldJob& held : {holding(job, one, played(one, ann, 3)), holding(job, two, illegal),
                              holding(job, unknown, played(unknown, ann, 1))}) {
    const HeldReply answer = ask(ann, 0, {held}).held[0];
    EXPECT_EQ(answer.standing, Standing::conflict);
    EXPECT_EQ(parse_record(answer.record.value().bytes), two);
    EXPECT_EQ(answer.epoch, job.epoch);
    EXPECT_EQ(answer.network, job.network);
  }
}

TEST_F(Leases, AnExpiredGameIsLeasedAgainAndItsOldHolderCannotDisturbIt) {
  const LeasedJob job = take(ann);
  const GameRecord begun = played(record_of(job), ann, 4);
  pass(50s);
  ask(ann, 0, {holding(job, record_of(job), begun)});
  pass(59s);
  Worker early;
  EXPECT_NE(take(early).id, job.id);
  pass(2s);
  const LeasedJob second = take(bob);
  EXPECT_EQ(record_of(second), begun);
  const HeldJob late = handed_back(holding(job, begun, played(begun, ann, 1)));
  EXPECT_EQ(ask(ann, 0, {late}).held[0].standing, Standing::released);
  EXPECT_EQ(ask(bob, 0, {holding(second, begun, played(begun, bob, 1))}).held[0].standing,
            Standing::kept);
}

TEST_F(Leases, ALateHolderKeepsWhatNobodyElseTook) {
  const LeasedJob job = take(ann);
  pass(10min);
  EXPECT_EQ(ask(ann, 0, {holding(job)}).held[0].standing, Standing::kept);
  EXPECT_NE(take(bob).id, job.id);
}

TEST_F(Leases, TheServersDowntimeDoesNotCount) {
  const LeasedJob job = take(ann);
  now += 24h;
  restart();
  pass(59s);
  run->forgive_downtime(now += 24h);
  pass(59s);
  EXPECT_NE(take(bob).id, job.id);
  EXPECT_EQ(ask(ann, 0, {holding(job)}).held[0].standing, Standing::kept);
}

TEST_F(Leases, RenewalsWithoutProgressKeepAJobForALimitedTime) {
  settings.lease.stall_minutes = 2;
  restart();
  const LeasedJob job = take(ann);
  for (const Standing expected : {Standing::kept, Standing::kept, Standing::released}) {
    pass(50s);
    EXPECT_EQ(ask(ann, 0, {holding(job)}).held[0].standing, expected);
  }
  EXPECT_EQ(take(bob).id, job.id);
}

TEST_F(Leases, AGameIsRetiredOnceSeveralMachinesLoseItWithoutProgress) {
  settings.lease.max_strikes = 3;
  restart();
  const LeasedJob job = take(ann);
  ask(ann, 0, {holding(job, record_of(job), played(record_of(job), ann, 1))});
  pass(61s);
  Worker cay;
  Worker bob_again{.predecessors = {WorkerId::random(), bob.id}};
  for (Worker* worker : {&bob, &bob, &bob_again, &cay, &ann}) {
    EXPECT_EQ(status().jobs_retired, 0);
    ASSERT_EQ(take(*worker).id, job.id);
    pass(61s);
  }
  EXPECT_EQ(status().jobs_retired, 1);
  EXPECT_NE(take(bob).id, job.id);
  EXPECT_EQ(upload(played(record_of(job))).verdict, Verdict::stored) << "a finished game is kept";
}

TEST_F(Leases, AJobWhoseRepliesNeverArriveStallsToo) {
  settings.lease.stall_minutes = 1;
  restart();
  const LeasedJob job = take(ann);
  pass(40s);
  EXPECT_EQ(take(ann).id, job.id);
  pass(40s);
  EXPECT_NE(take(ann).id, job.id);
  EXPECT_EQ(take(bob).id, job.id);
}

TEST_F(Leases, ProgressClearsAGamesStrikes) {
  settings.lease.max_strikes = 2;
  restart();
  for (int round = 0; round < 4; ++round) {
    Worker killed_at_once;
    take(killed_at_once);
    pass(61s);
    Worker killed_later;
    const LeasedJob job = take(killed_later);
    EXPECT_EQ(record_of(job).move_count(), round);
    answer_to(killed_later, holding(job, record_of(job), played(record_of(job), killed_later, 1)));
    pass(61s);
  }
  EXPECT_EQ(status().jobs_retired, 0);
}

TEST_F(Leases, AGameThatKillsItsClientsIsRetiredAlone) {
  const auto first = ask(ann, 4).jobs;
  const JobId poison = first[2].id;
  pass(61s);
  std::set<JobId> finished;
  for (int life = 0; life < settings.lease.max_strikes + 3; ++life) {
    Worker worker;
    const auto jobs = ask(worker, 4).jobs;
    if (std::ranges::find(jobs, poison, &LeasedJob::id) == jobs.end()) {
      for (const LeasedJob& job : jobs) finished.insert(upload(played(record_of(job))).id);
    }
    pass(61s);
  }
  EXPECT_EQ(status().jobs_retired, 1);
  for (const LeasedJob& job : first) EXPECT_EQ(finished.contains(job.id), job.id != poison);
}

TEST_F(Leases, TheFirstFinishedRecordCountsOnce) {
  const GameRecord start = record_of(take(ann));
  const GameRecord first = played(start);
  const Receipt receipt = upload(first);
  EXPECT_EQ(receipt, (Receipt{start.job.id, Verdict::stored}));
  restart();
  EXPECT_EQ(upload(first), receipt);
  EXPECT_EQ(upload(played(start)).verdict, Verdict::superseded);
  EXPECT_EQ(status().games, 1);
  EXPECT_EQ(status().rows, first.target_count());
}

TEST_F(Leases, AnInvalidRecordIsRefusedAndLeavesItsJobOpen) {
  const GameRecord start = record_of(take(ann));
  const GameRecord good = played(start);
  const auto reason = [&](auto spoil) {
    GameRecord record = good;
    spoil(record);
    const Receipt receipt = upload(record);
    EXPECT_EQ(receipt.verdict, Verdict::refused);
    return receipt.reason;
  };
  EXPECT_THAT(reason([](auto& r) { r.segments[0].moves[1] = r.segments[0].moves[0]; }),
              HasSubstr("occupied"));
  EXPECT_THAT(reason([](auto& r) { r.result->black_margin.halves += 2; }), HasSubstr("claims"));
  EXPECT_THAT(reason([](auto& r) { r.job.search.visits = 1; }), HasSubstr("not the one"));
  EXPECT_THAT(reason([](auto& r) { r.job.id = JobId::random(); }), HasSubstr("no such game"));
  EXPECT_THAT(reason([](auto& r) { r.segments[0].author.networks[1] = {}; }),
              HasSubstr("another network"));
  EXPECT_THAT(reason([&](auto& r) { r = played(start, ann, 3); }), HasSubstr("not finished"));
  EXPECT_EQ(status().games, 0);
  EXPECT_EQ(upload(good).verdict, Verdict::stored);
}

TEST_F(Leases, OnlyTheVeryBytesThatCameAsProgressAreTakenOnTrust) {
  const LeasedJob job = take(ann);
  const GameRecord begun = played(record_of(job), ann, 3);
  answer_to(ann, holding(job, record_of(job), begun));
  for (const int segment : {0, 1}) {
    GameRecord spoilt = played(begun);
    spoilt.segments[segment].moves[0].policy[0].share.units = 1;
    EXPECT_THAT(upload(spoilt).reason, HasSubstr("does not add up"));
  }
}

// Players that crash, and whose requests are repeated and whose replies are lost.
class Fleet : public Harness {
 public:
  explicit Fleet(std::uint64_t fleet_seed) : random_(fleet_seed) {
    settings.lease.max_strikes = 1000;
    restart();
  }

  void step() {
    Player& player = players_[random_.below(players_.size())];
    const int choice = random_.below(20);
    if (choice < 7) return renew(player);
    if (choice < 13) return play(player);
    if (choice < 16) return deliver(player);
    if (choice < 18) return pass(Duration(random_.below(70'000)));
    if (choice < 19) return restart();
    player = {};
  }

  // One sound player finishes whatever is left.
  void drain() {
    pass(61s);
    Worker worker;
    for (const LeasedJob& job : ask(worker, static_cast<int>(issued.size() - stored.size())).jobs) {
      EXPECT_TRUE(issued.contains(job.id));
      const GameRecord record = played(accept(job), worker);
      note_receipt(record, upload(record));
    }
  }

  std::set<JobId> issued;
  std::map<JobId, std::string> stored;

 private:
  struct Holding {
    LeasedJob job;
    GameRecord acknowledged;
    GameRecord record;
  };
  struct Player {
    Worker worker;
    std::vector<Holding> games;
    std::vector<GameRecord> outbox;
  };

  bool one_in(int count) { return random_.below(count) == 0; }

  GameRecord accept(const LeasedJob& job) {
    issued.insert(job.id);
    EXPECT_TRUE(!stored.contains(job.id));
    EXPECT_TRUE(job.record->bytes.starts_with(safe_[job.id]));
    return record_of(job);
  }

  void renew(Player& player) {
    LeaseRequest request{sender(player.worker), Role::player, ++player.worker.sequence, {}, 0};
    request.wanted = std::max(3 - static_cast<int>(player.games.size()), 0);
    for (const Holding& game : player.games) {
      HeldJob held = game.record.result ? holding(game.job)
                                        : holding(game.job, game.acknowledged, game.record);
      held.hand_back = one_in(8);
      request.held.push_back(held);
    }
    if (one_in(4)) {
      for (const LeasedJob& job : run->lease(request, now).jobs) accept(job);
    }
    const LeaseReply reply = run->lease(request, now);
    std::vector<Holding> games;
    for (std::size_t i = 0; i < reply.held.size(); ++i) {
      EXPECT_TRUE(reply.held[i].standing != Standing::conflict);
      if (reply.held[i].standing == Standing::released) continue;
      Holding& game = games.emplace_back(player.games[i]);
      if (game.record.result) continue;
      game.acknowledged = game.record;
      safe_[game.job.id] = serialize_record(game.record);
    }
    for (const LeasedJob& job : reply.jobs) games.push_back({job, accept(job), record_of(job)});
    if (!one_in(4)) player.games = games;
  }

  void play(Player& player) {
    for (Holding& game : player.games) {
      if (game.record.result) continue;
      game.record = played(game.record, player.worker, 1 + random_.below(30));
      if (game.record.result) player.outbox.push_back(game.record);
    }
  }

  void deliver(Player& player) {
    for (const GameRecord& record : player.outbox) note_receipt(record, upload(record));
    if (!one_in(3)) player.outbox.clear();
  }

  void note_receipt(const GameRecord& record, const Receipt& receipt) {
    const std::string bytes = serialize_record(record);
    const bool is_first = stored.try_emplace(record.job.id, bytes).first->second == bytes;
    EXPECT_TRUE(receipt.verdict == (is_first ? Verdict::stored : Verdict::superseded));
  }

  Random random_;
  std::array<Player, 3> players_;
  std::map<JobId, std::string> safe_;  // progress that the server has acknowledged
};

TEST(LifeCycle, EveryGameIsStoredExactlyOnce) {
  const int fleets = testing::seed_count(15);
  constexpr int kSteps = 150;
  std::int64_t resumed = 0;
  for (int seed = 0; seed < fleets; ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    Fleet fleet(seed);
    for (int step = 0; step < kSteps; ++step) fleet.step();
    fleet.drain();
    EXPECT_EQ(fleet.stored.size(), fleet.issued.size());
    EXPECT_EQ(fleet.status().games, fleet.issued.size());
    Store store(fleet.directory.database(), Access::read_only);
    for (const auto& [id, bytes] : fleet.stored) {
      EXPECT_EQ(store.game_record(store.game(id).value().serial), bytes);
    }
    EXPECT_THAT(store.open_jobs(), ::testing::IsEmpty());
    EXPECT_THAT(verify_run(fleet.directory, store).damage, ::testing::IsEmpty());
    resumed += fleet.status().games_resumed;
  }
  EXPECT_GT(resumed, fleets);
}

}  // namespace
}  // namespace rengo::server
