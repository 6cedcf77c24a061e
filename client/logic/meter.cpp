#include "client/logic/meter.h"

#include <algorithm>

namespace rengo::client {
namespace {

// Games finish in bursts, so their rate needs far longer to be steady.
constexpr Duration kGamesWindow = std::chrono::hours{1};
constexpr Duration kEvaluationsWindow = std::chrono::seconds{30};
constexpr double kSecondsPerHour = 3600;

double per_second(std::int64_t count, Duration span) {
  return span > Duration{} ? static_cast<double>(count) / Seconds(span).count() : 0;
}

std::string games_text(std::int64_t count) {
  return fmt::format("{} game{}", count, count == 1 ? "" : "s");
}

}  // namespace

double Meter::rate(std::int64_t Sample::*count, Duration window) const {
  const Sample& newest = samples_.back();
  const Sample& oldest = *std::partition_point(
      samples_.begin(), samples_.end() - 2,
      [&](const Sample& sample) { return sample.time + window < newest.time; });
  return per_second(newest.*count - oldest.*count, newest.time - oldest.time);
}

std::string Meter::status(const Tally& tally, std::int64_t evaluations, SteadyTime now) {
  samples_.push_back({now, tally.finished, evaluations});
  while (samples_.size() > 2 && samples_.front().time + kGamesWindow < now) samples_.pop_front();
  std::string line =
      fmt::format("{} | {:.0f} games/h | {:.0f} evals/s | {}", games_text(tally.finished),
                  kSecondsPerHour * rate(&Sample::games, kGamesWindow),
                  rate(&Sample::evaluations, kEvaluationsWindow),
                  tally.network.empty() ? "no network yet" : tally.network);
  if (tally.is_offline) {
    line += " | waiting for the server";
    if (tally.undelivered > 0) line += fmt::format(", {} to upload", tally.undelivered);
  } else if (tally.playing == 0) {
    line += " | waiting for work";
  }
  return line;
}

std::string Meter::summary(const Tally& tally, std::int64_t evaluations, SteadyTime now) const {
  const Duration span = now - start_;
  const std::int64_t seconds = std::chrono::round<std::chrono::seconds>(span).count();
  std::string line =
      fmt::format("finished {} in {}:{:02}:{:02} ({:.0f} games/h, {:.0f} evals/s): {} stored",
                  games_text(tally.finished), seconds / 3600, seconds / 60 % 60, seconds % 60,
                  kSecondsPerHour * per_second(tally.finished, span), per_second(evaluations, span),
                  tally.receipts.stored);
  const auto mention = [&](std::int64_t count, std::string_view what) {
    if (count > 0) line += fmt::format(", {} {}", count, what);
  };
  mention(tally.receipts.superseded, "no longer needed");
  mention(tally.receipts.refused, "refused");
  mention(tally.undelivered, "not uploaded");
  mention(tally.handed_back, "handed back unfinished");
  return line;
}

}  // namespace rengo::client
