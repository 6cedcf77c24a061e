#pragma once

#include <bit>
#include <cstdint>

namespace rengo {

// An IEEE 754 half-precision number, for storage.
struct Half {
  static constexpr float kMax = 65504;

  // Rounds to the nearest; magnitudes past kMax become kMax.
  static Half from(float value) {
    const auto sign = std::bit_cast<std::uint32_t>(value) >> 16 & 0x8000;
    const float size = sign != 0 ? -value : value;
    if (!(size < kMax)) return {static_cast<std::uint16_t>(sign | 0x7bff)};
    // Below 2^-14 the steps are an even 2^-24; above, the float's own bits are cut short.
    const std::uint32_t magnitude =
        size < 0x1p-14F ? std::bit_cast<std::uint32_t>(size + 0.5F) & 0x7ff
                        : (std::bit_cast<std::uint32_t>(size) - kRebias + 0x1000) >> 13;
    return {static_cast<std::uint16_t>(sign | magnitude)};
  }

  float value() const {
    const std::uint32_t magnitude = bits & 0x7fff;
    const float size = magnitude < 0x400 ? static_cast<float>(magnitude) * 0x1p-24F
                                         : std::bit_cast<float>((magnitude << 13) + kRebias);
    return (bits & 0x8000) != 0 ? -size : size;
  }

  bool is_finite() const { return (bits & 0x7c00) != 0x7c00; }
  bool operator==(const Half&) const = default;

  static constexpr std::uint32_t kRebias = (127 - 15) << 23;  // between the two exponents

  std::uint16_t bits = 0;
};

}  // namespace rengo
