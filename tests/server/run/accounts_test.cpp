#include <thread>

#include "tests/server/run/public_harness.h"

namespace rengo::server {
namespace {

struct Accounts : PublicRun {
  AccountRow sign_up(const std::string& name, const std::string& token,
                     std::optional<std::string> invitation = {}) {
    return run->ledger().transact(now, [&](const Context& context) {
      return register_account(context, {kVersion, name, sha256(token), invitation});
    });
  }
};

TEST_F(Accounts, ANameIsOneAccountsInAnyLetterCase) {
  const AccountId id = sign_up("\xEF\xBB\xBF Stone-1\r\n", "a").id;
  EXPECT_EQ(sign_up("stone-1", "a").id, id);
  EXPECT_EQ(store().account(id).name, "Stone-1");
  EXPECT_REFUSAL(sign_up("STONE-1", "b"), kNameTaken);
  EXPECT_REFUSAL(sign_up("other", "a"), kBadRequest);
  for (const char* name : {"Anonymous", "anonymous-1", "local-trainer"})
    EXPECT_REFUSAL(sign_up(name, "c"), kNameTaken);
  for (const std::string name :
       {"", "x", "<b>", "-x", "a b", "st\xD0\xBEne", "123456789012345678901234567890123"}) {
    EXPECT_REFUSAL(sign_up(name, "c"), kBadRequest) << name;
  }
}

TEST_F(Accounts, AnInvitationIsUsedUpOnlyByNewAccounts) {
  settings.access.registration = "invitation";
  apply_settings();
  const std::string code = controls().issue_invitation(2);
  EXPECT_REFUSAL(sign_up("first", "1"), kForbidden);
  EXPECT_REFUSAL(sign_up("first", "1", "guess"), kForbidden);
  sign_up("first", "1", code);
  sign_up("first", "1", code);
  EXPECT_REFUSAL(sign_up("first", "2", code), kNameTaken);
  sign_up("second", "2", upper_case(code) + "\r\n");
  EXPECT_REFUSAL(sign_up("third", "3", code), kForbidden);
}

TEST_F(Accounts, NobodyTouchesAnotherAccountsLease) {
  Volunteer owner = join("owner");
  Volunteer thief = join("thief");
  const LeasedJob job = owner.ask(1).jobs.at(0);
  EXPECT_EQ(thief.ask(0, {handed_back(holding(job))}).held.at(0).standing, Standing::released);
  thief.predecessors = {owner.worker};
  EXPECT_EQ(thief.ask(0, {claiming(record_of(job))}).held.at(0).standing, Standing::released);
  thief.worker = owner.worker;
  EXPECT_REFUSAL(thief.ask(0), kForbidden);
  EXPECT_REFUSAL(thief.upload(played(record_of(job))), kForbidden);
  EXPECT_EQ(store().job(job.id).value().worker, owner.worker);

  Volunteer restarted = join("owner");
  restarted.predecessors = {owner.worker};
  EXPECT_EQ(restarted.ask(0, {claiming(record_of(job))}).held.at(0).standing, Standing::kept);
  EXPECT_EQ(report("owner").machines.size(), 1);
}

TEST_F(Accounts, AFleetSharesALimitOnJobsThatGrowsWithItsWork) {
  settings.limits.jobs = 5;
  settings.limits.growth_games = 10;
  apply_settings();
  Volunteer first = join("fleet");
  Volunteer second = join("fleet");
  EXPECT_EQ(first.ask(3).jobs.size(), 3);
  EXPECT_EQ(second.ask(100).jobs.size(), 2);
  pass(61s);
  EXPECT_EQ(second.ask(100).jobs.size(), 5);
  second.ask(0);
  ASSERT_EQ(first.contribute(10, *auditor), 10);
  first.ask(0);
  EXPECT_EQ(second.ask(100).jobs.size(), 10);
  controls().vouch("FLEET", false);
  EXPECT_EQ(first.ask(100).jobs.size(), 100);
}

TEST_F(Accounts, ClaimsPastTheLimitKeepTheirMovesForOthers) {
  settings.limits.jobs = 1;
  apply_settings();
  Volunteer greedy = join("greedy");
  const std::vector<GameRecord> games = spares(2);
  const auto held =
      greedy.ask(0, {claiming(greedy.play(games[0], 3)), claiming(greedy.play(games[1], 3))}).held;
  EXPECT_EQ(held.at(0).standing, Standing::kept);
  EXPECT_EQ(held.at(1).standing, Standing::released);
  EXPECT_EQ(join("other").take().move_count(), 3);
}

TEST_F(Accounts, AnOldClientIsToldWhatToDo) {
  settings.access.min_version = "1.10";
  apply_settings();
  Volunteer client = join("client");
  client.software.version = "1.9.7";
  EXPECT_REFUSAL(client.ask(1), kWrongVersion);
  EXPECT_ERROR(client.ask(1), "needs Rengo 1.10 or later");
  client.software.version = "1.10.0";
  EXPECT_EQ(client.ask(1).jobs.size(), 1);
}

TEST_F(Accounts, ACheckpointsTokensOpenNothingInTheNewRun) {
  const std::string token = controls().issue_token("boss", AccountRole::operator_);
  EXPECT_TRUE(store().find_account(sha256(token)));
  controls().branch_off(0);
  EXPECT_FALSE(store().find_account(sha256(token)));
}

TEST_F(Accounts, AChangeThatFailsTakesNoOtherOfItsGroupAlong) {
  constexpr int kThreads = 8;
  constexpr int kRounds = 20;
  std::vector<std::jthread> threads;
  threads.reserve(kThreads);
  for (int thread = 0; thread < kThreads; ++thread) {
    threads.emplace_back([&, thread] {
      for (int round = 0; round < kRounds; ++round) {
        const bool fails = (thread + round) % 2 == 0;
        const auto change = [&](const Context& context) {
          enrol_anonymous(context, Sha256::random());
          ++context.run.jobs_retired;
          if (fails) throw Refusal(kBadRequest, "as planned");
        };
        EXPECT_EQ(refusal_of([&] { run->ledger().transact(now, change); }) == kBadRequest, fails);
      }
    });
  }
  threads.clear();
  EXPECT_EQ(status().contributors.counts.volunteers, kThreads * kRounds / 2);
  EXPECT_EQ(status().jobs_retired, kThreads * kRounds / 2);
}

TEST_F(Accounts, AStandstillIsWarnedOfUntilItEnds) {
  pass(29min);
  EXPECT_FALSE(warns_of("no_games"));
  pass(2min);
  EXPECT_TRUE(warns_of("no_games"));
  pass(24h);
  EXPECT_TRUE(warns_of("no_training") && warns_of("no_promotion"));
  next_generation();
  pass(1s);
  EXPECT_EQ(status().warnings, std::vector<std::string>{});
  controls().promote("0");
  pass(1s);
  EXPECT_FALSE(warns_of("no_promotion"));
  controls().pause();
  pass(48h);
  EXPECT_FALSE(warns_of("no_games"));
}

}  // namespace
}  // namespace rengo::server
