#pragma once

#include <vector>

#include "engine/backend/opencl/runtime.h"
#include "engine/network/plan.h"

namespace rengo::opencl {

inline bool is_winograd(const Step& step) {
  return step.kind == Step::Kind::conv && step.kernel == 3;
}

// A step's share of a Model.
struct LoadedStep {
  Buffer weights;  // null for a 3x3 convolution, whose weights depend on the tile
  Buffer bias;
  Buffer pre;

  // The rest is for 3x3 convolutions. One whose output feeds the next transforms it on the way.
  int feeds = kNoValue;   // that next step
  bool is_fed = false;    // by the one before
  bool keeps_map = true;  // the output has other readers too
  TileShape shape;
  KernelRef product;
};

// The part of a Model that depends on the Winograd tile.
struct WinogradModel {
  WinogradModel(Runtime& runtime, const Plan& plan, int tile_side);

  int tile;
  KernelRef transform;
  std::vector<Buffer> weights;  // by step
};

// A plan with its weights and kernels on the device. It does not change, so lanes share it.
struct Model {
  Model(Runtime& runtime, Plan fused);

  Plan plan;
  std::vector<int> buffer_of;  // by value
  std::vector<LoadedStep> steps;
  KernelRef unpack;
  KernelRef affine;
  KernelRef pool;
  KernelRef rearrange;
  KernelRef convolve;
  KernelRef smallest_product;
};

}  // namespace rengo::opencl
