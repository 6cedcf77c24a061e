#include "client/event_loop.h"

#include <QCoreApplication>
#include <QSocketNotifier>
#include <QTimer>
#include <array>
#include <clocale>
#include <exception>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "client/system.h"

namespace rengo::client {

struct EventLoop::State {
  // An exception must not pass through Qt.
  std::function<void()> guarded(std::function<void()> task) {
    return [this, task = std::move(task)] {
      try {
        if (!thrown) task();
      } catch (...) {
        thrown = std::current_exception();
        QCoreApplication::quit();
      }
    };
  }

  void run_posted() {
    doorbell.clear();
    std::unique_lock lock(mutex);
    const auto tasks = std::exchange(posted, {});
    lock.unlock();
    for (const auto& task : tasks) task();
  }

  // Qt keeps references to its arguments, and is shown none of the real ones.
  int argc = 1;
  std::string name = "rengo-client";
  std::array<char*, 2> argv{name.data(), nullptr};
  Doorbell doorbell;
  QCoreApplication application{argc, argv.data()};
  QObject owner;  // of the timers and notifiers

  // A queue of our own, because ThreadSanitizer cannot see the locks inside Qt's.
  std::mutex mutex;
  std::vector<std::function<void()>> posted;
  std::exception_ptr thrown;
};

EventLoop::EventLoop() : state_(std::make_unique<State>()) {
  // Qt has just adopted the user's locale, in which a decimal point may be a comma.
  std::setlocale(LC_ALL, "C");
  auto* notifier =
      new QSocketNotifier(state_->doorbell.descriptor(), QSocketNotifier::Read, &state_->owner);
  QObject::connect(notifier, &QSocketNotifier::activated,
                   state_->guarded([this] { state_->run_posted(); }));
}

EventLoop::~EventLoop() = default;

void EventLoop::post(std::function<void()> task) {
  const std::lock_guard lock(state_->mutex);
  if (state_->posted.empty()) state_->doorbell.ring();
  state_->posted.push_back(std::move(task));
}

void EventLoop::every(Duration interval, std::function<void()> task) {
  auto* timer = new QTimer(&state_->owner);
  QObject::connect(timer, &QTimer::timeout, state_->guarded(std::move(task)));
  timer->start(interval);
}

void EventLoop::run() {
  QCoreApplication::exec();
  if (state_->thrown) std::rethrow_exception(state_->thrown);
}

void EventLoop::quit() {
  state_->application.quit();
}

}  // namespace rengo::client
