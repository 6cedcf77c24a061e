#pragma once

#include <vector>

#include "engine/play/record.h"
#include "server/run/context.h"

// Makes the jobs of games. Each is stored, waiting for a worker.
namespace rengo::server {

// For the best network.
JobRow open_self_play_job(const Context& context);
// Each opening twice, with the colours swapped.
void open_match_jobs(const Context& context, const MatchRow& match, int visits);

// No record of it is taken from now on.
void cancel_job(Store& store, JobRow& job);

}  // namespace rengo::server
