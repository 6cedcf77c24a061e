#pragma once

#include "server/run/context.h"

namespace rengo::server {

// Without a gate, every so many generations the best network plays the last one that was rated,
// and now and then a much older one too.
// Ends such matches and requested ones when all their games are in, and opens the next that is due.
void advance_ratings(const Context& context);

// The gate first.
void advance_matches(const Context& context);

}  // namespace rengo::server
