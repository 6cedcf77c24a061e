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

std::string state_of(const Tally& tally) {
  std::string text;
  if (!tally.download.empty()) text += " | fetching " + tally.download;
  if (tally.is_paused) text += " | paused";
  if (tally.is_finishing) text += fmt::format(" | finishing {}", games_text(tally.playing));
  if (tally.is_offline) {
    text += " | waiting for the server";
    if (tally.undelivered > 0) text += fmt::format(", {} to upload", tally.undelivered);
    if (tally.reserve > 0) text += fmt::format(", {} in reserve", tally.reserve);
  }
  return text.empty() && tally.playing == 0 ? " | waiting for work" : text;
}

}  // namespace

const Meter::Sample& Meter::sample_before(Duration window) const {
  return *std::partition_point(samples_.begin(), samples_.end() - 2, [&](const Sample& sample) {
    return sample.time + window < samples_.back().time;
  });
}

std::string Meter::speeds() const {
  const Sample& newest = samples_.back();
  const Sample& oldest = sample_before(kEvaluationsWindow);
  std::vector<std::string> speeds;
  for (std::size_t i = 0; i < newest.evaluations.size(); ++i) {
    const std::int64_t before = oldest.evaluations.empty() ? 0 : oldest.evaluations.at(i);
    speeds.push_back(fmt::format(
        "{:.0f}", per_second(newest.evaluations[i] - before, newest.time - oldest.time)));
  }
  return speeds.empty() ? "0" : join(speeds, " + ");
}

std::string Meter::status(const Tally& tally, const std::vector<DeviceWork>& devices,
                          SteadyTime now) {
  Sample& newest = samples_.emplace_back(Sample{now, tally.finished});
  for (const DeviceWork& device : devices) newest.evaluations.push_back(device.evaluations);
  while (samples_.size() > 2 && samples_.front().time + kGamesWindow < now) samples_.pop_front();
  const Sample& oldest = samples_.front();
  return fmt::format("{} | {:.0f} games/h | {} evals/s | {}{}", games_text(tally.finished),
                     kSecondsPerHour * per_second(tally.finished - oldest.games, now - oldest.time),
                     speeds(), tally.network.empty() ? "no network yet" : tally.network,
                     state_of(tally));
}

std::vector<std::string> Meter::summary(const Tally& tally, const std::vector<DeviceWork>& devices,
                                        SteadyTime now) const {
  const Duration span = now - start_;
  const std::int64_t seconds = std::chrono::round<std::chrono::seconds>(span).count();
  const double games_per_hour = kSecondsPerHour * per_second(tally.finished, span);
  std::vector<std::string> lines;
  std::int64_t evaluations = 0;
  for (const DeviceWork& device : devices) {
    evaluations += device.evaluations;
    if (devices.size() == 1) break;
    lines.push_back(
        fmt::format("{}: {:.0f} evals/s", device.name, per_second(device.evaluations, span)));
  }
  std::string& line = lines.emplace_back(
      fmt::format("finished {} in {}:{:02}:{:02} ({:.0f} games/h, {:.0f} evals/s{}): {} stored",
                  games_text(tally.finished), seconds / 3600, seconds / 60 % 60, seconds % 60,
                  games_per_hour, per_second(evaluations, span),
                  price_per_hour_ > 0
                      ? fmt::format(", {:.0f} games per dollar", games_per_hour / price_per_hour_)
                      : "",
                  tally.receipts.stored));
  const auto mention = [&](std::int64_t count, std::string_view what) {
    if (count > 0) line += fmt::format(", {} {}", count, what);
  };
  mention(tally.receipts.superseded, "no longer needed");
  mention(tally.receipts.refused, "refused");
  mention(tally.undelivered, "not uploaded");
  mention(tally.handed_back, "handed back unfinished");
  return lines;
}

}  // namespace rengo::client
