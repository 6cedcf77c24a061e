#include "server/trainer/layout.h"

namespace rengo::trainer {
namespace {

// cuDNN's fast kernels want their weights aligned.
constexpr std::int64_t kAlignmentFloats = 32;

// Where the value at `index` of a network file's weight lies in the flat buffer.
std::int64_t flat_index(const Layout::Slot& slot, std::int64_t index) {
  const auto& shape = slot.spec.shape;
  if (shape.size() != 4) return slot.offset + index;
  const std::int64_t inputs = shape[1];
  const std::int64_t taps = shape[2] * shape[3];
  const std::int64_t out = index / (inputs * taps);
  return slot.offset + (out * taps + index % taps) * inputs + index / taps % inputs;
}

}  // namespace

Layout::Layout(const Graph& graph) {
  const auto place = [&](WeightRole role) {
    for (const WeightSpec& spec : weight_specs(graph)) {
      if (role_of(spec) != role) continue;
      slots.push_back({spec, all_floats});
      all_floats += (spec.count() + kAlignmentFloats - 1) / kAlignmentFloats * kAlignmentFloats;
    }
    return all_floats;
  };
  decayed_floats = place(WeightRole::decayed);
  trained_floats = place(WeightRole::plain);
  place(WeightRole::statistic);
}

std::vector<float> Layout::pack(const Weights& weights, std::int64_t floats) const {
  std::vector<float> flat(floats);
  for (const Slot& slot : slots) {
    if (slot.offset >= floats) break;
    const std::vector<float>& values = weights.at(slot.spec.name);
    for (std::int64_t i = 0; i < std::ssize(values); ++i) flat[flat_index(slot, i)] = values[i];
  }
  return flat;
}

Weights Layout::unpack(const std::vector<float>& flat) const {
  Weights weights;
  for (const Slot& slot : slots) {
    if (slot.offset >= std::ssize(flat)) break;
    std::vector<float>& values = weights[slot.spec.name];
    values.resize(slot.spec.count());
    for (std::int64_t i = 0; i < std::ssize(values); ++i) values[i] = flat[flat_index(slot, i)];
  }
  return weights;
}

}  // namespace rengo::trainer
