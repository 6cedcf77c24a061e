#pragma once

#include <string>

#include "server/run/context.h"

namespace rengo::server {

// Keeps a warning until it is set to an empty text. A new one goes to the log too.
void set_alarm(Store& store, const std::string& kind, const std::string& text);
bool has_alarm(Store& store, const std::string& kind);

// Warns of a long time without a game, a candidate or a promotion. Time before `since` is excused.
void watch_for_standstill(const Context& context, WallTime since, WallTime promoted);

}  // namespace rengo::server
