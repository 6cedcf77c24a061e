#include <gtest/gtest.h>

#include "server/run/verify.h"
#include "tests/server/run/harness.h"

namespace rengo::server {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

struct Credit : ::testing::Test, Harness {
  std::vector<std::string> damage() {
    Store store(directory.database(), Access::read_only);
    return verify_run(directory, store).damage;
  }

  Worker ann;
  Worker bob;
};

TEST_F(Credit, IsSharedByMovesOnceTheGameIsStored) {
  const LeasedJob job = take(ann);
  const GameRecord begun = played(played(played(record_of(job), ann, 2), bob, 1), ann, 1);
  answer_to(ann, handed_back(holding(job, record_of(job), begun)));
  EXPECT_EQ(status().credit.moves, 0);
  const GameRecord shared = played(begun, bob);
  const GameRecord alone = played(spares(1)[0], bob);
  for (const GameRecord& game : {shared, shared, played(begun, ann), alone}) upload(game);

  const CreditStatus credit = status().credit;
  EXPECT_EQ(credit.moves, shared.move_count() + alone.move_count());
  EXPECT_EQ(credit.workers, 2);
  ASSERT_EQ(credit.leaders.size(), 2);
  EXPECT_EQ(credit.leaders[0].worker, bob.id);
  EXPECT_EQ(credit.leaders[0].moves, credit.moves - 3);
  EXPECT_DOUBLE_EQ(credit.leaders[0].games, 2 - 3.0 / shared.move_count());
  EXPECT_DOUBLE_EQ(credit.leaders[1].games, 3.0 / shared.move_count());
  EXPECT_THAT(to_text(status()), ::testing::ContainsRegex(ann.id.brief() + " +3 moves"));
  EXPECT_THAT(damage(), ElementsAre());
}

TEST_F(Credit, TheStatusNamesOnlyTheLeaders) {
  self_play(CreditStatus::kMaxLeaders + 1);
  EXPECT_EQ(status().credit.workers, CreditStatus::kMaxLeaders + 1);
  EXPECT_EQ(status().credit.leaders.size(), CreditStatus::kMaxLeaders);
}

TEST_F(Credit, CheckFindsAWrongOne) {
  self_play(2);
  back_up();
  for (const char* change :
       {"UPDATE credits SET moves = moves + 1", "UPDATE credits SET games = 0.5",
        "INSERT INTO credits VALUES (zeroblob(16), 1, 1)", "UPDATE run SET moves = 1"}) {
    Database(directory.database(), Access::read_write).execute(change);
    EXPECT_THAT(damage(), ElementsAre(HasSubstr("the credit"))) << change;
    restore();
  }
}

}  // namespace
}  // namespace rengo::server
