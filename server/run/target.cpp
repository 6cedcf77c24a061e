#include "server/run/target.h"

#include <cstdlib>

#include "common/log.h"
#include "server/run/games.h"

namespace rengo::server {
namespace {

Sha256 conditions_of(const RunSettings& settings) {
  const RunSettings::Target& target = settings.target;
  return sha256(fmt::format("{} {} {} {}\n{}", target.games, target.visits,
                            match_komi(settings).halves, target.network, target.command));
}

bool beats(const RunSettings::Target& target, const MatchScore& score) {
  return score.share() >= target.win_share;
}

}  // namespace

std::optional<TargetMatch> next_target_match(const Context& context) {
  const RunRow& run = context.run;
  const RunSettings::Target& target = context.settings.target;
  if (!target.is_named() || run.paused || run.best == 0) return std::nullopt;
  const Sha256 conditions = conditions_of(context.settings);
  const auto last = context.store.last_target_match();
  if (last && last->target == conditions &&
      std::abs(run.best - last->generation) < target.interval) {
    return std::nullopt;
  }
  return TargetMatch{target, conditions, context.store.network(run.best), run.board_size,
                     match_komi(context.settings)};
}

void record_target_match(const Context& context, const TargetMatch& match, const MatchScore& score,
                         int distinct_games) {
  const auto last = context.store.last_target_match();
  const NetworkRow& network = match.network;
  context.store.save(TargetRow{last ? last->id + 1 : 1, network.generation, match.conditions,
                               score.wins, score.losses, score.draws, distinct_games});
  log::info(
      "generation {}: {}, after {:.1f} minutes of training, {} the target: won {}, lost {}, drew "
      "{} "
      "({:.0f}%), in {} distinct games",
      network.generation, network.name, network.seconds / 60,
      beats(match.target, score) ? "beats" : "does not beat", score.wins, score.losses, score.draws,
      100 * score.share(), distinct_games);
}

std::optional<NetworkRow> network_that_ends_run(const Context& context) {
  const RunSettings::Target& target = context.settings.target;
  if (!target.stop) return std::nullopt;
  const Sha256 conditions = conditions_of(context.settings);
  for (const TargetRow& match : context.store.target_matches()) {
    if (match.target != conditions || !beats(target, {match.wins, match.losses, match.draws}))
      continue;
    NetworkRow network = context.store.network(match.generation);
    if (network.state != NetworkState::rolled_back) return network;
  }
  return std::nullopt;
}

}  // namespace rengo::server
