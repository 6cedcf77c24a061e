#pragma once

#include <vector>

#include "engine/network/plan.h"

// A step's weights in the layouts that the kernels read. `out` is rounded up to 4 with zeros.
namespace rengo::opencl {

// The side of the Winograd output tile, 3 or 4, that needs the fewest products on this board.
int winograd_tile(int board_size);

// Of a 3x3 convolution: [element of the transformed tile][in][out].
std::vector<float> winograd_weights(const Step& step, int tile);
// Of any other convolution, or a dense layer: [in][ky][kx][out].
std::vector<float> direct_weights(const Step& step);
// [in][scale, bias]; empty without a pre-activation.
std::vector<float> pre_activation_pairs(const Step& step);

}  // namespace rengo::opencl
