#pragma once

#include "server/run/context.h"

// The steps of the life cycle that every kind of job shares. Each saves the job.
namespace rengo::server {

// Under a new epoch.
void lease_job(const Context& context, JobRow& job, const WorkerId& worker);
void note_progress(const Context& context, JobRow& job, int progress);
// At its holder's wish, which is never a strike.
void release_job(const Context& context, JobRow& job);
// From a worker that went silent, or that holds the job without working on it.
void take_back_job(const Context& context, JobRow& job, const WorkerRow& holder);
// Takes it back if its holder has had it for too long without progress, and says whether it did.
bool take_back_if_stalled(const Context& context, JobRow& job, const WorkerRow& holder);

// A game with this many strikes is a suspect: one more retires it. A worker gets one suspect at a
// time, so that a game that kills its clients does not take along those that were leased with it.
int strikes_of_a_suspect(const RunSettings& settings);

}  // namespace rengo::server
