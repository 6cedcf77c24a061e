#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <stop_token>
#include <string>

#include "protocol/training.h"
#include "server/trainer/learner.h"

namespace rengo::trainer {

// Thrown out of work whose stop was requested.
class Stopped : public std::exception {};

// Gives a file's verified bytes, or throws. Calls come from several threads, but one at a time.
using Fetch = std::function<std::string(const protocol::FileInfo&, std::stop_token)>;

struct TrainedFiles {
  std::string network;
  std::string state;
  protocol::TrainResult result;
};

// Does a train job, holding at most two shards at a time. Throws Stopped soon after `stop` is
// requested, and an Error if the task cannot be done or its outcome is not finite.
TrainedFiles run_job(TrainingDevice& device, const protocol::TrainTask& task, const Fetch& fetch,
                     std::atomic<int>& steps_done, const std::stop_token& stop);

}  // namespace rengo::trainer
