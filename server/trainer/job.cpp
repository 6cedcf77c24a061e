#include "server/trainer/job.h"

#include <cmath>
#include <future>
#include <numeric>

#include "common/clock.h"
#include "common/error.h"
#include "engine/network/network_file.h"
#include "server/trainer/checks.h"

namespace rengo::trainer {
namespace {

using protocol::FileInfo;
using protocol::Shard;
using protocol::TrainTask;

// Runs `read`, whose errors speak of "it", and names the subject in them.
template <typename Read>
auto about(const std::string& subject, Read read) {
  try {
    return read();
  } catch (const Error& error) {
    throw Error("{} cannot be used: {}", subject, error.what());
  }
}

// The task's shards and then its holdout shards, each fetched and decoded while the one before it
// is in use.
class ShardStream {
 public:
  ShardStream(const TrainTask& task, const Recipe& recipe, const Fetch& fetch,
              const std::stop_token& stop)
      : files_(task.shards), recipe_(recipe), fetch_(fetch), link_(stop, Cancel{cancel_}) {
    files_.insert(files_.end(), task.holdout_shards.begin(), task.holdout_shards.end());
    start_next();
  }
  ShardStream(const ShardStream&) = delete;
  ShardStream& operator=(const ShardStream&) = delete;
  // The future waits for its thread.
  ~ShardStream() { cancel_.request_stop(); }

  Shard next() {
    Shard shard = coming_.get();
    start_next();
    return shard;
  }

 private:
  struct Cancel {
    void operator()() { source.request_stop(); }
    std::stop_source source;
  };

  void start_next() {
    if (started_ == files_.size()) return;
    coming_ = std::async(std::launch::async, [this, file = files_[started_++]] {
      const std::string bytes = fetch_(file, cancel_.get_token());
      return about("shard " + file.sha256.brief(), [&] {
        Shard shard = protocol::parse_shard(bytes);
        check_shard(shard, recipe_);
        return shard;
      });
    });
  }

  std::vector<FileInfo> files_;
  std::size_t started_ = 0;
  const Recipe& recipe_;
  const Fetch& fetch_;
  std::stop_source cancel_;
  std::stop_callback<Cancel> link_;
  std::future<Shard> coming_;
};

class LossMeans {
 public:
  explicit LossMeans(const std::vector<protocol::Loss>& losses)
      : losses_(losses), sums_(losses.size()), row_weights_(losses.size()) {}

  // `sums` are over the shard's first `rows`.
  void add(const LossSums& sums, const Shard& shard, int rows) {
    for (std::size_t i = 0; i < losses_.size(); ++i) {
      if (!std::isfinite(sums[i])) {
        throw Error("the {} loss is not finite; try a lower learning rate", losses_[i].head);
      }
      const auto first = shard.targets.at(losses_[i].head).weights.begin();
      sums_[i] += sums[i];
      row_weights_[i] += std::accumulate(first, first + rows, 0.0);
    }
  }

  protocol::LossValues values() const {
    protocol::LossValues means;
    for (std::size_t i = 0; i < losses_.size(); ++i) {
      const double mean = row_weights_[i] > 0 ? sums_[i] / row_weights_[i] : 0;
      means[losses_[i].head] = mean;
      means[std::string(kTotalLoss)] += losses_[i].weight * mean;
    }
    return means;
  }

 private:
  const std::vector<protocol::Loss>& losses_;
  std::vector<double> sums_;
  std::vector<double> row_weights_;
};

Recipe recipe_of(const TrainTask& task) {
  return about("the job", [&] {
    Recipe recipe{task.graph.to_graph(), task.losses, task.optimizer, task.batch_size};
    check_recipe(recipe);
    if (task.shards.empty() || task.steps < 1) throw Error("it has no shard or no step");
    return recipe;
  });
}

State first_state(const TrainTask& task, const Graph& graph, const Fetch& fetch,
                  const std::stop_token& stop) {
  const FileInfo file = task.state.value_or(task.network);
  const std::string bytes = fetch(file, stop);
  if (task.state) {
    return about("state " + file.sha256.brief(), [&] { return parse_state(bytes, graph); });
  }
  return about("network " + file.sha256.brief(), [&] {
    const Network network = parse_network(bytes);
    if (network.graph != graph) throw Error("its graph is not the job's");
    return State::starting_from(network);
  });
}

void export_files(State state, const Graph& graph, TrainedFiles& files) {
  try {
    files.state = serialize_state(state, graph);
    const Network network{graph, std::move(state.average)};
    validate(network);
    files.network = serialize_network(network);
  } catch (const Error& error) {
    throw Error("the trained network is unsound: {}; try a lower learning rate", error.what());
  }
  files.result.network = sha256(files.network);
  files.result.state = sha256(files.state);
}

}  // namespace

TrainedFiles run_job(TrainingDevice& device, const TrainTask& task, const Fetch& fetch,
                     std::atomic<int>& steps_done, const std::stop_token& stop) {
  const Recipe recipe = recipe_of(task);
  const auto learner = device.load(recipe, first_state(task, recipe.graph, fetch, stop));
  ShardStream shards(task, recipe, fetch, stop);
  const auto heed_stop = [&] {
    if (stop.stop_requested()) throw Stopped();
  };
  const auto count_step = [&] {
    ++steps_done;
    heed_stop();
  };

  TrainedFiles files{.result = {.device = device.name()}};
  protocol::TrainResult& result = files.result;
  LossMeans training(recipe.losses);
  for (std::size_t i = 0; i < task.shards.size(); ++i) {
    const Shard shard = shards.next();
    const int rows = shard.rows - shard.rows % recipe.batch_size;
    const auto start = std::chrono::steady_clock::now();
    training.add(learner->train(shard, count_step), shard, rows);
    result.seconds += Seconds(std::chrono::steady_clock::now() - start).count();
    result.samples += rows;
  }
  if (const std::int64_t steps = result.samples / recipe.batch_size; steps != task.steps) {
    throw Error("the job has {} steps, but its shards hold {} batches", task.steps, steps);
  }
  result.losses = training.values();

  LossMeans holdout(recipe.losses);
  for (std::size_t i = 0; i < task.holdout_shards.size(); ++i) {
    const Shard shard = shards.next();
    holdout.add(learner->measure(shard, heed_stop), shard, shard.rows);
  }
  if (!task.holdout_shards.empty()) result.holdout_losses = holdout.values();

  export_files(learner->state(), recipe.graph, files);
  return files;
}

}  // namespace rengo::trainer
