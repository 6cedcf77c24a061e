#include "server/store/store.h"

#include "server/store/rows.h"
#include "server/store/schema.h"

namespace rengo::server {
namespace {

NetworkRow required(std::optional<NetworkRow> network) {
  if (!network) throw Error("the database lacks a network; restore it from a backup");
  return std::move(*network);
}

}  // namespace

Store::Transaction::Transaction(Store& store) : database_(&store.database_) {
  database_->change(store.access_ == Access::read_only ? "BEGIN" : "BEGIN IMMEDIATE");
}

Store::Transaction::~Transaction() {
  if (database_ != nullptr) database_->roll_back();
}

void Store::Transaction::commit() {
  database_->change("COMMIT");
  database_ = nullptr;
}

Store::Store(const std::filesystem::path& path, Access access)
    : database_(path, access),
      access_(access),
      has_tables_(prepare_schema(database_, access, path)) {}

void Store::copy_to(const std::filesystem::path& path) {
  Database target(path, Access::read_write);
  database_.copy_to(target);
}

template void Store::save(const RunRow&);
template void Store::save(const NetworkRow&);
template void Store::save(const WorkerRow&);
template void Store::save(const CreditRow&);
template void Store::save(const JobRow&);
template void Store::save(const GameRow&);
template void Store::save(const MatchRow&);
template void Store::save(const TrainingRow&);
template void Store::save(const ChangeRow&);
template void Store::save(const TargetRow&);

std::optional<RunRow> Store::run() {
  return has_tables_ ? first<RunRow>(database_, "") : std::nullopt;
}

void Store::drop_run() {
  database_.change("DELETE FROM run");
}

NetworkRow Store::network(int generation) {
  return required(find_network(generation));
}

std::optional<NetworkRow> Store::find_network(int generation) {
  return first<NetworkRow>(database_, "WHERE generation = ?", generation);
}

std::optional<NetworkRow> Store::find_network(const std::string& name) {
  return first<NetworkRow>(database_, "WHERE name = ?", name);
}

std::optional<NetworkRow> Store::find_network(const Sha256& hash) {
  return first<NetworkRow>(database_, "WHERE sha256 = ? ORDER BY removed", hash);
}

std::vector<NetworkRow> Store::newest_networks(int count) {
  return all<NetworkRow>(database_, "ORDER BY generation DESC LIMIT ?", count);
}

std::vector<NetworkRow> Store::networks_after(int generation) {
  return all<NetworkRow>(database_, "WHERE generation > ? ORDER BY generation", generation);
}

std::vector<NetworkRow> Store::waiting_networks() {
  return all<NetworkRow>(database_, "WHERE state = 'waiting' ORDER BY generation");
}

std::vector<NetworkRow> Store::networks_with_states() {
  return all<NetworkRow>(database_, "WHERE trainer_state IS NOT NULL ORDER BY generation");
}

std::optional<NetworkRow> Store::newest_rated_network(int max_generation) {
  return first<NetworkRow>(
      database_,
      "NOT INDEXED WHERE rating IS NOT NULL AND promotion IS NOT NULL AND generation <= ? "
      "AND NOT set_aside AND state <> 'rolled_back' ORDER BY generation DESC LIMIT 1",
      max_generation);
}

std::optional<NetworkRow> Store::newest_former_best(int max_generation) {
  return first<NetworkRow>(
      database_,
      "NOT INDEXED WHERE promotion IS NOT NULL AND generation <= ? AND NOT set_aside "
      "AND state <> 'rolled_back' ORDER BY generation DESC LIMIT 1",
      max_generation);
}

void Store::count_for_network(const GameRow& game) {
  database_.change(
      "UPDATE networks SET games = games + 1, black_wins = black_wins + (?1 = 1), "
      "white_wins = white_wins + (?1 = 0), moves = moves + ?2 WHERE generation = ?3",
      game.black_points, game.moves, game.black);
}

std::optional<int> Store::generation_as_best(const Sha256& hash) {
  // SQLite takes the generation from the row with the maximum.
  return database_.value<std::optional<int>>(
      "SELECT generation, max(promotion) FROM networks INDEXED BY networks_by_hash "
      "WHERE sha256 = ? AND promotion IS NOT NULL",
      hash);
}

std::vector<int> Store::newest_bests(int count) {
  Statement statement = database_.query(
      "SELECT generation FROM networks INDEXED BY best_networks WHERE promotion IS NOT NULL "
      "AND NOT set_aside AND state <> 'rolled_back' ORDER BY promotion DESC LIMIT ?",
      count);
  std::vector<int> generations;
  while (statement.step()) generations.push_back(statement.next<int>());
  if (generations.empty()) throw Error("the database lacks a network; restore it from a backup");
  return generations;
}

std::optional<WorkerRow> Store::worker(const WorkerId& id) {
  return first<WorkerRow>(database_, "WHERE id = ?", id);
}

std::vector<WorkerRow> Store::workers_expired_by(WallTime time) {
  return all<WorkerRow>(database_, "WHERE lease_end < ?", time);
}

int Store::players_with_a_job(WallTime now) {
  return database_.value<int>(
      "SELECT count(*) FROM workers WHERE lease_end >= ? AND NOT is_trainer "
      "AND EXISTS (SELECT 1 FROM jobs WHERE state = 'leased' AND worker = workers.id)",
      now);
}

void Store::restart_leases(WallTime now, WallTime end) {
  database_.change("UPDATE workers SET lease_end = ? WHERE lease_end > 0", end);
  database_.change("UPDATE jobs SET advanced_at = ? WHERE state = 'leased'", now);
}

std::optional<CreditRow> Store::credit(const WorkerId& worker) {
  return first<CreditRow>(database_, "WHERE worker = ?", worker);
}

std::vector<CreditRow> Store::most_credited(int count) {
  return all<CreditRow>(database_, "ORDER BY moves DESC LIMIT ?", count);
}

std::int64_t Store::credit_count() {
  return database_.value<std::int64_t>("SELECT count(*) FROM credits");
}

std::optional<JobRow> Store::job(const JobId& id) {
  return first<JobRow>(database_, "WHERE id = ?", id);
}

std::vector<JobRow> Store::jobs_leased_to(const WorkerId& worker) {
  return all<JobRow>(
      database_, "WHERE state = 'leased' AND worker = ? ORDER BY match_id IS NULL, number", worker);
}

std::vector<JobRow> Store::waiting_games(JobKind kind, const WorkerId& worker, int count,
                                         int strikes) {
  return all<JobRow>(database_,
                     "INDEXED BY jobs_waiting "
                     "WHERE state = 'waiting' AND kind <> 'train' AND (match_id IS NULL) = ? "
                     "AND strikes < ? AND barred IS NOT ? "
                     "ORDER BY match_id IS NULL, progress DESC, number LIMIT ?",
                     kind == JobKind::self_play, strikes, worker, count);
}

std::optional<JobRow> Store::waiting_game_with_strikes(int strikes) {
  return first<JobRow>(database_,
                       "INDEXED BY jobs_struck "
                       "WHERE state = 'waiting' AND kind <> 'train' AND strikes > 0 "
                       "AND strikes >= ? ORDER BY match_id IS NULL, progress DESC, number LIMIT 1",
                       strikes);
}

int Store::open_jobs_adopted_from(const WorkerId& worker) {
  return database_.value<int>(
      "SELECT count(*) FROM jobs WHERE adopted_from = ? AND state IN ('waiting', 'leased')",
      worker);
}

std::vector<JobRow> Store::jobs_of_match(int match_id) {
  return all<JobRow>(database_, "WHERE match_id = ?", match_id);
}

std::vector<JobRow> Store::jobs_of_match_game(int match_id, std::int64_t number) {
  return all<JobRow>(database_, "WHERE match_id = ? AND number = ?", match_id, number);
}

std::optional<JobRow> Store::waiting_game_to_lend(int match_id, WallTime from, WallTime to,
                                                  bool is_last) {
  return first<JobRow>(database_,
                       "WHERE match_id = ? AND state = 'waiting' "
                       "AND (lent_at IS NULL OR lent_at NOT BETWEEN ? AND ?) "
                       "ORDER BY lent_at, progress, number * ? LIMIT 1",
                       match_id, from, to, is_last ? -1 : 1);
}

std::vector<JobRow> Store::open_jobs() {
  return all<JobRow>(database_, "WHERE state IN ('waiting', 'leased')");
}

std::optional<JobRow> Store::open_train_job() {
  return first<JobRow>(database_, "WHERE kind = 'train' AND state IN ('waiting', 'leased')");
}

std::string Store::job_content(const JobId& id) {
  std::string bytes;
  Statement parts =
      database_.query("SELECT bytes FROM job_contents WHERE id = ? ORDER BY start", id);
  while (parts.step()) bytes += parts.next<std::string_view>();
  return bytes;
}

std::int64_t Store::job_content_size(const JobId& id) {
  Statement last = database_.query(
      "SELECT start + length(bytes) FROM job_contents WHERE id = ? ORDER BY start DESC LIMIT 1",
      id);
  return last.step() ? last.next<std::int64_t>() : 0;
}

std::vector<JobPart> Store::job_parts(const JobId& id) {
  std::vector<JobPart> parts;
  Statement rows = database_.query(
      "SELECT start + length(bytes), moves, machine FROM job_contents WHERE id = ? ORDER BY start",
      id);
  while (rows.step()) {
    parts.push_back(
        {rows.next<std::int64_t>(), rows.next<int>(), rows.next<std::optional<WorkerId>>()});
  }
  return parts;
}

void Store::append_job_content(const JobId& id, std::string_view bytes, int moves,
                               const std::optional<WorkerId>& machine) {
  database_.change("INSERT INTO job_contents VALUES (?, ?, ?, ?, ?)", id, job_content_size(id),
                   Blob{bytes}, machine, moves);
}

void Store::drop_job_content(const JobId& id, std::int64_t from) {
  database_.change("DELETE FROM job_contents WHERE id = ? AND start >= ?", id, from);
}

std::int64_t Store::add_game(GameRow game, std::string_view record) {
  game.serial = last_game_serial() + 1;
  save(game);
  database_.change("INSERT INTO game_records VALUES (?, ?)", game.serial, Blob{record});
  database_.change("DELETE FROM jobs WHERE id = ?", game.id);
  return game.serial;
}

GameRow Store::game_at(std::int64_t serial) {
  const auto game = first<GameRow>(database_, "WHERE serial = ?", serial);
  if (!game) throw Error("the database lacks a game; run 'rengo-server check'");
  return *game;
}

std::optional<GameRow> Store::game(const JobId& id) {
  return first<GameRow>(database_, "WHERE id = ?", id);
}

std::optional<std::string> Store::game_record(std::int64_t serial) {
  Statement record = database_.query("SELECT bytes FROM game_records WHERE serial = ?", serial);
  return record.step() ? std::optional(record.next<std::string>()) : std::nullopt;
}

std::int64_t Store::last_game_serial() {
  return database_.value<std::int64_t>("SELECT coalesce(max(serial), 0) FROM games");
}

std::vector<GameRow> Store::games_of_match(int match_id) {
  return all<GameRow>(database_, "WHERE match_id = ? ORDER BY serial DESC", match_id);
}

std::vector<GameRow> Store::games_after(std::int64_t serial, int count) {
  return all<GameRow>(database_, "WHERE serial > ? ORDER BY serial LIMIT ?", serial, count);
}

GameAverages Store::self_play_averages_after(std::int64_t serial) {
  Statement statement = database_.query(
      "SELECT avg(black_points), avg(moves) FROM games NOT INDEXED "
      "WHERE serial > ? AND match_id IS NULL AND NOT withdrawn",
      serial);
  statement.step();
  return {statement.next<double>(), statement.next<double>()};
}

GameEndings Store::self_play_endings_after(std::int64_t serial) {
  Statement statement = database_.query(
      "SELECT count(*), total(black_points = 1), total(black_points = 0), total(passed_early) "
      "FROM games NOT INDEXED WHERE serial > ? AND ordinary AND black > 0 AND NOT withdrawn",
      serial);
  statement.step();
  return {statement.next<std::int64_t>(), statement.next<std::int64_t>(),
          statement.next<std::int64_t>(), statement.next<std::int64_t>()};
}

void Store::visit_self_play_games(int last_promotion, int max_networks,
                                  const std::function<bool(const GameRow&)>& visit) {
  Statement networks = database_.query(
      "SELECT generation FROM networks WHERE promotion <= ? AND NOT set_aside "
      "ORDER BY promotion DESC LIMIT ?",
      last_promotion, max_networks);
  while (networks.step()) {
    const int generation = networks.next<int>();
    Statement games = select<GameRow>(
        database_, "WHERE match_id IS NULL AND black = ? AND NOT withdrawn ORDER BY serial DESC",
        generation);
    while (const auto game = next_row<GameRow>(games)) {
      if (!visit(*game)) return;
    }
  }
}

std::vector<GameRow> Store::newest_played_out_games(int count) {
  return all<GameRow>(database_,
                      "INDEXED BY played_out_games WHERE black_hope IS NOT NULL AND NOT withdrawn "
                      "ORDER BY serial DESC LIMIT ?",
                      count);
}

std::int64_t Store::withdrawn_self_play_games_after(std::int64_t serial) {
  return database_.value<std::int64_t>(
      "SELECT count(*) FROM games NOT INDEXED WHERE serial > ? AND match_id IS NULL AND withdrawn",
      serial);
}

void Store::set_unaudited_games_withdrawn(bool withdrawn) {
  database_.change("UPDATE games SET withdrawn = ? WHERE unaudited AND withdrawn = ?", withdrawn,
                   !withdrawn);
}

std::optional<MatchRow> Store::last_match() {
  return first<MatchRow>(database_, "ORDER BY id DESC LIMIT 1");
}

std::vector<MatchRow> Store::matches() {
  return all<MatchRow>(database_, "ORDER BY id");
}

std::vector<MatchRow> Store::open_matches() {
  return all<MatchRow>(database_, "WHERE closed IS NULL ORDER BY id");
}

std::vector<MatchRow> Store::newest_matches(int count) {
  return all<MatchRow>(database_, "ORDER BY id DESC LIMIT ?", count);
}

std::vector<MatchRow> Store::matches_with_unaudited_games() {
  return all<MatchRow>(
      database_,
      "WHERE EXISTS (SELECT 1 FROM games WHERE match_id = matches.id AND unaudited) ORDER BY id");
}

std::optional<TrainingRow> Store::training(const JobId& job) {
  return first<TrainingRow>(database_, "WHERE job = ?", job);
}

std::optional<TrainingRow> Store::last_good_training() {
  return first<TrainingRow>(
      database_, "WHERE result IS NOT NULL AND NOT is_growth ORDER BY generation DESC LIMIT 1");
}

std::optional<TrainingRow> Store::training_of(int generation) {
  return first<TrainingRow>(
      database_, "WHERE result IS NOT NULL AND NOT is_growth AND generation = ?", generation);
}

std::optional<int> Store::first_generation_of_withdrawn_games() {
  // Games are withdrawn all at once, so if any of a window is, its first is too.
  return database_.value<std::optional<int>>(
      "SELECT min(generation) FROM trainings CROSS JOIN games ON serial = first_unaudited "
      "WHERE result IS NOT NULL AND NOT is_growth AND withdrawn");
}

std::vector<ChangeRow> Store::changes_after(std::int64_t id) {
  return all<ChangeRow>(database_, "WHERE id > ? ORDER BY id", id);
}

std::vector<TargetRow> Store::target_matches() {
  return all<TargetRow>(database_, "ORDER BY id");
}

std::optional<TargetRow> Store::last_target_match() {
  return first<TargetRow>(database_, "ORDER BY id DESC LIMIT 1");
}

void Store::drop_target_matches() {
  database_.change("DELETE FROM target_matches");
}

std::vector<std::string> Store::damage() {
  std::vector<std::string> findings;
  for (Statement pages = database_.query("PRAGMA integrity_check"); pages.step();) {
    if (auto text = pages.next<std::string>(); text != "ok") findings.push_back(std::move(text));
  }
  for (Statement links = database_.query("PRAGMA foreign_key_check"); links.step();) {
    findings.push_back(
        fmt::format("a row of {} refers to one that is gone", links.next<std::string>()));
  }
  return findings;
}

}  // namespace rengo::server
