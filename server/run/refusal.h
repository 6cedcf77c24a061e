#pragma once

#include <string_view>

#include "common/error.h"

namespace rengo::server {

// The request is at fault, and has changed nothing. The code is one of the protocol's constants.
class Refusal : public Error {
 public:
  template <typename... Args>
  Refusal(std::string_view code, fmt::format_string<Args...> format, Args&&... args)
      : Error(format, std::forward<Args>(args)...), code_(code) {}

  std::string_view code() const { return code_; }

 private:
  std::string_view code_;
};

}  // namespace rengo::server
