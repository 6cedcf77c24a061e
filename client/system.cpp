#include "client/system.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>

#include "common/clock.h"
#include "common/command.h"
#include "common/error.h"
#include "common/log.h"

namespace rengo::client {
namespace {

// timeout(1) signals its child and then the whole group, which is one request and not two.
constexpr Duration kEchoTime{50};

const Doorbell& stop_doorbell() {
  // Never destroyed: a signal may come while the process exits.
  static const auto* const instance = new Doorbell;
  return *instance;
}

void on_stop_signal(int /*number*/) {
  static constinit std::atomic<Duration::rep> first_at = 0;
  const Duration::rep now = steady_now().time_since_epoch().count();
  if (Duration::rep first = 0; !first_at.compare_exchange_strong(first, now)) {
    if (Duration(now - first) > kEchoTime) _exit(kExitFailed);
    return;
  }
  const int interrupted_errno = errno;
  stop_doorbell().ring();
  errno = interrupted_errno;
}

}  // namespace

Doorbell::Doorbell() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0)
    throw Error("cannot open a pipe: {}; raise the limit on open files", system_error_text());
  reader_ = Descriptor(ends[0]);
  writer_ = Descriptor(ends[1]);
}

void Doorbell::ring() const {
  // If the pipe is full, it is ringing already.
  [[maybe_unused]] const ssize_t written = write(writer_.get(), "!", 1);
}

void Doorbell::clear() const {
  std::array<char, 64> rings{};
  while (read(reader_.get(), rings.data(), rings.size()) > 0) {
  }
}

const Doorbell& catch_stop_signals() {
  const Doorbell& doorbell = stop_doorbell();
  struct sigaction handling {};
  handling.sa_handler = on_stop_signal;
  handling.sa_flags = SA_RESTART;
  for (const int number : {SIGINT, SIGTERM}) sigaction(number, &handling, nullptr);
  return doorbell;
}

void lower_priority(int nice) {
  if (nice == 0 || getpriority(PRIO_PROCESS, 0) >= nice) return;
  if (setpriority(PRIO_PROCESS, 0, nice) != 0)
    log::warning("cannot lower the priority: {}", system_error_text());
}

}  // namespace rengo::client
