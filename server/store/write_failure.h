#pragma once

#include "common/error.h"

namespace rengo::server {

// The run's disk takes no more, most often because it is full. Nothing has changed, and the same
// may work later.
class WriteFailure : public Error {
 public:
  using Error::Error;
};

}  // namespace rengo::server
