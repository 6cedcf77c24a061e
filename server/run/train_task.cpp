#include "server/run/train_task.h"

#include <algorithm>

#include "common/log.h"
#include "engine/network/enlarge.h"
#include "engine/network/network_file.h"
#include "server/run/calibration.h"
#include "server/run/job_shards.h"
#include "server/run/lineage.h"
#include "server/run/schedule.h"

namespace rengo::server {
namespace {

using protocol::FileInfo;

constexpr int kCalibrationRows = 512;

struct Stopped {};

// All that a job takes from one view of the database, but for its games' records.
struct Plan {
  PreparedTraining job;
  Window window;
  NetworkRow head;
  std::optional<TrainingRow> last;  // of the same network
};

std::optional<Plan> plan_job(Store& store, const RunSettings& settings,
                             const RunDirectory& directory, bool is_growth) {
  const Store::Transaction view(store);
  const RunRow run = store.run().value();
  const NetworkRow head = store.network(run.head);
  // The larger network gets the very games that the head had, so that their losses compare.
  const auto lead = is_growth ? training_to_follow(store, settings, run) : std::nullopt;
  if (is_growth && !lead) return std::nullopt;
  const TrainingRow row{.job = JobId::random(),
                        .generation = run.generation + 1,
                        .games = lead ? lead->games : run.games,
                        .targets = lead ? lead->targets : run.targets,
                        .last_game = lead ? lead->last_game : store.last_game_serial(),
                        .blocks = lead ? settings.grow.blocks : head.blocks,
                        .channels = lead ? settings.grow.channels : head.channels,
                        .is_growth = lead.has_value(),
                        .promotions = lead ? lead->promotions : run.promotions};
  Plan plan{
      {.row = row, .run = run},
      choose_window(
          store, window_rows(settings.window, row.targets - (run.targets - run.targets_in_use())),
          directory, {settings.window.max_age, row.last_game, row.promotions}),
      head,
      lead ? last_growth(store, settings, run) : store.last_good_training()};
  // An old network's games can arrive outside the window, and then earn no samples.
  plan.job.new_rows = plan.window.rows_after(plan.last ? plan.last->last_game : 0);
  plan.job.oldest_network = plan.window.oldest_network;
  plan.job.row.first_unaudited = plan.window.first_unaudited;
  plan.job.row.first_game = plan.window.first_game;
  if (plan.job.new_rows == 0) return std::nullopt;
  return plan;
}

std::int64_t games_in_use(const Plan& plan) {
  return std::max<std::int64_t>(plan.job.row.games - plan.job.run.unused_games(), 0);
}

std::int64_t whole_batches(std::int64_t rows, const RunSettings::Train& train) {
  return rows / train.batch_size * train.batch_size;
}

std::int64_t samples_for(const Plan& plan, const RunSettings& settings) {
  const RunSettings::Train& train = settings.train;
  const TrainingRow& row = plan.job.row;
  const double reuse =
      row.is_growth ? settings.grow.reuse
                    : train.reuse * scheduled_factor(settings.schedule.reuse, games_in_use(plan));
  double samples = std::min<double>(reuse * plan.job.new_rows, train.max_samples);
  if (train.sample_share > 0) samples = std::min(samples, train.sample_share * plan.window.rows);
  return std::max<std::int64_t>(whole_batches(static_cast<std::int64_t>(samples), train),
                                train.batch_size);
}

int holdout_rows_for(const Window& window, const RunSettings::Train& train) {
  const int most = train.holdout_rows == 0 ? 0 : std::max(train.holdout_rows, train.batch_size);
  return static_cast<int>(
      whole_batches(std::min<std::int64_t>(window.holdout.rows(), most), train));
}

// A file that cannot be downloaded would fail every job from now on.
std::optional<FileInfo> usable(const FileShelf& shelf, const std::optional<Sha256>& hash) {
  if (!hash) return std::nullopt;
  try {
    return FileInfo{*hash, std::ssize(shelf.read(*hash))};
  } catch (const Error& error) {
    log::warning("training goes on from the newest network with a fresh optimizer: {}",
                 error.what());
    return std::nullopt;
  }
}

FileInfo put_network(const FileShelf& shelf, const Network& network) {
  const std::string bytes = serialize_network(network);
  return {shelf.put(bytes), std::ssize(bytes)};
}

// Sets the task's network and state, and returns that network.
Network choose_start(Plan& plan, const RunDirectory& directory) {
  const FileShelf shelf = directory.training();
  TrainingRow& row = plan.job.row;
  protocol::TrainTask& task = plan.job.task;
  const RunRow& run = plan.job.run;
  if (row.is_growth && plan.last) {
    const protocol::TrainResult last = result_of(*plan.last);
    if (const auto file = usable(shelf, last.network)) {
      task.network = *file;
      task.state = usable(shelf, last.state);
      return parse_network(shelf.read(last.network));
    }
  }
  // Training goes on from the head's weights, whatever the gate made of them.
  Network network = parse_network(directory.networks().read(plan.head.sha256));
  if (row.is_growth) {
    network = enlarged(network, row.blocks, row.channels, secret_seed(run, "growth", run.head));
    task.network = put_network(shelf, network);
  } else {
    task.network = {plan.head.sha256, plan.head.size};
    task.state = usable(shelf, plan.head.trainer_state);
  }
  return network;
}

// Weights from outside, as the first job starts from them: calibrated on that job's rows.
FileInfo calibrated_start(Network network, const protocol::TrainTask& task,
                          const JobShards& shards) {
  const protocol::Shard shard = protocol::parse_shard(shards.shelf.read(task.shards.back().sha256));
  std::vector<Input> sample(std::min(shard.rows, kCalibrationRows));
  for (int row = 0; row < std::ssize(sample); ++row) sample[row] = read_input(shard, row);
  return put_network(shards.shelf,
                     calibrated(std::move(network), shard.board_size, sample, shards.heed_stop));
}

void write_task(Plan& plan, Store& store, const RunSettings& settings,
                const RunDirectory& directory, const std::stop_token& stop) {
  TrainingRow& row = plan.job.row;
  protocol::TrainTask& task = plan.job.task;
  const RunRow& run = plan.job.run;
  const RunSettings::Train& train = settings.train;
  Network start = choose_start(plan, directory);
  const std::int64_t samples = samples_for(plan, settings);
  row.holdout_rows = holdout_rows_for(plan.window, train);
  task.generation = row.generation;
  task.graph = GraphDescription::of(start.graph);
  task.batch_size = train.batch_size;
  task.steps = static_cast<int>(samples / train.batch_size);
  task.losses = training_losses(start.graph, settings.loss);
  task.optimizer = optimizer_for(settings, games_in_use(plan));

  const JobShards shards{JobShards::from(store), directory.training(), settings,
                         RowFormat::of(start.graph), [&] {
                           if (stop.stop_requested()) throw Stopped{};
                         }};
  task.shards =
      shards.for_training(plan.window, samples, secret_seed(run, "shards", run.training_attempts));
  task.holdout_shards = shards.for_holdout(plan.window, row.holdout_rows,
                                           secret_seed(run, "holdout shards", row.last_game));
  if (plan.head.submitted || (plan.head.generation == 0 && !run.imported.empty())) {
    task.network = calibrated_start(std::move(start), task, shards);
  }
}

}  // namespace

protocol::Optimizer optimizer_for(const RunSettings& settings, std::int64_t games) {
  protocol::Optimizer optimizer = settings.optimizer;
  if (settings.optimizer_kind == "muon") optimizer.kind = protocol::OptimizerKind::muon;
  optimizer.learning_rate *= scheduled_factor(settings.schedule.learning_rate, games);
  return optimizer;
}

std::optional<PreparedTraining> prepare_training(Store& store, const RunSettings& settings,
                                                 const RunDirectory& directory,
                                                 const std::stop_token& stop) {
  // A view ends before the slow part, so that it does not hold back the write-ahead log; a stored
  // record never changes.
  for (const bool is_growth : {true, false}) {
    std::optional<Plan> plan = plan_job(store, settings, directory, is_growth);
    if (!plan) continue;
    try {
      write_task(*plan, store, settings, directory, stop);
    } catch (const Stopped&) {
      return std::nullopt;
    }
    return std::move(plan->job);
  }
  return std::nullopt;
}

}  // namespace rengo::server
