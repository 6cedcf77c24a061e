#pragma once

#include <map>
#include <optional>
#include <set>

#include "client/logic/events.h"
#include "client/logic/lane.h"

namespace rengo::client {

// Which networks are on the device, and which are still to be fetched.
class Networks {
 public:
  static constexpr int kMaxWrongHashes = 3;

  explicit Networks(std::uint64_t seed) : seed_(seed) {}

  // Learns of `announced`, and lets go of all but `needed`. Throws an Error if one is unknown.
  void update(const std::vector<protocol::NetworkInfo>& announced, const std::set<Sha256>& needed,
              Actions& out);
  void load(SteadyTime now, Actions& out);
  void on_loaded(const Sha256& network);
  void on_failed(const event::DownloadFailed& failed, bool is_offline, SteadyTime now,
                 Actions& out);
  // A proxy's page has the wrong hash too, so one counts against the file only once the server
  // itself has answered since. Throws an Error for a file that is wrong too often.
  void on_server_answered();
  void skip_waits();

  bool is_loaded(const Sha256& network) const;
  // Empty unless it is loaded.
  std::optional<std::string> name(const Sha256& network) const;

 private:
  struct Entry {
    protocol::NetworkInfo info;
    Lane lane;
    bool loaded = false;
    bool warned = false;
    std::optional<std::string> suspicion;  // the latest wrong hash, not yet counted
    int wrong_hashes = 0;
  };

  std::uint64_t seed_;
  std::map<Sha256, Entry> networks_;
};

}  // namespace rengo::client
