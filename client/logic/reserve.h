#pragma once

#include <deque>
#include <string>

#include "client/logic/events.h"

namespace rengo::client {

// Spare jobs, for when the server has none to give. They stay in memory, so that no copy of the
// state directory can play them too.
class Reserve {
 public:
  static constexpr int kMaxJobs = 65'536;

  // It aims at enough for `span` of play.
  explicit Reserve(Duration span) : span_(span) {}

  void note_finished(const GameRecord& game);
  // How many jobs last the span at this speed, on a board of `area` points.
  int target(int seats, double moves_per_second, int area) const;

  // Takes a reply's spares. The server is answering, so old ones, whose settings may be outdated,
  // can go.
  void add(const std::vector<Binary>& spares, SteadyTime now);
  std::string take();
  int size() const { return static_cast<int>(spares_.size()); }

 private:
  struct Spare {
    std::string record;
    SteadyTime since;
  };

  Duration span_;
  std::deque<Spare> spares_;  // the oldest first
  double moves_per_game_ = 0;
};

}  // namespace rengo::client
