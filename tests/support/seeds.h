#pragma once

#include <cstdlib>

#include "common/text.h"

namespace rengo::testing {

// How many seeds a simulation tries: `quick`, times $RENGO_TEST_SCALE if that is set.
inline int seed_count(int quick) {
  const char* scale = std::getenv("RENGO_TEST_SCALE");
  return scale == nullptr ? quick : quick * static_cast<int>(parse_integer(scale).value());
}

}  // namespace rengo::testing
