#include "server/store/schema.h"

#include <array>

namespace rengo::server {
namespace {

constexpr int kApplicationId = 0x526e676f;  // "Rngo"

// Entry n takes a database from version n to n + 1. A released entry never changes.
// Records are in tables of their own, so that scans and small updates do not touch them. A job's
// content has a row for each append, so that progress rewrites nothing.
constexpr std::array kMigrations = {R"sql(
CREATE TABLE run (
  id BLOB PRIMARY KEY, secret BLOB NOT NULL, created INTEGER NOT NULL, preset TEXT NOT NULL,
  seed INTEGER NOT NULL, board_size INTEGER NOT NULL, blocks INTEGER NOT NULL,
  channels INTEGER NOT NULL, architecture TEXT NOT NULL, imported TEXT NOT NULL,
  generation INTEGER NOT NULL, best INTEGER NOT NULL,
  promotions INTEGER NOT NULL, games_issued INTEGER NOT NULL, games INTEGER NOT NULL,
  games_resumed INTEGER NOT NULL, targets INTEGER NOT NULL, moves INTEGER NOT NULL,
  contributors INTEGER NOT NULL, jobs_retired INTEGER NOT NULL,
  training_attempts INTEGER NOT NULL, training_failures INTEGER NOT NULL,
  training_halted INTEGER NOT NULL, last_failure TEXT NOT NULL, trainer_contact INTEGER,
  unaudited_games INTEGER NOT NULL, unaudited_match_games INTEGER NOT NULL,
  unaudited_targets INTEGER NOT NULL, withdrawn_games INTEGER NOT NULL,
  withdrawn_match_games INTEGER NOT NULL, withdrawn_targets INTEGER NOT NULL,
  head INTEGER NOT NULL, growth BLOB, paused INTEGER NOT NULL, seconds REAL NOT NULL,
  clock_at INTEGER NOT NULL, resign_hope REAL NOT NULL, rejections INTEGER NOT NULL,
  alarms_collapse TEXT NOT NULL, alarms_regression TEXT NOT NULL, alarms_rejections TEXT NOT NULL,
  last_change INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE networks (
  generation INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, sha256 BLOB NOT NULL,
  size INTEGER NOT NULL, state TEXT NOT NULL, created INTEGER NOT NULL, rating REAL,
  rating_error REAL, promotion INTEGER, submitted INTEGER NOT NULL, set_aside INTEGER NOT NULL,
  seconds REAL NOT NULL, blocks INTEGER NOT NULL, channels INTEGER NOT NULL, parent INTEGER,
  trainer_state BLOB, games INTEGER NOT NULL, black_wins INTEGER NOT NULL,
  white_wins INTEGER NOT NULL, moves INTEGER NOT NULL
) STRICT;
CREATE INDEX networks_by_hash ON networks (sha256);
CREATE INDEX best_networks ON networks (promotion) WHERE promotion IS NOT NULL;
CREATE INDEX waiting_networks ON networks (generation) WHERE state = 'waiting';
CREATE INDEX networks_with_states ON networks (generation) WHERE trainer_state IS NOT NULL;

CREATE TABLE workers (
  id BLOB PRIMARY KEY, is_trainer INTEGER NOT NULL, sequence INTEGER NOT NULL, lease_end INTEGER,
  machine BLOB NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX workers_by_lease ON workers (lease_end) WHERE lease_end IS NOT NULL;

CREATE TABLE credits (
  worker BLOB PRIMARY KEY, moves INTEGER NOT NULL, games REAL NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX credits_by_moves ON credits (moves DESC);

CREATE TABLE matches (
  id INTEGER PRIMARY KEY, kind TEXT NOT NULL, candidate INTEGER NOT NULL REFERENCES networks,
  opponent INTEGER NOT NULL REFERENCES networks, games INTEGER NOT NULL, threshold REAL NOT NULL,
  wins INTEGER NOT NULL, losses INTEGER NOT NULL, draws INTEGER NOT NULL,
  opened INTEGER NOT NULL, closed INTEGER, decided INTEGER NOT NULL, reach INTEGER NOT NULL,
  duplicates INTEGER NOT NULL, sprt_error REAL, elo0 REAL NOT NULL, elo1 REAL NOT NULL
) STRICT;
CREATE INDEX open_matches ON matches (id) WHERE closed IS NULL;

CREATE TABLE jobs (
  id BLOB PRIMARY KEY, kind TEXT NOT NULL, number INTEGER NOT NULL,
  match_id INTEGER REFERENCES matches, black INTEGER NOT NULL REFERENCES networks,
  white INTEGER NOT NULL REFERENCES networks, state TEXT NOT NULL,
  worker BLOB, epoch INTEGER NOT NULL, progress INTEGER NOT NULL, advanced INTEGER NOT NULL,
  advanced_at INTEGER NOT NULL, files INTEGER NOT NULL, strikes INTEGER NOT NULL, last_striker BLOB,
  adopted_from BLOB, lent_at INTEGER, barred BLOB
) STRICT, WITHOUT ROWID;
CREATE INDEX jobs_waiting ON jobs (match_id IS NULL, progress DESC, number)
  WHERE state = 'waiting' AND kind <> 'train';
CREATE INDEX jobs_struck ON jobs (strikes)
  WHERE state = 'waiting' AND kind <> 'train' AND strikes > 0;
CREATE INDEX jobs_adopted ON jobs (adopted_from) WHERE adopted_from IS NOT NULL;
CREATE INDEX jobs_leased ON jobs (worker, number) WHERE state = 'leased';
CREATE INDEX jobs_by_match ON jobs (match_id, number) WHERE match_id IS NOT NULL;
CREATE UNIQUE INDEX one_open_train_job ON jobs (kind)
  WHERE kind = 'train' AND state IN ('waiting', 'leased');
CREATE TABLE job_contents (
  id BLOB NOT NULL REFERENCES jobs ON DELETE CASCADE, start INTEGER NOT NULL, bytes BLOB NOT NULL,
  PRIMARY KEY (id, start)
) STRICT;

CREATE TABLE games (
  serial INTEGER PRIMARY KEY, id BLOB NOT NULL UNIQUE, number INTEGER NOT NULL,
  match_id INTEGER REFERENCES matches, black INTEGER NOT NULL REFERENCES networks,
  white INTEGER NOT NULL REFERENCES networks, holdout INTEGER NOT NULL, moves INTEGER NOT NULL,
  targets INTEGER NOT NULL, authors INTEGER NOT NULL, black_points REAL NOT NULL,
  uploader BLOB NOT NULL, finished INTEGER NOT NULL, sha256 BLOB NOT NULL,
  unaudited INTEGER NOT NULL, withdrawn INTEGER NOT NULL, board_size INTEGER NOT NULL,
  signature INTEGER NOT NULL, ordinary INTEGER NOT NULL, passed_early INTEGER NOT NULL,
  black_hope REAL, white_hope REAL
) STRICT;
CREATE INDEX played_out_games ON games (serial) WHERE black_hope IS NOT NULL;
CREATE INDEX unaudited_games ON games (withdrawn) WHERE unaudited;
CREATE INDEX games_by_match ON games (match_id, black);
CREATE TABLE game_records (
  serial INTEGER PRIMARY KEY REFERENCES games, bytes BLOB NOT NULL
) STRICT;

CREATE TABLE trainings (
  job BLOB PRIMARY KEY REFERENCES jobs, generation INTEGER NOT NULL, opened INTEGER NOT NULL,
  games INTEGER NOT NULL, targets INTEGER NOT NULL, last_game INTEGER NOT NULL,
  shard_seconds REAL NOT NULL, report BLOB, result TEXT, refusal TEXT,
  first_unaudited INTEGER, holdout_rows INTEGER NOT NULL, blocks INTEGER NOT NULL,
  channels INTEGER NOT NULL, is_growth INTEGER NOT NULL
) STRICT;
CREATE UNIQUE INDEX good_trainings ON trainings (generation)
  WHERE result IS NOT NULL AND NOT is_growth;

CREATE TABLE changes (
  id INTEGER PRIMARY KEY, kind TEXT NOT NULL, generation INTEGER NOT NULL, made INTEGER NOT NULL,
  name TEXT NOT NULL, old_value TEXT NOT NULL, new_value TEXT NOT NULL
) STRICT;

CREATE TABLE target_matches (
  id INTEGER PRIMARY KEY, generation INTEGER NOT NULL REFERENCES networks, target BLOB NOT NULL,
  wins INTEGER NOT NULL, losses INTEGER NOT NULL, draws INTEGER NOT NULL,
  distinct_games INTEGER NOT NULL
) STRICT;
)sql",
                                    R"sql(
ALTER TABLE run ADD on_probation_games INTEGER NOT NULL DEFAULT 0;
ALTER TABLE run ADD on_probation_match_games INTEGER NOT NULL DEFAULT 0;
ALTER TABLE run ADD on_probation_targets INTEGER NOT NULL DEFAULT 0;
ALTER TABLE run ADD distrusted_games INTEGER NOT NULL DEFAULT 0;
ALTER TABLE run ADD distrusted_match_games INTEGER NOT NULL DEFAULT 0;
ALTER TABLE run ADD distrusted_targets INTEGER NOT NULL DEFAULT 0;
ALTER TABLE run ADD audits_contributions INTEGER NOT NULL DEFAULT 0;
ALTER TABLE run ADD audits_checked INTEGER NOT NULL DEFAULT 0;
ALTER TABLE run ADD audits_match_contributions INTEGER NOT NULL DEFAULT 0;
ALTER TABLE run ADD audits_matches_checked INTEGER NOT NULL DEFAULT 0;
ALTER TABLE run ADD audits_failed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE run ADD audits_queued INTEGER NOT NULL DEFAULT 0;
ALTER TABLE run ADD backed_up_at INTEGER;
ALTER TABLE run ADD archived_serial INTEGER NOT NULL DEFAULT 0;
ALTER TABLE networks ADD removed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE networks ADD published INTEGER NOT NULL DEFAULT 0;
CREATE INDEX unpublished_networks ON networks (generation) WHERE NOT published AND NOT removed;
ALTER TABLE workers ADD account INTEGER;
ALTER TABLE workers ADD held_jobs INTEGER NOT NULL DEFAULT 0;
ALTER TABLE jobs ADD cut_size INTEGER NOT NULL DEFAULT 0;
ALTER TABLE jobs ADD cut_sha256 BLOB;
ALTER TABLE job_contents ADD machine BLOB;
ALTER TABLE job_contents ADD moves INTEGER NOT NULL DEFAULT 0;
UPDATE job_contents SET moves = (SELECT progress FROM jobs WHERE id = job_contents.id)
  WHERE start = (SELECT max(start) FROM job_contents AS parts WHERE id = job_contents.id);
CREATE INDEX contents_by_machine ON job_contents (machine) WHERE machine IS NOT NULL;
ALTER TABLE games ADD on_probation INTEGER NOT NULL DEFAULT 0;
ALTER TABLE games ADD account INTEGER;
ALTER TABLE matches ADD contributors INTEGER NOT NULL DEFAULT 0;
ALTER TABLE trainings ADD first_game INTEGER NOT NULL DEFAULT 0;

CREATE TABLE accounts (
  id INTEGER PRIMARY KEY, name TEXT UNIQUE COLLATE NOCASE, role TEXT NOT NULL, token BLOB UNIQUE,
  created INTEGER NOT NULL, seen INTEGER NOT NULL, trust TEXT NOT NULL, quarantine TEXT,
  doubt REAL NOT NULL, failed_at INTEGER, passed_positions INTEGER NOT NULL,
  audits INTEGER NOT NULL, failed_audits INTEGER NOT NULL, queued_audits INTEGER NOT NULL,
  held_jobs INTEGER NOT NULL, moves INTEGER NOT NULL, games REAL NOT NULL,
  refused INTEGER NOT NULL, abandoned INTEGER NOT NULL, abandoned_ahead INTEGER NOT NULL,
  abandoned_behind INTEGER NOT NULL
) STRICT;
CREATE TABLE machines (
  id BLOB PRIMARY KEY, account INTEGER NOT NULL, version TEXT NOT NULL, driver TEXT NOT NULL,
  quarantine TEXT, doubt REAL NOT NULL, sampled INTEGER NOT NULL, failed_audits INTEGER NOT NULL,
  last_fault TEXT NOT NULL, home BLOB, created INTEGER NOT NULL,
  review_after INTEGER, withdrawn_from INTEGER,
  withdrawn_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX machines_by_account ON machines (account, home);
CREATE INDEX machines_to_review ON machines (review_after) WHERE review_after IS NOT NULL;
CREATE INDEX quarantined_machines ON machines (account) WHERE quarantine IS NOT NULL;
CREATE TABLE contributions (
  serial INTEGER NOT NULL, first_move INTEGER NOT NULL, moves INTEGER NOT NULL,
  machine BLOB NOT NULL, audit TEXT NOT NULL, due INTEGER, PRIMARY KEY (serial, first_move)
) STRICT, WITHOUT ROWID;
CREATE INDEX contributions_by_machine ON contributions (machine, serial);
CREATE INDEX audit_queue ON contributions (audit, due) WHERE due IS NOT NULL;
CREATE TABLE invitations (code BLOB PRIMARY KEY, uses_left INTEGER NOT NULL) STRICT, WITHOUT ROWID;
CREATE TABLE bans (
  version TEXT NOT NULL, driver TEXT NOT NULL, PRIMARY KEY (version, driver)
) STRICT, WITHOUT ROWID;
CREATE TABLE seats (
  match_id INTEGER NOT NULL, account INTEGER NOT NULL, number INTEGER NOT NULL,
  PRIMARY KEY (match_id, account, number)
) STRICT, WITHOUT ROWID;

CREATE TABLE alarms (kind TEXT PRIMARY KEY, text TEXT NOT NULL) STRICT, WITHOUT ROWID;
CREATE TABLE archives (
  first_serial INTEGER PRIMARY KEY, last_serial INTEGER NOT NULL, name TEXT NOT NULL,
  sha256 BLOB NOT NULL, published INTEGER NOT NULL
) STRICT;
)sql",
                                    R"sql(
ALTER TABLE trainings ADD games_resumed INTEGER;
ALTER TABLE trainings ADD black_points REAL;
ALTER TABLE trainings ADD moves REAL;
ALTER TABLE trainings ADD resignations INTEGER NOT NULL DEFAULT 0;
ALTER TABLE trainings ADD false_resignations INTEGER NOT NULL DEFAULT 0;
CREATE INDEX matches_by_candidate ON matches (candidate);
CREATE INDEX match_games ON games (serial) WHERE match_id IS NOT NULL;
CREATE INDEX handed_off_games ON games (serial) WHERE authors > 1;
CREATE INDEX games_by_account ON games (account) WHERE account IS NOT NULL;

CREATE TABLE machine_work (
  machine BLOB PRIMARY KEY, moves INTEGER NOT NULL, games REAL NOT NULL,
  last_game INTEGER NOT NULL, timed_moves INTEGER NOT NULL, timed_seconds REAL NOT NULL
) STRICT, WITHOUT ROWID;
INSERT INTO machine_work
  SELECT machine, sum(part.moves), total(1.0 * part.moves / games.moves), max(finished), 0, 0
  FROM contributions AS part JOIN games USING (serial) GROUP BY machine;
CREATE TABLE daily_work (
  day INTEGER NOT NULL, account INTEGER NOT NULL, moves INTEGER NOT NULL, games REAL NOT NULL,
  PRIMARY KEY (day, account)
) STRICT, WITHOUT ROWID;
CREATE INDEX daily_work_by_account ON daily_work (account);
INSERT INTO daily_work
  SELECT finished / 86400000, machines.account, sum(part.moves),
    total(1.0 * part.moves / games.moves)
  FROM contributions AS part JOIN games USING (serial) JOIN machines ON machines.id = machine
  GROUP BY 1, 2;
CREATE TABLE refusals (
  account INTEGER NOT NULL, slot INTEGER NOT NULL, made INTEGER NOT NULL, game BLOB NOT NULL,
  reason TEXT NOT NULL, PRIMARY KEY (account, slot)
) STRICT, WITHOUT ROWID;
CREATE TABLE sgf_archives (
  first_serial INTEGER PRIMARY KEY REFERENCES archives, sha256 BLOB NOT NULL,
  size INTEGER NOT NULL, games INTEGER NOT NULL
) STRICT;
)sql",
                                    "ALTER TABLE trainings ADD promotions INTEGER;"};

constexpr int kVersion = static_cast<int>(kMigrations.size());

}  // namespace

bool prepare_schema(Database& database, Access access, const std::filesystem::path& path) {
  const int version = database.value<int>("PRAGMA user_version");
  const bool is_blank = database.value<int>("SELECT count(*) FROM sqlite_schema") == 0;
  if (!is_blank && database.value<int>("PRAGMA application_id") != kApplicationId) {
    throw Error("{} is not the database of a Rengo run; check the path", path.string());
  }
  if (version < 0 || version > kVersion) {
    throw Error("{} has version {}, and this program reads up to {}; use a newer Rengo",
                path.string(), version, kVersion);
  }
  if (access == Access::read_only) {
    if (is_blank || version == kVersion) return !is_blank;
    throw OlderSchema("{} is from an older Rengo; run 'rengo-server upgrade' on its directory",
                      path.string());
  }
  database.execute(
      "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;"
      "PRAGMA journal_size_limit = 67108864;"
      // In pages and in KiB. A longer log writes the busiest pages back less often.
      "PRAGMA wal_autocheckpoint = 15000; PRAGMA cache_size = -65536; PRAGMA temp_store = MEMORY;"
      // Debian's SQLite would write zeros over each finished job's record.
      "PRAGMA secure_delete = OFF;");
  for (int from = version; from < kVersion; ++from) {
    database.execute(
        fmt::format("BEGIN; {} PRAGMA application_id = {}; PRAGMA user_version = {}; COMMIT;",
                    kMigrations[from], kApplicationId, from + 1));
  }
  return true;
}

}  // namespace rengo::server
