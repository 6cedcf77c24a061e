#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "common/half.h"

namespace rengo::protocol {

// Rows of training data for one board size, as a safetensors file.
struct Shard {
  struct Target {
    int width = 0;
    std::vector<Half> values;    // [row][width], laid out as the head of its name
    std::vector<float> weights;  // [row]; 0 where a row has no such target

    bool operator==(const Target&) const = default;
  };

  int plane_bytes() const { return (board_size * board_size + 7) / 8; }

  int board_size = 0;
  int rows = 0;
  int plane_count = 0;
  int global_count = 0;
  std::vector<std::uint8_t>
      planes;                  // [row][plane][plane_bytes]; point p is bit p % 8 of byte p / 8
  std::vector<float> globals;  // [row][global]
  std::map<std::string, Target> targets;

  bool operator==(const Shard&) const = default;
};

std::string serialize_shard(const Shard& shard);
// Throws an Error that says what is wrong with "it".
Shard parse_shard(std::string_view bytes);

}  // namespace rengo::protocol
