#include "server/run/training.h"

#include "common/log.h"
#include "server/run/games.h"
#include "server/run/gate.h"
#include "server/run/lineage.h"
#include "server/run/refusal.h"
#include "server/run/resignation.h"
#include "server/run/review.h"

namespace rengo::server {
namespace {

using protocol::Receipt;
using protocol::TrainReport;

constexpr std::size_t kMaxReasonBytes = 500;
constexpr std::size_t kMaxReportBytes = 16384;

constexpr int kMinGamesForAlarm = 50;
constexpr double kMaxWinPercent = 85;
constexpr double kMaxShortPercent = 5;

Receipt receipt_for(const TrainingRow& training) {
  if (!training.refusal) return {training.job};
  return {training.job, protocol::Verdict::refused, *training.refusal};
}

std::string describe(const protocol::LossValues& losses) {
  std::vector<std::string> heads;
  for (const auto& [head, value] : losses) {
    if (head != "total") heads.push_back(fmt::format("{} {:.3f}", head, value));
  }
  const auto total = losses.find("total");
  return fmt::format("{:.3f} ({})", total == losses.end() ? 0 : total->second, join(heads, ", "));
}

void log_candidate(const Context& context, const NetworkRow& network, const TrainingRow& training,
                   const protocol::TrainResult& result) {
  log::info("generation {}: {} trained on {} samples in {:.1f} s on {}; loss {}",
            network.generation, network.name, result.samples,
            Seconds(context.now - training.opened).count() - training.shard_seconds, result.device,
            describe(result.losses));
  if (result.holdout_losses.empty()) return;
  log::info("generation {}: holdout loss {}", network.generation, describe(result.holdout_losses));
}

// Of the games since the training `last`.
std::int64_t withdrawn_since(const Context& context, const TrainingRow& last) {
  if (context.run.unused_games() == 0) return 0;
  return context.store.withdrawn_self_play_games_after(last.last_game);
}

void log_new_games(const Context& context, const PreparedTraining& prepared,
                   const TrainingRow& last, const GameAverages& mean) {
  const TrainingRow& training = prepared.row;
  const double samples = static_cast<double>(prepared.task.steps) * prepared.task.batch_size;
  log::info(
      "generation {}: {} new games in {:.0f} s ({} in all), Black wins {:.0f}%, {:.0f} moves a "
      "game; reuse {:.2f}, oldest network {}; shards in {:.1f} s",
      training.generation, training.games - last.games - withdrawn_since(context, last),
      Seconds(training.opened - last.opened).count(), training.games, 100 * mean.black_points,
      mean.moves, samples / static_cast<double>(prepared.new_rows),
      context.store.network(prepared.oldest_network).name, training.shard_seconds);
}

void watch_for_collapse(const Context& context, const TrainingRow& last) {
  const std::vector<std::string> signs =
      signs_of_collapse(context.store.self_play_endings_after(last.last_game));
  std::string& alarm = context.run.alarms.collapse;
  alarm.clear();
  if (signs.empty()) return;
  alarm = fmt::format("self-play may have collapsed: {}; look at some games, and check game.komi",
                      join(signs, ", and "));
  log::warning("generation {}: {}", context.run.generation + 1, alarm);
}

void keep_growing(const Context& context, const TrainingRow& training,
                  const protocol::TrainResult& result) {
  context.run.growth = training.job;
  const auto head = context.store.training_of(context.run.head);
  log::info(
      "generation {}: the {}x{} network trained on {} samples; its loss is {:.3f} against {:.3f}",
      context.run.head, training.blocks, training.channels, result.samples, total_loss(result),
      head ? total_loss(result_of(*head)) : 0);
}

void accept_candidate(const Context& context, TrainingRow& training,
                      const protocol::TrainResult& result, const protocol::FileInfo& file) {
  const NetworkRow network = add_candidate(context, {.sha256 = file.sha256,
                                                     .size = file.size,
                                                     .blocks = training.blocks,
                                                     .channels = training.channels,
                                                     .trainer_state = result.state});
  training.generation = network.generation;  // a submitted network may have taken the planned one
  // It has taken over, or was called off.
  if (training.is_growth || !is_growing(context.store, context.settings, context.run))
    context.run.growth.reset();
  if (std::exchange(training.is_growth, false)) {
    log::info("generation {}: the {}x{} network has caught up, and takes over", network.generation,
              network.blocks, network.channels);
  }
  thin_out_states(context);
  log_candidate(context, network, training, result);
}

}  // namespace

bool has_waited_since(const TrainingRow& last, const RunSettings& settings, WallTime now) {
  // A clock that was set back must not stall the loop.
  return now < last.opened || now - last.opened >= from_seconds(settings.train.min_seconds);
}

bool is_training_due(const Context& context) {
  const RunRow& run = context.run;
  const RunSettings::Train& train = context.settings.train;
  if (run.training_halted || context.store.open_train_job()) return false;
  if (training_to_follow(context.store, context.settings, run)) return true;
  const TrainingRow last =
      context.store.last_good_training().value_or(TrainingRow{.opened = run.created});
  const std::int64_t spare_games = run.games - last.games - train.games;
  return has_waited_since(last, context.settings, context.now) && run.targets > last.targets &&
         spare_games >= 0 && spare_games >= withdrawn_since(context, last);
}

void open_train_job(const Context& context, const PreparedTraining& prepared) {
  Store& store = context.store;
  TrainingRow training = prepared.row;
  const TrainingRow last =
      store.last_good_training().value_or(TrainingRow{.opened = context.run.created});
  store.save(JobRow{
      .id = training.job, .kind = JobKind::train, .number = context.run.training_attempts++});
  store.append_job_content(training.job, protocol::encode(prepared.task));
  if (training.is_growth) {
    training.games_resumed = last.games_resumed;  // it has that one's games, and no new ones
    return store.save(training);
  }

  const GameAverages mean = store.self_play_averages_after(last.last_game);
  training.games_resumed = prepared.run.games_resumed;
  if (mean.moves > 0) {
    training.black_points = mean.black_points;
    training.moves = mean.moves;
  }
  count_resignations(context, last.last_game, training);
  store.save(training);
  log_new_games(context, prepared, last, mean);
  watch_for_collapse(context, last);
  update_resign_hope(context);
}

std::vector<std::string> signs_of_collapse(const GameEndings& endings) {
  std::vector<std::string> signs;
  if (endings.games < kMinGamesForAlarm) return signs;
  const auto check = [&](std::int64_t count, double max_percent, std::string_view what) {
    const double percent = 100 * static_cast<double>(count) / static_cast<double>(endings.games);
    if (percent <= max_percent) return;
    signs.push_back(fmt::format("{:.0f}% of {} games {}", percent, endings.games, what));
  };
  check(endings.black_wins, kMaxWinPercent, "were won by Black");
  check(endings.white_wins, kMaxWinPercent, "were won by White");
  check(endings.short_games, kMaxShortPercent, "ended as soon as passing was allowed");
  return signs;
}

void count_training_failure(const Context& context, const std::string& reason) {
  RunRow& run = context.run;
  ++run.training_failures;
  run.last_failure = printable(reason.substr(0, kMaxReasonBytes));
  if (training_to_follow(context.store, context.settings, run)) {
    run.last_failure +=
        "; that is the larger network, which grow.blocks=0 grow.channels=0 calls off";
  }
  log::warning("generation {}: training failed: {}", run.generation + 1, run.last_failure);
  if (run.training_failures < context.settings.train.max_failures) return;
  run.training_halted = true;
  log::warning(
      "training has halted after {} failures in a row, and self-play goes on; remove the cause and "
      "restart the server, or give 'rengo-server resume'",
      run.training_failures);
}

void cancel_train_job(Store& store) {
  if (auto job = store.open_train_job()) cancel_job(store, *job);
}

JobRow require_train_lease(const Context& context, const Tenure& tenure) {
  const auto job = context.store.job(tenure.job);
  if (!job || job->kind != JobKind::train || job->state != JobState::leased ||
      job->epoch != tenure.epoch) {
    throw Refusal(protocol::kLeaseLost, "there is no such lease of train job {}; ask for a new job",
                  tenure.job.brief());
  }
  return *job;
}

std::optional<Receipt> screen_report(const Context& context, const TrainReport& report) {
  if (report.result.has_value() == report.failure.has_value()) {
    throw Refusal(protocol::kBadRequest, "a report needs either a result or a failure");
  }
  if (report.result && protocol::encode(*report.result).size() > kMaxReportBytes) {
    throw Refusal(protocol::kTooLarge, "a result may have up to {} bytes", kMaxReportBytes);
  }
  const auto training = context.store.training(report.id);
  if (training && training->report == sha256(protocol::encode(report))) {
    return receipt_for(*training);
  }
  if (require_train_lease(context, {report.id, report.epoch}).worker != report.sender.worker) {
    throw Refusal(protocol::kLeaseLost, "train job {} is another trainer's; ask for a new job",
                  report.id.brief());
  }
  return std::nullopt;
}

Receipt end_train_job(const Context& context, const TrainReport& report,
                      const CandidateCheck& check) {
  Store& store = context.store;
  JobRow job = require_train_lease(context, {report.id, report.epoch});
  job.state = JobState::reported;
  store.save(job);
  store.drop_job_content(job.id);
  context.run.trainer_contact = context.now;

  TrainingRow training = store.training(job.id).value();
  training.report = sha256(protocol::encode(report));
  if (!report.result) {
    count_training_failure(context, report.failure.value_or(""));
  } else if (check.fault) {
    training.refusal = "the candidate is unsound: " + *check.fault;
    count_training_failure(context, *training.refusal);
  } else {
    training.result = protocol::encode(*report.result);
    context.run.training_failures = 0;
    check.file ? accept_candidate(context, training, *report.result, *check.file)
               : keep_growing(context, training, *report.result);
  }
  store.save(training);
  return receipt_for(training);
}

}  // namespace rengo::server
