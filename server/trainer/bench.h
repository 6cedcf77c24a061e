#pragma once

#include <cstdint>

#include "server/trainer/learner.h"

namespace rengo::trainer {

// A loss of the usual kind for each of the graph's heads, and the default optimizer.
Recipe synthetic_recipe(Graph graph, int batch_size);
// Random inputs, and random targets that suit the recipe's losses.
protocol::Shard synthetic_shard(const Recipe& recipe, int board_size, int rows, std::uint64_t seed);

struct BenchOptions {
  int blocks = 4;
  int channels = 32;
  int board_size = 9;
  int batch_size = 256;
  double seconds = 10;
};

// Of whole training steps on Rengo's own network, after a warm-up.
double samples_per_second(TrainingDevice& device, const BenchOptions& options);

}  // namespace rengo::trainer
