#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <utility>
#include <vector>

namespace rengo {

// The SplitMix64 finaliser: a bijection in which every input bit reaches every output bit.
constexpr std::uint64_t scramble(std::uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

// An independent seed for each `label`.
constexpr std::uint64_t derive_seed(std::uint64_t seed, std::uint64_t label) {
  return scramble(scramble(seed) + 0x9e3779b97f4a7c15 * (label + 1));
}

// A seeded generator with its own distributions: those of <random> differ between standard
// libraries, and a game must come out the same on every machine. Not for secrets.
class Random {
 public:
  explicit constexpr Random(std::uint64_t seed) : state_(scramble(seed)) {}

  constexpr std::uint64_t next() { return scramble(state_ += 0x9e3779b97f4a7c15); }
  // In [0, count).
  template <typename Integer>
  Integer below(Integer count) {
    return static_cast<Integer>(next() % static_cast<std::uint64_t>(count));
  }
  // In (0, 1), so that its logarithm is finite.
  double uniform() { return (static_cast<double>(next() >> 12) + 0.5) * 0x1p-52; }
  double exponential() { return -std::log(uniform()); }
  double gumbel() { return -std::log(exponential()); }
  double normal() {
    const double radius = std::sqrt(2 * exponential());
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

  template <typename T>
  void shuffle(std::vector<T>& items) {
    for (std::size_t i = items.size(); i > 1; --i) std::swap(items[i - 1], items[below(i)]);
  }

 private:
  std::uint64_t state_;
};

}  // namespace rengo
