#pragma once

#include <gmock/gmock.h>

#include <string>

#include "common/error.h"

namespace rengo::testing {

// The text of the error that `action` throws.
template <typename Thrown = Error, typename Action>
std::string error_of(Action action) {
  try {
    action();
  } catch (const Thrown& error) {
    return error.what();
  }
  return "(nothing was thrown)";
}

}  // namespace rengo::testing

// Expects `statement` to throw a rengo::Error whose text holds `part`.
#define EXPECT_ERROR(statement, part) \
  EXPECT_THAT(::rengo::testing::error_of([&] { statement; }), ::testing::HasSubstr(part))
