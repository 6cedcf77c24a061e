#include "engine/backend/opencl/layout.h"

#include <algorithm>

#include "common/error.h"
#include "engine/backend/opencl/weights.h"
#include "engine/network/input.h"

namespace rengo::opencl {
namespace {

constexpr int kRowAlignment = 32;  // floats: one memory transaction of a GPU

int square(int x) {
  return x * x;
}

}  // namespace

Layout::Layout(const Model& model, const Tuning& tuning, int size)
    : board_size(size),
      tiles(square(ceil_div(size, winograd_tile(size)))),
      elements(square(winograd_tile(size) + 2)),
      result_floats(model.plan.output_floats(size)),
      max_batch(tuning.max_batch),
      unit_bytes(kFirstValue + 1 + std::ranges::max(model.buffer_of)) {
  const Plan& plan = model.plan;
  const auto hold = [&](int slot, int floats) {
    unit_bytes[slot] = std::max(unit_bytes[slot], sizeof(float) * floats);
  };
  unit_bytes[kInputs] = sizeof(Input);
  hold(kResults, result_floats);
  for (std::size_t value = 0; value < plan.values.size(); ++value) {
    const int buffer = model.buffer_of[value];
    if (buffer != kNoValue) hold(kFirstValue + buffer, plan.values[value].floats(size));
  }
  for (const Step& step : plan.steps) {
    if (!is_winograd(step)) continue;
    hold(kFactors, elements * plan.values[step.input].channels);
    hold(kProducts, elements * plan.values[step.output].channels);
  }

  for (; max_batch > 0; max_batch /= 2) {
    std::size_t total = 0;
    for (int slot = 0; slot < std::ssize(unit_bytes); ++slot) total += bytes(slot, max_batch);
    if (total <= tuning.lane_bytes) return;
  }
  throw Error(
      "one {0}x{0} position of this network needs more than the {1} bytes that a batch may take "
      "on this OpenCL device; use a device with more memory, or --backend cpu",
      size, tuning.lane_bytes);
}

int Layout::stride(int batch) const {
  return round_up(batch * tiles, kRowAlignment);
}

std::size_t Layout::bytes(int slot, int batch) const {
  return unit_bytes[slot] * (slot == kFactors || slot == kProducts ? stride(batch) : batch);
}

void Layout::reserve(Lane& lane, int batch) const {
  for (int slot = 0; slot < std::ssize(unit_bytes); ++slot) lane.reserve(slot, bytes(slot, batch));
  lane.reserve_transfers(std::max(bytes(kInputs, batch), bytes(kResults, batch)));
}

}  // namespace rengo::opencl
