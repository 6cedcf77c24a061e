#pragma once

#include <cstdint>
#include <vector>

#include "server/trainer/state.h"

namespace rengo::trainer {

// Every weight's place in one flat buffer, so that the optimizer and the average take a few long
// operations. Decayed weights come first and statistics last; gaps hold zeros.
struct Layout {
  struct Slot {
    WeightSpec spec;
    std::int64_t offset = 0;  // floats
  };

  explicit Layout(const Graph& graph);

  // A convolution lies as [out][ky][kx][in]. Statistics are left out of the shorter, trained size.
  std::vector<float> pack(const Weights& weights, std::int64_t floats) const;
  Weights unpack(const std::vector<float>& flat) const;

  std::vector<Slot> slots;
  std::int64_t decayed_floats = 0;
  std::int64_t trained_floats = 0;  // the decayed included
  std::int64_t all_floats = 0;
};

}  // namespace rengo::trainer
