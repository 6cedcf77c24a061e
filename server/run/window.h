#pragma once

#include <cstdint>
#include <limits>
#include <map>

#include "server/run/settings.h"
#include "server/shards/game_list.h"
#include "server/store/directory.h"
#include "server/store/store.h"

// Chooses the games to train on.
namespace rengo::server {

// KataGo's growing window: how many of the run's `total` rows are still trained on.
std::int64_t window_rows(const RunSettings::Window& settings, std::int64_t total);

// Its games are keyed by serial.
struct Window {
  // To train on, in games that came after this one.
  std::int64_t rows_after(std::int64_t serial) const;

  GameList training;                            // on the run's own board
  GameList holdout;                             // likewise, and from the same span
  std::map<int, GameList> other_sizes;          // to train on
  std::int64_t rows = 0;                        // to train on, of all sizes
  int oldest_network = 0;                       // a generation
  std::int64_t first_game = 0;                  // the lowest serial, of the holdout too
  std::optional<std::int64_t> first_unaudited;  // the lowest such serial to train on
};

struct WindowLimits {
  int max_age = 0;                                                    // promotions; 0 for any
  std::int64_t last_game = std::numeric_limits<std::int64_t>::max();  // a serial
  std::optional<int> last_promotion;  // that ages count from; the run's newest by default
};

// The games of the newest networks, whenever they arrived, until they have `rows` to train on.
Window choose_window(Store& store, std::int64_t rows, const RunDirectory& directory,
                     const WindowLimits& limits = {});

}  // namespace rengo::server
