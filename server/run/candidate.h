#pragma once

#include <string_view>

#include "server/store/tables.h"

namespace rengo::server {

// Throws an Error that says what is wrong with "it", unless the network loads, has the run's graph,
// has finite weights within half precision, and gives finite results.
void check_candidate(std::string_view bytes, const RunRow& run);

}  // namespace rengo::server
