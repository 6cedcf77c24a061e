#include "client/logic/reserve.h"

#include <algorithm>

namespace rengo::client {
namespace {

constexpr Duration kShelfLife = std::chrono::hours{1};
constexpr double kWeightOfNewestGame = 0.05;
// Moves near a game's end need fewer evaluations than the measure of speed assumes.
constexpr double kMargin = 1.25;

}  // namespace

void Reserve::note_finished(const GameRecord& game) {
  const double weight = moves_per_game_ > 0 ? kWeightOfNewestGame : 1;
  moves_per_game_ += weight * (std::max(game.move_count(), 1) - moves_per_game_);
}

int Reserve::target(int seats, double moves_per_second, int area) const {
  if (span_ == Duration{}) return 0;
  const double length = moves_per_game_ > 0 ? moves_per_game_ : area;
  const double games = kMargin * moves_per_second * Seconds(span_).count() / length;
  // Games that started together end together, however long they take.
  return static_cast<int>(std::min<double>(seats + games, kMaxJobs));
}

void Reserve::add(const std::vector<Binary>& spares, SteadyTime now) {
  while (size() > 0 && now - spares_.front().since > kShelfLife) spares_.pop_front();
  for (const Binary& spare : spares) {
    if (size() < kMaxJobs) spares_.push_back({spare.bytes, now});
  }
}

std::string Reserve::take() {
  std::string record = std::move(spares_.back().record);
  spares_.pop_back();
  return record;
}

}  // namespace rengo::client
