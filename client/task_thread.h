#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <stop_token>
#include <thread>

namespace rengo::client {

// Runs blocking tasks one after another, away from the event loop. A task must not throw.
class TaskThread {
 public:
  using Task = std::function<void(std::stop_token)>;

  explicit TaskThread(const char* name);
  // Cancels what is left, and waits for the task under way.
  ~TaskThread() { cancel(); }

  void add(Task task);
  // Forgets the tasks that wait, and asks the one under way to stop.
  void cancel();
  // Waits for every task so far.
  void drain();

 private:
  void run(const std::stop_token& ending);

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Task> tasks_;
  bool busy_ = false;
  std::stop_source current_;
  std::jthread thread_;
};

}  // namespace rengo::client
