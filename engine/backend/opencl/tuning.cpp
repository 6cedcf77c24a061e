#include "engine/backend/opencl/tuning.h"

#include <algorithm>
#include <array>
#include <bit>

#include "common/error.h"
#include "common/files.h"

namespace rengo::opencl {
namespace {

// Chosen on an H100, where larger tiles were no faster. Groups of 64 items fit nearly any device.
constexpr TileShape kSmallest{32, 32, 16, 4, 4};
constexpr std::array kProducts{TileShape{64, 64, 16, 8, 8}, TileShape{32, 64, 16, 8, 4}, kSmallest};
constexpr TileShape kConvolve{32, 64, 32, 4, 4};
constexpr int kGroupItems = 128;

// The Winograd transforms keep up to 4 x 4 points for each item in local memory.
constexpr std::size_t kLocalBytesPerItem = 16 * sizeof(float);

constexpr int kMaxBatch = 1024;  // positions
// Also keeps every index in the kernels within 32 bits.
constexpr std::size_t kMaxLaneBytes = 1024 * kMiB;

}  // namespace

const TileShape& Tuning::product_for(int rows) const {
  return *std::find_if(products.begin(), products.end() - 1, [&](const TileShape& shape) {
    return round_up(rows, shape.rows) <= rows + rows / 8;
  });
}

Tuning default_tuning(const DeviceLimits& limits) {
  const auto fits = [&](const TileShape& shape) {
    return shape.items() <= limits.group_items && shape.local_bytes() <= limits.local_bytes;
  };
  if (!fits(kSmallest)) {
    throw Error(
        "this OpenCL device allows {} work-items and {} bytes of local memory in a group, and "
        "Rengo needs {} and {}; use another device or --backend cpu",
        limits.group_items, limits.local_bytes, kSmallest.items(), kSmallest.local_bytes());
  }

  Tuning tuning;
  std::copy_if(kProducts.begin(), kProducts.end(), std::back_inserter(tuning.products), fits);
  tuning.convolve = fits(kConvolve) ? kConvolve : kSmallest;
  const int group_items = std::min(
      {kGroupItems, limits.group_items, static_cast<int>(limits.local_bytes / kLocalBytesPerItem)});
  tuning.group_items = static_cast<int>(std::bit_floor<unsigned>(group_items));
  tuning.batch_size =
      limits.is_gpu ? std::clamp<int>(std::bit_floor<unsigned>(2 * limits.compute_units), 32, 256)
                    : 32;
  tuning.max_batch = kMaxBatch;
  // With every lane in use, half of the memory is left for weights and the desktop.
  tuning.lane_bytes = std::min({kMaxLaneBytes, limits.buffer_bytes, limits.global_bytes / 8});
  return tuning;
}

}  // namespace rengo::opencl
