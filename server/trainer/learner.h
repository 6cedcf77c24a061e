#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "engine/network/graph.h"
#include "protocol/shard.h"
#include "protocol/training.h"
#include "server/trainer/state.h"

namespace rengo::trainer {

// What stays the same through a job.
struct Recipe {
  Graph graph;
  std::vector<protocol::Loss> losses;
  protocol::Optimizer optimizer;
  int batch_size = 0;
};

// For each of the recipe's losses, the sum over rows of row weight * row loss.
using LossSums = std::vector<double>;

// One network in training. The recipe and every shard have passed checks.h. `after_batch` may throw
// to break off.
class Learner {
 public:
  virtual ~Learner() = default;

  // Takes a step for each whole batch of the shard.
  virtual LossSums train(const protocol::Shard& shard,
                         const std::function<void()>& after_batch) = 0;

  // These two run the averaged weights as the engine would, on every row.
  virtual LossSums measure(const protocol::Shard& shard,
                           const std::function<void()>& after_batch) = 0;
  // Row after row, each with all the heads in the order of their names.
  virtual std::vector<float> predict(const protocol::Shard& shard) = 0;

  virtual State state() const = 0;
};

// Something that trains networks. It and its learners stay on the thread that opened it.
class TrainingDevice {
 public:
  virtual ~TrainingDevice() = default;

  virtual std::string name() const = 0;  // for people
  virtual std::unique_ptr<Learner> load(const Recipe& recipe, const State& state) = 0;
};

}  // namespace rengo::trainer
