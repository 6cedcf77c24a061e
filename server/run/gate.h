#pragma once

#include "server/run/context.h"
#include "server/run/matches.h"

namespace rengo::server {

NetworkRow set_state(Store& store, int generation, NetworkState state);

// Makes a sound candidate, whose file is stored, the newest network and the one that waits.
NetworkRow add_candidate(const Context& context, const Sha256& hash, std::int64_t size);

// Whether the candidate passes, as soon as the games that remain cannot change that.
std::optional<bool> gate_verdict(const Tally& tally, double threshold);

// Ends a gate that is decided, and gates or promotes the candidate that waits.
void advance_gate(const Context& context);

// Whether the newest network has been promoted or rejected.
bool is_gate_idle(const Context& context);

}  // namespace rengo::server
