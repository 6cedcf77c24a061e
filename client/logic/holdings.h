#pragma once

#include <array>
#include <map>
#include <set>

#include "client/logic/deliveries.h"
#include "client/logic/events.h"
#include "client/logic/networks.h"

namespace rengo::client {

// The jobs under this worker's lease, and how much of each game the server has.
class Holdings {
 public:
  // Lists every job for a lease request, with about `progress_bytes` of progress at most.
  std::vector<protocol::HeldJob> report(std::size_t progress_bytes, bool hand_back);
  // Takes the reply to the latest report. Throws an Error for a job that cannot be read.
  void apply(const protocol::LeaseReply& reply, const Deliveries& deliveries, Actions& out);

  // Starts the games whose networks are loaded.
  void start_games(const Networks& networks, Actions& out);
  void note_progress(const GameRecord& game);
  void note_finished(const JobId& id, Actions& out);
  void note_receipt(const JobId& id, Actions& out);

  int size() const { return static_cast<int>(jobs_.size()); }
  int unfinished() const;
  int playing() const { return count(Stage::playing); }
  // The latest report had no room for some progress.
  bool has_backlog() const { return has_backlog_; }
  std::set<Sha256> needed_networks() const;

 private:
  enum class Stage { waiting, playing, finished };
  struct Job {
    int epoch = 0;
    Stage stage = Stage::waiting;
    std::array<Sha256, 2> networks;
    std::string record;        // as of the latest snapshot
    std::size_t reported = 0;  // bytes of it that the server has if the latest report arrived
    std::size_t stored = 0;    // bytes of it that the server is known to have
    // An earlier copy of the game was dropped, but may have finished just before.
    bool restarted = false;
  };

  void take(const JobId& id, int epoch, const std::optional<Binary>& record, bool restarted);
  void forget(const JobId& id, Actions& out);
  int count(Stage stage) const;

  std::map<JobId, Job> jobs_;
  // Since the latest report, whose reply may be older than they are, and offer their jobs.
  std::set<JobId> receipts_;
  bool has_backlog_ = false;
};

}  // namespace rengo::client
