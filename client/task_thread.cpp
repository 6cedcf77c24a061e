#include "client/task_thread.h"

#include "client/system.h"

namespace rengo::client {

TaskThread::TaskThread(const char* name)
    : thread_([this, name](const std::stop_token& ending) {
        name_this_thread(name);
        run(ending);
      }) {}

void TaskThread::add(Task task) {
  const std::lock_guard lock(mutex_);
  tasks_.push_back(std::move(task));
  changed_.notify_all();
}

void TaskThread::cancel() {
  const std::lock_guard lock(mutex_);
  tasks_.clear();
  current_.request_stop();
}

void TaskThread::drain() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return tasks_.empty() && !busy_; });
}

void TaskThread::run(const std::stop_token& ending) {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, ending, [&] { return !tasks_.empty(); })) {
    const Task task = std::move(tasks_.front());
    tasks_.pop_front();
    current_ = {};
    busy_ = true;
    const std::stop_token cancelled = current_.get_token();
    lock.unlock();
    task(cancelled);
    lock.lock();
    busy_ = false;
    changed_.notify_all();
  }
}

}  // namespace rengo::client
