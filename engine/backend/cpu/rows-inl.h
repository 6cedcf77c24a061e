// Included once for each instruction set.
#if defined(RENGO_CPU_ROWS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef RENGO_CPU_ROWS_INL_H
#undef RENGO_CPU_ROWS_INL_H
#else
#define RENGO_CPU_ROWS_INL_H
#endif

#include <hwy/highway.h>

#include <limits>

#include "engine/backend/cpu/kernels.h"

HWY_BEFORE_NAMESPACE();
namespace rengo::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::ScalableTag<float>;
using Vector = hn::Vec<Tag>;
constexpr int kLanes = static_cast<int>(hn::MaxLanes(Tag()));

HWY_INLINE Vector load(const float* from) {
  return hn::Load(Tag(), from);
}

HWY_INLINE void store(Vector value, float* to) {
  hn::Store(value, Tag(), to);
}

HWY_INLINE Vector splat(float value) {
  return hn::Set(Tag(), value);
}

// An Epilogue for one vector of channels of one position.
class Finisher {
 public:
  HWY_INLINE Finisher(const Epilogue& epilogue, std::ptrdiff_t position, int channel)
      : bias_(load(epilogue.bias + channel)),
        floor_(splat(epilogue.relu ? 0 : -std::numeric_limits<float>::infinity())),
        residual_(epilogue.residual),
        out_(epilogue.out) {
    if (epilogue.broadcast != nullptr) {
      bias_ = bias_ + load(epilogue.broadcast + position * epilogue.width + channel);
    }
  }

  // `index` counts floats from the start of the output.
  HWY_INLINE void write(Vector value, std::ptrdiff_t index) const {
    value = value + bias_;
    if (residual_ != nullptr) value = value + load(residual_ + index);
    // In this order x86 lets a NaN through, as Arm always does, so that a broken network shows.
    store(hn::Max(floor_, value), out_ + index);
  }

 private:
  Vector bias_;
  Vector floor_;
  const float* residual_;
  float* out_;
};

inline void finish(const float* in, const float* scale, int positions, int rows_each,
                   const Epilogue& epilogue) {
  const std::ptrdiff_t width = epilogue.width;
  for (int position = 0; position < positions; ++position) {
    for (int channel = 0; channel < width; channel += kLanes) {
      const Finisher finisher(epilogue, position, channel);
      const Vector factor = scale != nullptr ? load(scale + channel) : splat(1);
      std::ptrdiff_t index = position * width * rows_each + channel;
      for (int row = 0; row < rows_each; ++row, index += width) {
        finisher.write(load(in + index) * factor, index);
      }
    }
  }
}

inline void reduce(const float* map, int board_size, int width, float* sums, float* maxima) {
  for (int channel = 0; channel < width; channel += kLanes) {
    const float* point = map + channel;
    Vector sum = splat(0);
    Vector maximum = load(point);
    // The lines of the board do not wait for each other, and short sums round less.
    for (int y = 0; y < board_size; ++y) {
      Vector line_sum = splat(0);
      Vector line_maximum = load(point);
      for (int x = 0; x < board_size; ++x, point += width) {
        line_sum = line_sum + load(point);
        line_maximum = hn::Max(line_maximum, load(point));
      }
      sum = sum + line_sum;
      maximum = hn::Max(maximum, line_maximum);
    }
    store(sum, sums + channel);
    store(maximum, maxima + channel);
  }
}

}  // namespace rengo::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
