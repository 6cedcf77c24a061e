#include "engine/backend/limit.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>

#include "common/random.h"

namespace rengo {
namespace {

using namespace std::chrono_literals;

// The share of the time in which any of three eager threads has a batch under way.
double busy_share(double limit, int longest_batch_ms) {
  struct Thread {
    DutyCycle::Time until;
    bool is_busy = false;
  };
  constexpr int kSteps = 200'000;
  Random random(1);
  DutyCycle::Time now;
  DutyCycle cycle(limit, now);
  now += 1h;  // idle time is not saved up
  std::array<Thread, 3> threads;
  int busy_steps = 0;
  for (int step = 0; step < kSteps; ++step, now += 1ms) {
    for (Thread& thread : threads) {
      if (now < thread.until) continue;
      if (thread.is_busy) cycle.end(now);
      const Seconds rest = cycle.begin(now);
      thread.is_busy = rest == Seconds{};
      thread.until = now + (thread.is_busy ? Duration(1 + random.below(longest_batch_ms))
                                           : std::chrono::ceil<Duration>(rest));
    }
    busy_steps += std::ranges::any_of(threads, &Thread::is_busy) ? 1 : 0;
  }
  return static_cast<double>(busy_steps) / kSteps;
}

TEST(DutyCycle, HoldsTheShareWithShortAndLongBatches) {
  for (const double limit : {0.05, 0.5, 0.9}) {
    for (const int batch_ms : {2, 1000}) EXPECT_NEAR(busy_share(limit, batch_ms), limit, 0.01);
  }
}

}  // namespace
}  // namespace rengo
