#include "server/run/ratings.h"

#include "common/log.h"
#include "server/run/gate.h"

namespace rengo::server {
namespace {

// The errors of a chain of matches add up, so some matches are followed by one that spans many.
constexpr int kMatchesPerSpan = 4;
constexpr int kMaxSpanLinks = 16;    // longer ones would slow the fit
constexpr double kMaxSpanElo = 200;  // a one-sided match says little

std::optional<NetworkRow> rated_up_to(const Context& context, int generation) {
  auto rated = context.store.newest_rated_network(generation);
  while (rated && context.damaged_networks.contains(rated->generation)) {
    rated = context.store.newest_rated_network(rated->generation - 1);
  }
  return rated;
}

void open_rating_match(const Context& context, int candidate, int opponent) {
  const RunSettings::Rating& rating = context.settings.rating;
  open_match(context,
             {.kind = MatchKind::rating,
              .candidate = candidate,
              .opponent = opponent,
              .games = rating.games},
             rating.visits);
}

void open_span_after(const Context& context, const MatchRow& match) {
  const std::optional<double> rating = context.store.network(match.candidate).rating;
  if (!rating) return;
  int opponent = match.opponent;
  for (int links = 1; links < kMaxSpanLinks; ++links) {
    const auto older = rated_up_to(context, opponent - 1);
    if (!older || older->rating < *rating - kMaxSpanElo) break;
    opponent = older->generation;
  }
  if (opponent != match.opponent) open_rating_match(context, match.candidate, opponent);
}

bool rates_regularly(const RunSettings& settings) {
  return !settings.gate.enabled && settings.rating.interval > 0;
}

void watch_for_regression(const Context& context, const MatchRow& match, const MatchScore& score) {
  std::string& alarm = context.run.alarms.regression;
  alarm.clear();
  if (score.elo().high >= 0) return;
  alarm = fmt::format(
      "the run has regressed: {} scored {:.0f}% against the earlier {}; lower "
      "optimizer.learning_rate, turn the gate on, or roll back",
      context.store.network(match.candidate).name, 100 * score.share(),
      context.store.network(match.opponent).name);
  log::warning("generation {}: {}", match.candidate, alarm);
}

void set_aside(const Context& context, const MatchRow& match) {
  NetworkRow network = context.store.network(match.candidate);
  network.set_aside = true;
  context.store.save(network);
  log::warning("generation {}: the games of {} are set aside", network.generation, network.name);
  // Otherwise no new game could be trained on.
  if (context.run.best != match.candidate) return;
  log::info("generation {}: {} is the best again", match.opponent,
            promote(context, match.opponent).name);
}

void settle(const Context& context, MatchRow& match) {
  const Tally tally = update_tally(context.store, match);
  if (tally.remaining > 0) return;
  log::info("generation {}: {} rated: {}", match.candidate,
            context.store.network(match.candidate).name, close_match(context, match, tally.score));
  if (match.kind != MatchKind::rating || !match.decided) return;
  watch_for_regression(context, match, tally.score);
  if (tally.score.share() < context.settings.rating.set_aside_below) {
    set_aside(context, match);
  } else if (match.id % kMatchesPerSpan == 0 && rates_regularly(context.settings) &&
             context.run.alarms.regression.empty()) {
    open_span_after(context, match);
  }
}

}  // namespace

void advance_ratings(const Context& context) {
  Store& store = context.store;
  for (MatchRow& match : store.open_matches()) {
    if (match.kind != MatchKind::gate) settle(context, match);
  }
  const RunSettings& settings = context.settings;
  if (!rates_regularly(settings)) context.run.alarms.regression.clear();  // no further match would
  if (settings.rating.interval == 0 || open_match_of(store, MatchKind::rating)) return;
  const int best = context.run.best;
  // Gates rate their candidates, but only from a best that has a rating.
  if (settings.gate.enabled && store.network(best).rating) return;
  const int interval = settings.gate.enabled ? 1 : settings.rating.interval;
  const auto rated = rated_up_to(context, best);
  if (rated && best - rated->generation >= interval)
    open_rating_match(context, best, rated->generation);
}

void advance_matches(const Context& context) {
  advance_gate(context);
  advance_ratings(context);
}

}  // namespace rengo::server
