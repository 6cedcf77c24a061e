#include "engine/backend/cpu/thread_pool.h"

#include "common/error.h"

namespace rengo::cpu {

ThreadPool::ThreadPool(int threads) {
  threads_.reserve(threads);
  for (int i = 0; i < threads; ++i) {
    threads_.emplace_back([this](const std::stop_token& stop) { serve(stop); });
  }
}

void ThreadPool::run(int parts, const std::function<void(int)>& task) {
  RENGO_CHECK(parts > 0);
  Job job{.task = task, .parts = parts};
  std::unique_lock lock(mutex_);
  waiting_.push_back(&job);
  has_work_.notify_all();
  job.done.wait(lock, [&] { return job.ended == parts; });
  if (job.failure) std::rethrow_exception(job.failure);
}

void ThreadPool::serve(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (has_work_.wait(lock, stop, [&] { return !waiting_.empty(); })) {
    Job& job = *waiting_.front();
    const int part = job.started++;
    if (job.started == job.parts) waiting_.erase(waiting_.begin());
    lock.unlock();
    try {
      job.task(part);
      lock.lock();
    } catch (...) {
      lock.lock();
      job.failure = std::current_exception();
    }
    if (++job.ended == job.parts) job.done.notify_one();
  }
}

}  // namespace rengo::cpu
