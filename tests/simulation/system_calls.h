#pragma once

#include <cstdint>

namespace rengo::simulation {

// While it lives, the product's random ids follow from the seed.
class SeededIds {
 public:
  explicit SeededIds(std::uint64_t seed);
  SeededIds(const SeededIds&) = delete;
  SeededIds& operator=(const SeededIds&) = delete;
  ~SeededIds();
};

}  // namespace rengo::simulation
