#pragma once

#include <cstddef>
#include <vector>

namespace rengo::opencl {

constexpr int ceil_div(int count, int unit) {
  return (count + unit - 1) / unit;
}

constexpr int round_up(int count, int unit) {
  return ceil_div(count, unit) * unit;
}

struct DeviceLimits {
  bool is_gpu = false;
  int compute_units = 1;
  int group_items = 0;
  std::size_t local_bytes = 0;
  std::size_t global_bytes = 0;
  std::size_t buffer_bytes = 0;  // of one allocation
};

// How a matrix product is cut up (opencl_kernels/tile.cl). Rows are output channels.
struct TileShape {
  int rows = 0;
  int columns = 0;
  int depth = 0;
  int item_rows = 0;     // a multiple of 4
  int item_columns = 0;  // a multiple of 4

  int items() const { return (rows / item_rows) * (columns / item_columns); }
  std::size_t local_bytes() const { return sizeof(float) * depth * (rows + columns); }
};

// Everything that changes the speed on a device, and no bit of a result.
struct Tuning {
  std::vector<TileShape>
      products;                // for Winograd, in order of preference; the last is the smallest
  TileShape convolve;          // for 1x1 and 5x5 convolutions and dense layers
  int group_items = 0;         // for the other kernels
  int batch_size = 0;          // positions a call that keep the device busy
  int max_batch = 0;           // positions; a larger call is split
  std::size_t lane_bytes = 0;  // a call whose buffers would be larger is split too

  // The first shape that spends little on rows past the end of the matrix.
  const TileShape& product_for(int rows) const;
};

// Throws an Error if the device is too small for any.
Tuning default_tuning(const DeviceLimits& limits);

}  // namespace rengo::opencl
