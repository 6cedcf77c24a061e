#pragma once

#include <string_view>

#include "common/clock.h"

// The log's way to standard error. Thread-safe.
namespace rengo {

void write_stderr(std::string_view text);
// The same, unless earlier text is still waiting: for a status line, which the next one replaces.
void write_stderr_if_idle(std::string_view text);

// From now on a thread of its own writes, so that a terminal or a pipe that is not being read holds
// up no other. Up to a MiB waits for it, and what comes beyond that is dropped.
void write_stderr_in_background();
// Call it before the process ends. It waits for up to `limit`.
void flush_stderr(Duration limit);

}  // namespace rengo
