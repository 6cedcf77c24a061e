#include "engine/backend/opencl/model.h"

#include <algorithm>

#include "engine/backend/opencl/weights.h"

namespace rengo::opencl {
namespace {

int count_readers(const Plan& plan, int value) {
  int readers = static_cast<int>(std::count(plan.outputs.begin(), plan.outputs.end(), value));
  for (const Step& step : plan.steps) {
    for (const int operand : {step.input, step.broadcast, step.residual}) {
      readers += operand == value ? 1 : 0;
    }
  }
  return readers;
}

// A lane holds one transformed input, which steps of other kinds leave alone.
void link_convolutions(const Plan& plan, std::vector<LoadedStep>& steps) {
  int previous = kNoValue;
  for (int i = 0; i < std::ssize(steps); ++i) {
    if (!is_winograd(plan.steps[i])) continue;
    if (previous != kNoValue && plan.steps[previous].output == plan.steps[i].input) {
      steps[previous].feeds = i;
      steps[previous].keeps_map = count_readers(plan, plan.steps[i].input) > 1;
      steps[i].is_fed = true;
    }
    previous = i;
  }
}

LoadedStep load_step(Runtime& runtime, const Step& step) {
  LoadedStep loaded{.bias = runtime.upload(step.bias),
                    .pre = runtime.upload(pre_activation_pairs(step))};
  if (is_winograd(step)) {
    loaded.shape = runtime.tuning().product_for(static_cast<int>(step.bias.size()));
    loaded.product = runtime.programs().product(loaded.shape);
  } else if (step.kind == Step::Kind::conv || step.kind == Step::Kind::dense) {
    loaded.weights = runtime.upload(direct_weights(step));
  } else {
    loaded.weights = runtime.upload(step.weights);
  }
  return loaded;
}

}  // namespace

WinogradModel::WinogradModel(Runtime& runtime, const Plan& plan, int tile_side)
    : tile(tile_side), transform(runtime.programs().winograd(tile, runtime.tuning().group_items)) {
  for (const Step& step : plan.steps) {
    weights.push_back(is_winograd(step) ? runtime.upload(winograd_weights(step, tile)) : Buffer());
  }
}

Model::Model(Runtime& runtime, Plan fused)
    : plan(std::move(fused)), buffer_of(assign_buffers(plan)) {
  Programs& programs = runtime.programs();
  const Tuning& tuning = runtime.tuning();
  unpack = programs.layers("unpack", tuning.group_items);
  affine = programs.layers("affine", tuning.group_items);
  pool = programs.layers("pool", tuning.group_items);
  rearrange = programs.layers("rearrange", tuning.group_items);
  convolve = programs.convolve(tuning.convolve);
  smallest_product = programs.product(tuning.products.back());
  for (const Step& step : plan.steps) steps.push_back(load_step(runtime, step));
  link_convolutions(plan, steps);
}

}  // namespace rengo::opencl
