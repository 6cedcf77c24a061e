#pragma once

#include <functional>
#include <memory>
#include <stop_token>

#include "common/clock.h"
#include "protocol/transport.h"
#include "server/trainer/learner.h"

namespace rengo::trainer {

struct WorkerOptions {
  // The bounds of the wait between tries while the server does not answer.
  Duration first_retry = std::chrono::milliseconds{200};
  Duration longest_retry = std::chrono::seconds{10};
};

using Connect = std::function<std::unique_ptr<protocol::Transport>()>;

// Takes train jobs until the run is finished or `stop` is requested, when it hands its job back.
// Throws an Error if the server refuses this trainer for good.
void run_worker(TrainingDevice& device, const Connect& connect, const std::stop_token& stop,
                const WorkerOptions& options = {});

}  // namespace rengo::trainer
