#include "server/run/games.h"

#include <algorithm>

#include "common/random.h"
#include "engine/play/match.h"

namespace rengo::server {
namespace {

Rules rules_with_komi(const Context& context, double komi) {
  return Rules::for_training(context.run.board_size,
                             Points{static_cast<int>(std::lround(2 * komi))});
}

SearchSettings search_of(const RunSettings& settings, RootSearch root, int visits) {
  return {.root = root,
          .visits = visits,
          .leaves = settings.search.leaves,
          .gumbel_width = settings.self_play.width,
          .gumbel_offset = static_cast<float>(settings.self_play.value_offset),
          .gumbel_scale = static_cast<float>(settings.self_play.value_scale),
          .exploration = static_cast<float>(settings.search.exploration),
          .first_play_reduction = static_cast<float>(settings.search.first_play_reduction),
          .score_weight = static_cast<float>(settings.search.score_weight)};
}

JobRow open_job(Store& store, JobRow row, GameJob job) {
  row.id = job.id = JobId::random();
  job.networks = {store.network(row.black).sha256, store.network(row.white).sha256};
  store.save(row);
  store.save_job_content(row.id, serialize_record({.job = std::move(job)}));
  return row;
}

}  // namespace

JobRow open_self_play_job(const Context& context) {
  const RunSettings& settings = context.settings;
  RunRow& run = context.run;
  const std::int64_t number = run.games_issued++;
  Random random(secret_seed(run, "conditions", number));
  const double komi = settings.game.komi + settings.game.komi_deviation * random.normal();
  const double policy_moves = settings.self_play.policy_moves * random.exponential();
  const bool holdout =
      Random(secret_seed(run, "holdout", number)).uniform() < settings.train.holdout_share;
  return open_job(context.store,
                  {.number = number, .black = run.best, .white = run.best, .holdout = holdout},
                  {.seed = secret_seed(run, "game", number),
                   .rules = rules_with_komi(context, komi),
                   .search = search_of(settings, RootSearch::gumbel, settings.self_play.visits),
                   .policy_moves = std::min(static_cast<int>(std::lround(policy_moves)),
                                            run.board_size * run.board_size / 2)});
}

void open_match_jobs(const Context& context, const MatchRow& match, int visits) {
  const std::uint64_t seed = secret_seed(context.run, "match", match.id);
  const auto openings = make_openings(context.run.board_size, match.games / 2, seed);
  for (int number = 0; number < match.games; ++number) {
    const bool candidate_is_black = number % 2 == 0;
    open_job(context.store,
             {.kind = JobKind::match,
              .number = number,
              .match_id = match.id,
              .black = candidate_is_black ? match.candidate : match.opponent,
              .white = candidate_is_black ? match.opponent : match.candidate},
             {.kind = GameKind::match,
              .seed = derive_seed(seed, number),
              .rules = rules_with_komi(context, context.settings.game.komi),
              .search = search_of(context.settings, RootSearch::puct, visits),
              .opening = openings[number / 2]});
  }
}

void cancel_job(Store& store, JobRow& job) {
  job.state = JobState::cancelled;
  store.save(job);
  store.drop_job_content(job.id);
}

}  // namespace rengo::server
