#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace rengo::cpu {

// Threads that sleep until there is work. Several callers may share them, and are served in order.
class ThreadPool {
 public:
  explicit ThreadPool(int threads);

  int size() const { return static_cast<int>(threads_.size()); }

  // Runs task(0) to task(parts - 1), and sleeps until all have ended. If any threw, so does this.
  void run(int parts, const std::function<void(int)>& task);

 private:
  struct Job {
    const std::function<void(int)>& task;
    int parts = 0;
    int started = 0;
    int ended = 0;
    std::exception_ptr failure;
    std::condition_variable done;
  };

  void serve(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any has_work_;
  std::vector<Job*> waiting_;          // those with a part not yet started, oldest first
  std::vector<std::jthread> threads_;  // last, so that they end first
};

}  // namespace rengo::cpu
