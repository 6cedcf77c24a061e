#pragma once

#include <optional>
#include <vector>

#include "client/logic/held_game.h"
#include "client/logic/networks.h"
#include "client/logic/pace.h"

namespace rengo::client {

// Which game is played on which device. A seat is room for one game.
class Seating {
 public:
  void open(const std::vector<DeviceOffer>& offers);
  bool is_open() const { return !devices_.empty(); }
  // Returns a device that has games and has stopped answering, if there is one.
  std::optional<int> measure(const HeldGames& games, const event::Searched& searched,
                             SteadyTime now);

  // Starts what can be started, until `most` games are in play. Returns how many more would fit.
  int fill(HeldGames& games, const Networks& networks, std::int64_t most, Actions& out);
  // Takes every game off its device. Each waits again once its last moves have come in.
  void clear(HeldGames& games, SteadyTime now, Actions& out);
  void lose(int device, HeldGames& games, SteadyTime now, Actions& out);
  // Frees fillers' seats for the matches and resumed games that are ready and would find none.
  void make_room(HeldGames& games, const Networks& networks, SteadyTime now, Actions& out);
  // Marks the games that another client would start sooner. Returns whether any lacked a network.
  bool give_up_long_waits(HeldGames& games, const Networks& networks, SteadyTime now) const;

  void take_snapshot(Actions& out);
  void on_snapshot(HeldGames& games, const event::Snapshot& snapshot);
  bool awaits_snapshot() const { return snapshots_received_ < snapshots_taken_; }

  bool is_lost(int device) const { return devices_.at(device).is_lost; }
  const std::string& name(int device) const { return devices_.at(device).pace.name(); }
  // These three are of the devices that are not lost.
  int devices() const;
  int seats() const;
  double moves_per_second() const;
  // As of the latest fill() or clear().
  int playing() const { return playing_; }
  // The board's points in the latest job.
  int area() const { return area_; }

 private:
  struct Device {
    Pace pace;
    bool is_lost = false;
  };

  std::vector<int> count_playing(const HeldGames& games) const;
  void start(HeldGame& game, int device, const Networks& networks, Actions& out);
  void park(HeldGame& game, SteadyTime now) const;

  std::vector<Device> devices_;
  std::int64_t snapshots_taken_ = 0;
  std::int64_t snapshots_received_ = 0;
  int playing_ = 0;
  int area_ = kMaxArea;
};

}  // namespace rengo::client
