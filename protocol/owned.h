#pragma once

#include <memory>

namespace rengo::protocol {

template <typename T, auto Free>
struct Deleter {
  void operator()(T* pointer) const { Free(pointer); }
};

// Owns an object of a C library.
template <typename T, auto Free>
using Owned = std::unique_ptr<T, Deleter<T, Free>>;

}  // namespace rengo::protocol
