#pragma once

#include <set>

#include "client/logic/deliveries.h"
#include "client/logic/held_game.h"

namespace rengo::client {

// A job needs a search that this program does not have.
class OutdatedError : public Error {
 public:
  using Error::Error;
};

// The games that this worker holds, and their dealings with the server.
class Holdings {
 public:
  void inherit(const JobId& id, const SavedGame& saved, SteadyTime now);
  // Throws an Error if it cannot be played.
  void take_spare(const std::string& record, SteadyTime now);

  void give_all_up();
  // Every move so far is to be reported.
  void make_progress_due();
  // Lists the games for a lease request, with about `progress_bytes` of moves at most. A game that
  // is given up is handed back once its moves fit.
  std::vector<protocol::HeldJob> report(std::size_t progress_bytes);
  // Takes the reply to the latest report. Throws an Error for a job that cannot be played.
  void apply(const protocol::LeaseReply& reply, const Deliveries& deliveries, SteadyTime now,
             Actions& out);

  void note_finished(const JobId& id, Actions& out);
  void note_receipt(const JobId& id, Actions& out);

  HeldGames& games() { return games_; }
  int size() const { return static_cast<int>(games_.size()); }
  int unfinished() const { return size() - finished_; }
  int handed_back() const { return handed_back_; }
  // Moves, claims or hand-backs are waiting for a report.
  bool has_backlog() const;
  bool has_inherited() const;
  std::set<Sha256> needed_networks() const;

 private:
  // What the server says of a game that is to be played here.
  struct Grant {
    int epoch = 0;
    std::optional<Sha256> network;
  };

  void apply(const protocol::HeldReply& reply, SteadyTime now, Actions& out);
  void go_on_from(const JobId& id, const std::optional<Binary>& record, const Grant& grant,
                  SteadyTime now, Actions& out);
  static void confirm(HeldGame& game, const Grant& grant);
  void forget(const JobId& id, Actions& out);

  HeldGames games_;
  int finished_ = 0;
  int handed_back_ = 0;
  // Since the latest report, whose reply may be older than they are, and offer their jobs.
  std::set<JobId> receipts_;
  JobId last_reported_;  // reports go round from here, so that a slow uplink starves no game
};

}  // namespace rengo::client
