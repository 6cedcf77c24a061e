#pragma once

#include "protocol/messages.h"
#include "server/run/context.h"

// The life cycle that every kind of job shares.
namespace rengo::server {

// Renews the lease, takes progress and hand-backs, and leases jobs. Leaves retry_seconds and
// run_finished to the caller. Throws a Refusal for a request that is stale or over a limit.
protocol::LeaseReply renew_lease(const Context& context, const protocol::LeaseRequest& request,
                                 bool gives_jobs);

// Takes back the jobs of workers that have been silent for too long.
void expire_leases(const Context& context);

// After downtime, which is no worker's fault.
void restart_leases(const Context& context);

}  // namespace rengo::server
