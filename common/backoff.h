#pragma once

#include <algorithm>

#include "common/clock.h"
#include "common/random.h"

namespace rengo {

// The wait before each retry: doubling, capped, and randomised so that a fleet spreads out.
class Backoff {
 public:
  // A confused proxy must not be able to park a worker for days.
  static constexpr Duration kMaxRetryAfter = std::chrono::minutes{15};

  Backoff(Duration first, Duration cap, std::uint64_t seed)
      : first_(first), cap_(cap), ceiling_(first), random_(seed) {}

  // Never less than the server's `retry_after`.
  Duration next(Duration retry_after = {}) {
    const Duration wait = ceiling_ / 2 + Duration(random_.below(ceiling_.count() / 2 + 1));
    ceiling_ = std::min(2 * ceiling_, cap_);
    return std::max(wait, std::min(retry_after, kMaxRetryAfter));
  }

  void reset() { ceiling_ = first_; }

 private:
  Duration first_;
  Duration cap_;
  Duration ceiling_;
  Random random_;
};

}  // namespace rengo
