#pragma once

#include <mutex>
#include <optional>

#include "common/clock.h"
#include "server/store/write_failure.h"

namespace rengo::server {

// Gives a full disk one line in the log, however many writes fail. Thread-safe.
class OutageLog {
 public:
  void note(const WriteFailure& failure, WallTime now);

 private:
  std::mutex mutex_;
  std::optional<WallTime> last_failure_;
};

}  // namespace rengo::server
