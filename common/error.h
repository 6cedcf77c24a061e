#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace rengo {

// The world's fault: a bad file, peer or disk. The text names the cause and the remedy.
class Error : public std::runtime_error {
 public:
  template <typename... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

// Wrong flags or settings: exit status 2.
class UsageError : public Error {
 public:
  using Error::Error;
};

[[noreturn]] void broken_invariant(const char* condition, const char* file, int line);

}  // namespace rengo

// Our own mistakes abort, in every kind of build.
#define RENGO_CHECK(condition) \
  ((condition) ? static_cast<void>(0) : ::rengo::broken_invariant(#condition, __FILE__, __LINE__))
