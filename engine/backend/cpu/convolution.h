#pragma once

#include "engine/backend/cpu/packing.h"

namespace rengo::cpu {

// The maps of some positions, laid out as kernels.h says.
struct Maps {
  const float* data;
  int width;
  int board_size;
  int positions;
};

// Makes `scratch` at least this long. It never shrinks, so it soon stops allocating.
inline float* grow(Floats& scratch, std::size_t floats) {
  if (scratch.size() < floats) scratch.resize(floats);
  return scratch.data();
}

// 3x3, with weights from pack_winograd() for best_tile(). `zeros` is only ever grown.
void convolve_winograd(const Kernels& kernels, const Maps& in, const PackedMatrices& weights,
                       const Epilogue& epilogue, Floats& scratch, Floats& zeros);

// Any kernel, with weights from pack_direct(). A dense layer is a 1x1 kernel on a 1x1 board.
void convolve_direct(const Kernels& kernels, const Maps& in, int kernel,
                     const PackedMatrices& weights, const Epilogue& epilogue, Floats& scratch);

}  // namespace rengo::cpu
