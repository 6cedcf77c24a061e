#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "server/store/sqlite.h"
#include "server/store/tables.h"

namespace rengo::server {

struct GameAverages {
  double black_points = 0;
  double moves = 0;
};

struct GameEndings {
  std::int64_t games = 0;
  std::int64_t black_wins = 0;
  std::int64_t white_wins = 0;
  std::int64_t short_games = 0;
};

// One append to a job's content.
struct JobPart {
  std::int64_t end = 0;             // bytes, with the earlier parts
  int moves = 0;                    // likewise
  std::optional<WorkerId> machine;  // that delivered it, if that had an account
};

struct ContributorCounts {
  std::int64_t volunteers = 0;
  std::int64_t on_probation = 0;
  std::int64_t quarantined = 0;
  std::int64_t quarantined_machines = 0;

  void fields(auto&& field) {
    field("volunteers", volunteers);
    field("on_probation", on_probation);
    field("quarantined", quarantined);
    field("quarantined_machines", quarantined_machines);
  }
};

struct Leader {
  std::string name;
  std::int64_t moves = 0;
  double games = 0;

  void fields(auto&& field) {
    field("name", name);
    field("moves", moves);
    field("games", games);
  }
};

struct GameSearch {
  bool fits(const GameRow& game) const {
    return game.match_id.has_value() == of_matches && (!match || game.match_id == match) &&
           (!network || game.black == network || game.white == network) &&
           (!account || game.account == account) && (!handed_off || game.authors > 1) &&
           (!black_points || game.black_points == black_points);
  }

  std::int64_t from = 0;  // the highest serial
  bool of_matches = false;
  std::optional<int> match;
  std::optional<int> network;
  std::optional<AccountId> account;
  bool handed_off = false;
  std::optional<double> black_points;
};

struct DatabaseSize {
  std::int64_t used = 0;  // bytes
  std::int64_t free = 0;  // within the file
};

// A run's database. One thread at a time; another thread opens a read-only Store of its own.
class Store {
 public:
  // Rolls back unless it is committed. On a read-only Store it is one unchanging view.
  class Transaction {
   public:
    explicit Transaction(Store& store);
    Transaction(const Transaction&) = delete;
    Transaction& operator=(const Transaction&) = delete;
    ~Transaction();

    // The changes are on disk when this returns.
    void commit();

   private:
    Database* database_;
  };

  Store(const std::filesystem::path& path, Access access);

  // Rises with every row that is written. Nothing if a failure has ended the transaction.
  std::optional<std::int64_t> changes() const {
    return database_.is_in_transaction() ? std::optional(database_.changes()) : std::nullopt;
  }

  // Writes one unchanging view of the database to a new file. Not within a transaction.
  void copy_to(const std::filesystem::path& path);

  // Inserts the row, or replaces the one with its key.
  template <typename Row>
  void save(const Row& row);

  // Nothing until the run has been created.
  std::optional<RunRow> run();
  // Before it is saved under another id.
  void drop_run();

  NetworkRow network(int generation);
  std::optional<NetworkRow> find_network(int generation);
  std::optional<NetworkRow> find_network(const std::string& name);
  std::optional<NetworkRow> find_network(const Sha256& hash);
  std::vector<NetworkRow> newest_networks(int count);
  std::vector<NetworkRow> networks_after(int generation);  // the oldest first, as are the next two
  std::vector<NetworkRow> waiting_networks();
  std::vector<NetworkRow> networks_with_states();
  // Both have been the best, and were neither set aside nor rolled back.
  std::optional<NetworkRow> newest_rated_network(int max_generation);
  std::optional<NetworkRow> newest_former_best(int max_generation);
  // Of an ordinary self-play game. Unlike save(), it leaves the indexes alone.
  void count_for_network(const GameRow& game);
  // Nothing unless a network with this hash is or has been the best.
  std::optional<int> generation_as_best(const Sha256& hash);
  // The generations that have been the best, from the present one backwards, without those that
  // were set aside or rolled back.
  std::vector<int> newest_bests(int count);

  std::optional<WorkerRow> worker(const WorkerId& id);
  std::vector<WorkerRow> workers_expired_by(WallTime time);
  int players_with_a_job(WallTime now);
  // Every running lease lasts until `end`, and every leased job counts as active at `now`.
  void restart_leases(WallTime now, WallTime end);

  std::optional<CreditRow> credit(const WorkerId& worker);
  std::vector<CreditRow> most_credited(int count);
  std::int64_t credit_count();

  std::optional<JobRow> job(const JobId& id);
  std::vector<JobRow> jobs_leased_to(const WorkerId& worker);
  // With fewer strikes than that. The most advanced first.
  std::vector<JobRow> waiting_games(JobKind kind, const WorkerId& worker, int count, int strikes);
  // With at least that many, which is not 0. A match game if there is one.
  std::optional<JobRow> waiting_game_with_strikes(int strikes);
  int open_jobs_adopted_from(const WorkerId& worker);
  std::vector<JobRow> jobs_of_match(int match_id);
  std::vector<JobRow> jobs_of_match_game(int match_id, std::int64_t number);
  // One that was never lent, or not between these times. The first or the last in its match.
  std::optional<JobRow> waiting_game_to_lend(int match_id, WallTime from, WallTime to,
                                             bool is_last);
  std::vector<JobRow> open_jobs();
  std::optional<JobRow> open_train_job();
  // A game's record so far, or a train job's task.
  std::string job_content(const JobId& id);
  std::int64_t job_content_size(const JobId& id);  // 0 if there is none
  std::vector<JobPart> job_parts(const JobId& id);
  void append_job_content(const JobId& id, std::string_view bytes, int moves = 0,
                          const std::optional<WorkerId>& machine = {});
  // The parts that start at or after `from`.
  void drop_job_content(const JobId& id, std::int64_t from = 0);

  // Puts the game in the place of its job, and returns its serial.
  std::int64_t add_game(GameRow game, std::string_view record);
  std::optional<GameRow> game(const JobId& id);
  GameRow game_at(std::int64_t serial);
  // Nothing if it is only in an archive. A match game's always stays.
  std::optional<std::string> game_record(std::int64_t serial);
  std::int64_t last_game_serial();
  std::vector<GameRow> games_of_match(int match_id);  // the newest first
  // In the order of arrival.
  std::vector<GameRow> games_after(std::int64_t serial, int count);
  // These three leave withdrawn games out.
  GameAverages self_play_averages_after(std::int64_t serial);
  // Of the ordinary games, without the bootstrap network's.
  GameEndings self_play_endings_after(std::int64_t serial);
  // From the newest game of that promotion's network backwards, through the earlier bests that are
  // not set aside, for as long as `visit` returns true.
  void visit_self_play_games(int last_promotion, int max_networks,
                             const std::function<bool(const GameRow&)>& visit);
  std::vector<GameRow> newest_played_out_games(int count);
  void set_unaudited_games_withdrawn(bool withdrawn);
  std::int64_t withdrawn_self_play_games_after(std::int64_t serial);

  std::optional<MatchRow> last_match();
  std::vector<MatchRow> matches();  // the oldest first, as are the next two
  std::vector<MatchRow> open_matches();
  std::vector<MatchRow> matches_with_unaudited_games();
  std::vector<MatchRow> newest_matches(int count);

  std::optional<TrainingRow> training(const JobId& job);
  // These two made a candidate.
  std::optional<TrainingRow> last_good_training();
  std::optional<TrainingRow> training_of(int generation);
  // The first generation that was trained on a window with a game that is withdrawn now.
  std::optional<int> first_generation_of_withdrawn_games();

  std::vector<ChangeRow> changes_after(std::int64_t id);
  std::vector<TargetRow> target_matches();  // the oldest first
  std::optional<TargetRow> last_target_match();
  void drop_target_matches();

  // These are in store_trust.cpp.
  AccountRow account(AccountId id);
  std::optional<AccountRow> find_account(AccountId id);
  std::optional<AccountRow> find_account(const std::string& name);  // in any letter case
  std::optional<AccountRow> find_account(const Sha256& token);
  AccountId last_account_id();
  // The most moves first.
  std::vector<AccountRow> accounts(int count);
  ContributorCounts contributor_counts();
  // Both count established volunteers that are not quarantined, and the first stops at `most`.
  int contributors_seen_since(WallTime time, int most);
  int contributors_failed_since(WallTime time);
  void revoke_tokens_and_invitations();
  std::optional<InvitationRow> invitation(const Sha256& code);
  std::vector<BanRow> bans();
  void drop_ban(const BanRow& ban);
  std::optional<MachineRow> machine(const WorkerId& id);
  std::vector<MachineRow> machines_of(AccountId account);
  std::vector<MachineRow> machines_at(AccountId account, const WorkerId& home);  // the newest first
  // Whose ids start so, in hexadecimal; all of them for an empty text.
  std::vector<MachineRow> machines_starting(const std::string& digits);
  std::optional<MachineRow> machine_to_review();
  void review_machines_of(AccountId account);
  std::vector<JobId> jobs_with_moves_of(const WorkerId& machine);
  std::vector<ContributionRow> contributions_to(std::int64_t serial);
  std::vector<ContributionRow> contributions_of(const WorkerId& machine, std::int64_t after_serial,
                                                int games);
  std::vector<ContributionRow> newest_contributions_of(const WorkerId& machine, int count);
  // That is due by `time`: the longest due, or with `is_newest` the shortest.
  std::optional<ContributionRow> queued_audit(AuditState state, WallTime time, bool is_newest);
  std::vector<std::int64_t> seats_of(int match_id, AccountId account);
  // The first generation whose window may have had this game, and was chosen by that time.
  std::optional<int> first_generation_with_game(std::int64_t serial, WallTime time);

  // These are in store_upkeep.cpp.
  std::vector<AlarmRow> alarms();
  void drop_alarm(const std::string& kind);
  std::vector<ArchiveRow> archives();
  // The one with this game, or else the last before it.
  std::optional<ArchiveRow> archive_at(std::int64_t serial);
  // The oldest archive and the newest network, but for files with these hashes.
  std::optional<ArchiveRow> unpublished_archive(const std::set<Sha256>& except);
  std::optional<NetworkRow> unpublished_network(const std::set<Sha256>& except);
  // Rejected or skipped, never the best, and with a file but no trainer's state.
  std::vector<NetworkRow> discarded_networks(int max_generation);
  void drop_self_play_records(std::int64_t first_serial, std::int64_t last_serial);
  void forget_publications();
  DatabaseSize size();

  // These are in store_reports.cpp. Each "from" goes backwards from there.
  std::vector<NetworkRow> networks_from(std::int64_t generation, int count);
  std::vector<int> rated_generations();
  // The last that made a candidate.
  std::optional<TrainingRow> training_up_to(std::int64_t generation);
  std::optional<MatchRow> find_match(std::int64_t id);
  std::optional<MatchRow> gate_of(int generation);  // its last
  std::vector<MatchRow> matches_from(std::int64_t id, std::optional<int> network, int count);
  // Every game that fits, among others that do not, for as long as `visit` returns true.
  void visit_games(const GameSearch& search, const std::function<bool(const GameRow&)>& visit);
  // About as many, if the clock was ever set back.
  std::int64_t games_before(WallTime time);
  std::optional<MachineWorkRow> machine_work(const WorkerId& machine);
  std::vector<MachineRow> machines_by_last_game(AccountId account, std::int64_t skipped, int count);
  void add_daily_work(const DailyWorkRow& work);
  std::vector<DailyWorkRow> newest_daily_work(AccountId account, int count);
  // Accounts with a name and no quarantine, by their moves of one day or of all.
  std::vector<Leader> leaders(std::optional<std::int64_t> day, std::int64_t skipped, int count);
  std::int64_t leaders_ahead_of(const AccountRow& account);
  std::vector<RefusalRow> refusals_of(AccountId account);  // the newest first
  std::vector<ArchiveRow> archives_from(std::int64_t serial, int count);
  std::optional<ArchiveRow> archive_without_sgf(std::int64_t after_serial);  // the oldest
  std::optional<SgfArchiveRow> sgf_archive(std::int64_t first_serial);
  void forget_sgf_archives();

  // What SQLite finds wrong with its pages, indexes and references.
  std::vector<std::string> damage();

 private:
  Database database_;
  Access access_;
  bool has_tables_;
};

}  // namespace rengo::server
