#include "server/trainer/signals.h"

#include <semaphore.h>

#include <csignal>

namespace rengo::trainer {
namespace {

// A handler can reach nothing else. Masks and sigwait would not do: OpenBLAS starts its threads
// before main, with no signal blocked.
sem_t signalled;

void handle_with(void (*handler)(int)) {
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART | SA_RESETHAND;
  for (const int number : {SIGINT, SIGTERM}) sigaction(number, &action, nullptr);
}

}  // namespace

StopSignals::StopSignals() {
  sem_init(&signalled, 0, 0);
  waiter_ = std::thread([this] {
    while (sem_wait(&signalled) != 0) continue;
    source_.request_stop();
  });
  handle_with([](int /*number*/) { sem_post(&signalled); });
}

StopSignals::~StopSignals() {
  // The work is over, and a late signal should not turn its exit status into a failure.
  handle_with(SIG_IGN);
  sem_post(&signalled);
  waiter_.join();
}

}  // namespace rengo::trainer
