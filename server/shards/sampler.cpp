#include "server/shards/sampler.h"

#include <algorithm>
#include <numeric>

#include "common/random.h"
#include "server/shards/rows.h"

namespace rengo::server {
namespace {

// Fills shards game by game, putting each row in a random free place.
class ShardFiller {
 public:
  ShardFiller(const SampleRequest& request, Random& random,
              const std::function<void(const protocol::Shard&)>& emit)
      : request_(request), random_(random), emit_(emit), rows_left_(request.rows) {}

  void add(const GameRecord& record, std::span<const int> targets) {
    while (!targets.empty()) {
      if (free_rows_.empty()) start_shard();
      std::vector<RowPick> picks;
      for (; !targets.empty() && !free_rows_.empty(); targets = targets.subspan(1)) {
        picks.push_back({targets[0], Symmetry(random_.below(Symmetry::kCount)), free_rows_.back()});
        free_rows_.pop_back();
      }
      write_rows(record, picks, request_.features, shard_);
      if (free_rows_.empty()) emit_(shard_);
    }
  }

 private:
  void start_shard() {
    const int rows = static_cast<int>(std::min<std::int64_t>(rows_left_, request_.rows_per_shard));
    rows_left_ -= rows;
    shard_ = blank_shard(request_.features, request_.board_size, rows);
    free_rows_.resize(rows);
    std::iota(free_rows_.begin(), free_rows_.end(), 0);
    random_.shuffle(free_rows_);
  }

  const SampleRequest& request_;
  Random& random_;
  const std::function<void(const protocol::Shard&)>& emit_;
  std::int64_t rows_left_;
  protocol::Shard shard_;
  std::vector<int> free_rows_;
};

}  // namespace

void write_shards(std::vector<WindowGame> window, const SampleRequest& request,
                  const std::function<GameRecord(std::int64_t key)>& load,
                  const std::function<void(const protocol::Shard&)>& emit) {
  std::int64_t total = 0;
  for (const WindowGame& game : window) total += game.rows;
  RENGO_CHECK(total > 0 && request.rows_per_shard > 0);
  Random random(request.seed);
  ShardFiller filler(request, random, emit);
  for (std::int64_t missing = request.rows; missing > 0;) {
    random.shuffle(window);
    // Taking each row with the chance wanted / unseen gives exactly `wanted`, all equally likely.
    std::int64_t wanted = std::min(missing, total);
    std::int64_t unseen = total;
    missing -= wanted;
    for (const WindowGame& game : window) {
      std::vector<int> targets;
      for (int target = 0; target < game.rows; ++target) {
        if (random.below(unseen--) >= wanted) continue;
        targets.push_back(target);
        --wanted;
      }
      if (!targets.empty()) filler.add(load(game.key), targets);
    }
  }
}

}  // namespace rengo::server
