#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <stop_token>

#include "protocol/messages.h"
#include "server/run/accounts.h"
#include "server/run/ledger.h"
#include "server/run/progress.h"
#include "server/run/status.h"
#include "server/run/target.h"
#include "server/run/training.h"
#include "server/run/unaudited.h"
#include "server/store/directory.h"

namespace rengo::server {

// Throws a Refusal unless it is this server's.
void require_protocol(int version);

// One training run. Thread-safe. Each change is one transaction, on disk when its method returns,
// and the methods for requests throw a Refusal if the request is at fault. Any method may throw a
// WriteFailure, which is in the log already.
class Run {
 public:
  // Creates or continues the run in a directory that the caller has claimed. No more than
  // `generation_limit` candidates are trained, unless it is 0. A new run starts from `imported`,
  // which the settings describe, or else from random weights. The settings hold until Controls
  // changes them.
  Run(RunDirectory directory, RunSettings settings, int generation_limit, WallTime now,
      std::optional<Network> imported = {});

  protocol::RunInfo info() const;
  RunSettings settings() const { return *ledger_.settings(); }
  const RunDirectory& directory() const { return directory_; }
  // For the accounts and the upkeep, whose rules need nothing else of the run.
  Ledger& ledger() { return ledger_; }
  Status status(WallTime now);
  std::filesystem::path file(const Sha256& hash) const;

  protocol::LeaseReply lease(const protocol::LeaseRequest& request, WallTime now,
                             const Caller& caller = {});
  protocol::UploadReply upload(const protocol::Upload& upload, WallTime now,
                               const Caller& caller = {});
  protocol::AuditReply exchange_audits(const protocol::AuditRequest& request, WallTime now);
  void require_upload_right(const Tenure& tenure, WallTime now);
  protocol::FileReceipt put_file(const Tenure& tenure, const protocol::Piece& piece, WallTime now);
  protocol::Receipt report(const protocol::TrainReport& report, WallTime now);

  // These four are for the adapter of another program's protocol; see unaudited.h.
  std::vector<NetworkRow> networks_to_lend(WallTime now);
  // Nothing if no network is ready, nor once the run is finished unless it is only a sample.
  std::optional<GameJob> lend_job(const LoanRequest& request, WallTime now);
  // The caller vouches that the record's job is one that was lent.
  protocol::Receipt upload_unaudited(const GameRecord& record, WallTime now);
  // What only this run can compute from the text, now and after a restart.
  Sha256 seal(std::string_view text) const;

  // Expires leases, and raises and ends warnings. Call it about once a second.
  void tick(WallTime now);
  // Call it instead after a gap, such as a suspended machine.
  void forgive_downtime(WallTime now);
  // Opens a train job if a trainer has asked for one that is due. Slow, but it holds up no request.
  // For one thread only. `before_opening` sees the task once its shards are written.
  void write_wanted_shards(
      const std::function<WallTime()>& clock, const std::stop_token& stop = {},
      const std::function<void(const protocol::TrainTask&)>& before_opening = {});

  // These three are for whoever plays the matches against the target; see target.h.
  std::optional<TargetMatch> next_target_match(WallTime now);
  void record_target_match(const TargetMatch& match, const MatchScore& score, int distinct_games,
                           WallTime now);
  std::optional<NetworkRow> network_that_ends_run(WallTime now);

  // Whether the last generation has been trained and judged. Throws an Error if it never will be,
  // because training has halted.
  bool has_reached_limit(WallTime now);
  // From now on workers get no jobs, and are told that the run is over.
  void finish();

 private:
  template <typename Action>
  auto transact(WallTime now, Action action) {
    return ledger_.transact(now, action);
  }
  void require_sender(const protocol::Sender& sender) const;
  StoredGame read_game(const JobId& id);
  std::vector<std::optional<InspectedProgress>> inspect(const protocol::LeaseRequest& request);
  std::string spare_occasion(const protocol::LeaseRequest& request, WallTime now);
  bool is_at_limit(const RunRow& run) const;
  bool needs_shards(const Context& context) const;
  protocol::Shard last_shard(const protocol::TrainTask& task) const;
  CandidateCheck publish_candidate(const JobId& id, const protocol::TrainResult& result,
                                   WallTime now);
  void remove_spent_files(const Context& context) const;

  const RunDirectory directory_;
  const int generation_limit_;
  RunRow origin_;  // as it was at the start: only for what never changes
  std::atomic<std::int64_t> spare_requests_ = 0;
  std::atomic<bool> finished_ = false;
  std::mutex upload_mutex_;  // a repeated piece can overtake the first
  Ledger ledger_;

  // These are used only within transactions.
  WallTime awake_since_;  // when the server last started, or came out of a pause
  int known_promotions_ = 0;
  WallTime promoted_at_;  // when that count last changed
  // Once a window has had no new rows: the run's games to wait for, unless its last change is
  // another.
  std::int64_t games_before_retry_ = 0;
  std::int64_t change_at_retry_ = 0;
  std::optional<WallTime> shards_failed_;  // when the disk last had no room for them
  bool shards_wanted_ = false;  // until they are written; after a restart a trainer asks again
};

}  // namespace rengo::server
