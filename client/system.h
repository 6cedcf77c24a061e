#pragma once

#include "common/files.h"

// All of the client's code for one operating system.
namespace rengo::client {

// Wakes an event loop from another thread or a signal handler.
class Doorbell {
 public:
  Doorbell();

  void ring() const;
  void clear() const;
  // Readable from ring() until clear().
  int descriptor() const { return reader_.get(); }

 private:
  Descriptor reader_;
  Descriptor writer_;
};

// From this call on, the first SIGINT or SIGTERM rings the result, and the second ends the process.
const Doorbell& catch_stop_signals();

// Affects this thread and those started after it, and never raises the priority.
void lower_priority(int nice);

}  // namespace rengo::client
