#include "common/signals.h"

#include <semaphore.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "common/clock.h"
#include "common/command.h"

namespace rengo {
namespace {

// timeout(1) signals its child and then the whole group, which is one request and not two.
constexpr Duration kEchoTime{50};

// A handler can reach nothing else. Masks and sigwait would not do: OpenBLAS starts its threads
// before main, with no signal blocked.
sem_t signalled;
std::atomic<Duration::rep> first_signal_at;

void on_signal(int number) {
  const Duration::rep now = steady_now().time_since_epoch().count();
  if (Duration::rep first = 0; !first_signal_at.compare_exchange_strong(first, now)) {
    // A closing terminal sends SIGHUP twice, and systemd may send one after SIGTERM.
    if (number == SIGHUP || Duration(now - first) <= kEchoTime) return;
  }
  const int interrupted_errno = errno;
  sem_post(&signalled);
  errno = interrupted_errno;
}

void handle_with(void (*handler)(int)) {
  struct sigaction action {};
  sigaction(SIGHUP, nullptr, &action);
  const bool is_under_nohup = action.sa_handler == SIG_IGN;
  action = {};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    if (number != SIGHUP || !is_under_nohup) sigaction(number, &action, nullptr);
  }
}

}  // namespace

StopSignals::StopSignals() : StopSignals([] { std::_Exit(kExitFailed); }) {}

StopSignals::StopSignals(std::function<void()> on_second) {
  sem_init(&signalled, 0, 0);
  first_signal_at = 0;
  watcher_ = std::jthread([this, on_second = std::move(on_second)](const std::stop_token& ending) {
    watch(ending, on_second);
  });
  handle_with(on_signal);
}

StopSignals::~StopSignals() {
  // The work is over, and a late signal should not turn its exit status into a failure.
  handle_with(SIG_IGN);
  watcher_.request_stop();
  sem_post(&signalled);
}

void StopSignals::watch(const std::stop_token& ending, const std::function<void()>& on_second) {
  while (true) {
    if (sem_wait(&signalled) != 0) continue;
    if (ending.stop_requested()) return;
    if (!source_.request_stop()) on_second();
  }
}

}  // namespace rengo
