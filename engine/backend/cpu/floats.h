#pragma once

#include <cstddef>
#include <new>
#include <vector>

namespace rengo::cpu {

constexpr int kCacheLineFloats = 16;

template <typename T>
struct CacheLineAllocator {
  using value_type = T;
  static constexpr std::align_val_t kAlignment{kCacheLineFloats * sizeof(float)};

  T* allocate(std::size_t count) {
    return static_cast<T*>(::operator new(count * sizeof(T), kAlignment));
  }
  void deallocate(T* data, std::size_t /*count*/) { ::operator delete(data, kAlignment); }
  bool operator==(const CacheLineAllocator&) const = default;
};

// Aligned for the widest vectors.
using Floats = std::vector<float, CacheLineAllocator<float>>;

constexpr int divide_up(int value, int divisor) {
  return (value + divisor - 1) / divisor;
}

constexpr int round_up(int value, int multiple) {
  return divide_up(value, multiple) * multiple;
}

}  // namespace rengo::cpu
