#include "server/run/outage.h"

#include "common/log.h"

namespace rengo::server {
namespace {

// A success does not end an outage: a disk that is nearly full takes small writes between failures.
constexpr Duration kQuietBetweenOutages = std::chrono::minutes{5};

}  // namespace

void OutageLog::note(const WriteFailure& failure, WallTime now) {
  const std::lock_guard lock(mutex_);
  if (!last_failure_ || std::chrono::abs(now - *last_failure_) > kQuietBetweenOutages) {
    log::error(
        "the run's disk is full or cannot be written; workers keep their games, and the run goes "
        "on "
        "by itself once there is space: {}",
        failure.what());
  }
  last_failure_ = now;
}

}  // namespace rengo::server
