#pragma once

#include <map>
#include <optional>
#include <set>

#include "client/logic/events.h"
#include "client/logic/lane.h"

namespace rengo::client {

// Which networks are on the devices, and which are still to be fetched.
class Networks {
 public:
  static constexpr int kMaxWrongHashes = 3;

  explicit Networks(std::uint64_t seed) : seed_(seed) {}

  // Learns of a reply's networks, and lets go of all but the best and the `needed`. Throws an Error
  // if one is unknown.
  void update(const protocol::LeaseReply& reply, const std::set<Sha256>& needed, Actions& out);
  // One at a time, in the order in which they were announced.
  void load(SteadyTime now, Actions& out);
  void on_progress(const event::Downloading& progress);
  void on_loaded(const Sha256& network, Actions& out);
  void on_failed(const event::DownloadFailed& failed, bool is_offline, SteadyTime now,
                 Actions& out);
  // A proxy's page has the wrong hash too, so one counts against the file only once the server
  // itself has answered since. Throws an Error for a file that is wrong too often.
  void on_server_answered();
  void skip_waits();

  bool is_loaded(const Sha256& network) const;
  // Of the loaded ones. New games start with it while a newer one is on its way.
  const std::optional<Sha256>& newest_best() const { return newest_best_; }
  // Its name, or empty.
  std::string newest_best_name() const;
  // Such as "000012-heron 40%", or empty.
  std::string download() const;

 private:
  struct Entry {
    protocol::NetworkInfo info;
    Lane lane;
    std::uint64_t turn = 0;        // the lowest is loaded first
    std::uint64_t best_until = 0;  // the latest turn at which it was the best
    std::int64_t downloaded = 0;   // bytes, in the try under way
    bool loaded = false;
    bool warned = false;
    std::optional<std::string> suspicion;  // the latest wrong hash, not yet counted
    int wrong_hashes = 0;
  };

  void move_on(Actions& out);

  std::uint64_t seed_;
  std::uint64_t turn_ = 0;
  std::optional<Sha256> newest_best_;
  std::map<Sha256, Entry> networks_;
};

}  // namespace rengo::client
