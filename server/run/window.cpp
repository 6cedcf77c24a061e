#include "server/run/window.h"

#include <algorithm>
#include <cmath>

namespace rengo::server {

std::int64_t window_rows(const RunSettings::Window& settings, std::int64_t total) {
  if (total <= settings.rows) return total;
  const auto start = static_cast<double>(settings.rows);
  const double gain = std::pow(static_cast<double>(total) / start, settings.exponent) - 1;
  return std::llround(start * (1 + settings.growth * gain / settings.exponent));
}

std::int64_t Window::rows_after(std::int64_t serial) const {
  std::int64_t total = 0;
  const auto count = [&](WindowGame game) { total += game.key > serial ? game.rows : 0; };
  training.visit(count);
  for (const auto& [size, games] : other_sizes) games.visit(count);
  return total;
}

Window choose_window(Store& store, std::int64_t rows, const RunDirectory& directory,
                     const WindowLimits& limits) {
  const RunRow run = store.run().value();
  const std::filesystem::path scratch = directory.training().folder();
  Window window{GameList(scratch), GameList(scratch)};
  const int networks = limits.max_age > 0 ? limits.max_age + 1 : std::numeric_limits<int>::max();
  const int last_promotion = limits.last_promotion.value_or(run.promotions);
  store.visit_self_play_games(last_promotion, networks, [&](const GameRow& game) {
    if (game.serial > limits.last_game || game.serial <= run.archived_serial) return true;
    if (!game.holdout && window.rows >= rows) return false;
    if (window.first_game == 0 || game.serial < window.first_game) window.first_game = game.serial;
    const bool is_own_size = game.board_size == run.board_size;
    if (game.holdout) {
      if (is_own_size) window.holdout.add({game.serial, game.targets});
      return true;
    }
    GameList& games = is_own_size
                          ? window.training
                          : window.other_sizes.try_emplace(game.board_size, scratch).first->second;
    games.add({game.serial, game.targets});
    window.rows += game.targets;
    window.oldest_network = game.black;
    if (game.unaudited) {
      window.first_unaudited = std::min(window.first_unaudited.value_or(game.serial), game.serial);
    }
    return true;
  });
  return window;
}

}  // namespace rengo::server
