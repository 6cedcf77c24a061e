#include "client/logic/meter.h"

#include <gmock/gmock.h>

namespace rengo::client {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;

constexpr SteadyTime kStart{1h};

TEST(Meter, ShowsRecentRatesAndWhatItWaitsFor) {
  Meter meter(kStart);
  EXPECT_EQ(meter.status({}, {}, kStart),
            "0 games | 0 games/h | 0 evals/s | no network yet | waiting for work");
  Tally tally{.finished = 1, .playing = 4, .network = "000012-heron"};
  EXPECT_EQ(meter.status(tally, {{"CPU", 6000}}, kStart + 60s),
            "1 game | 60 games/h | 100 evals/s | 000012-heron");
  tally.finished = 7;
  tally.undelivered = 2;
  tally.reserve = 9;
  tally.receipts.stored = 5;
  tally.is_offline = true;
  EXPECT_EQ(meter.status(tally, {{"CPU", 14000}}, kStart + 70s),
            "7 games | 360 games/h | 800 evals/s | 000012-heron | waiting for the server, 2 to "
            "upload, 9 in reserve");
  EXPECT_THAT(
      meter.summary(tally, {{"CPU", 14000}}, kStart + 70s),
      ElementsAre(
          "finished 7 games in 0:01:10 (360 games/h, 200 evals/s): 5 stored, 2 not uploaded"));
}

TEST(Meter, ShowsEachDeviceAndGamesPerDollar) {
  Meter meter(kStart, 0.25);
  const Tally tally{
      .finished = 10, .receipts = {10}, .is_paused = true, .network = "a", .download = "b 40%"};
  const std::vector<DeviceWork> devices = {{"GPU", 6000}, {"CPU", 600}};
  EXPECT_EQ(meter.status(tally, devices, kStart + 60s),
            "10 games | 600 games/h | 100 + 10 evals/s | a | fetching b 40% | paused");
  EXPECT_THAT(meter.summary(tally, devices, kStart + 60s),
              ElementsAre("GPU: 100 evals/s", "CPU: 10 evals/s",
                          "finished 10 games in 0:01:00 (600 games/h, 110 evals/s, 2400 games per "
                          "dollar): 10 stored"));
}

}  // namespace
}  // namespace rengo::client
