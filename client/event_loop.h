#pragma once

#include <functional>
#include <memory>

#include "common/clock.h"

namespace rengo::client {

// Qt's event loop. A process has one, on its main thread, where every callback runs.
class EventLoop {
 public:
  EventLoop();
  ~EventLoop();

  // Thread-safe. Tasks run in the order in which they were posted.
  void post(std::function<void()> task);
  void every(Duration interval, std::function<void()> task);

  // Until quit(). Passes on whatever a callback throws.
  void run();
  void quit();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace rengo::client
