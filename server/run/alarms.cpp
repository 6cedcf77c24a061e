#include "server/run/alarms.h"

#include <algorithm>

#include "common/log.h"

namespace rengo::server {

void set_alarm(Store& store, const std::string& kind, const std::string& text) {
  const std::vector<AlarmRow> alarms = store.alarms();
  const auto known = std::ranges::find(alarms, kind, &AlarmRow::kind);
  if (known == alarms.end() ? text.empty() : known->text == text) return;
  if (text.empty()) return store.drop_alarm(kind);
  log::warning("{}", text);
  store.save(AlarmRow{kind, text});
}

bool has_alarm(Store& store, const std::string& kind) {
  return std::ranges::count(store.alarms(), kind, &AlarmRow::kind) > 0;
}

void watch_for_standstill(const Context& context, WallTime since, WallTime promoted) {
  Store& store = context.store;
  const auto watch = [&](const char* kind, WallTime last, double minutes, const char* what,
                         const char* remedy) {
    const bool is_late =
        minutes > 0 && context.now - std::max(last, since) > from_seconds(60 * minutes);
    set_alarm(store, kind,
              is_late ? fmt::format("{} for over {:g} minutes; {}", what, minutes, remedy) : "");
  };
  const WarningSettings& limits = context.settings.warn;
  const std::int64_t serial = store.last_game_serial();
  watch("no_games", serial > 0 ? store.game_at(serial).finished : since, limits.games_minutes,
        "no game has come", "check that clients can reach the server");
  watch("no_training", store.network(context.run.generation).created, limits.training_minutes,
        "no candidate has been trained",
        "check the trainer, and that enough games come for train.games");
  watch("no_promotion", promoted, limits.promotion_minutes, "no new network has become the best",
        "look at the gates in the status");
}

}  // namespace rengo::server
