#include "server/cli/inspect.h"

#include <unistd.h>

#include <fstream>

#include "common/command.h"
#include "common/json.h"
#include "common/log.h"
#include "engine/play/record_sgf.h"
#include "server/cli/stored_run.h"
#include "server/run/status.h"
#include "server/run/verify.h"

namespace rengo::server {
namespace {

namespace fs = std::filesystem;

constexpr int kGamesAtOnce = 1000;

RunRow existing_run(const RunDirectory& directory) {
  if (auto run = stored_run(directory)) return std::move(*run);
  throw Error("there is no run in '{}'; check the path, or create one with 'rengo-server start'",
              directory.root().string());
}

struct OpenRun {
  explicit OpenRun(const std::string& path)
      : directory(path),
        row(existing_run(directory)),
        store(directory.database(), Access::read_only) {}

  RunDirectory directory;
  RunRow row;
  Store store;
};

// A database that may be read, and yet does not open, is a finding like any other.
Findings examine(const std::string& path) {
  const RunDirectory directory(path);
  if (directory.has_database() && access(directory.database().c_str(), R_OK) == 0) {
    try {
      stored_run(directory);
    } catch (const Error& error) {
      return {.damage = {error.what()}};
    }
  }
  OpenRun run(path);
  return verify_run(run.directory, run.store);
}

NetworkRow choose_network(OpenRun& run, const std::string& which) {
  const std::string name = lower_case(trim(which));
  if (name == "best") return run.store.network(run.row.best);
  const auto number = parse_integer(name);
  const auto found = number && std::in_range<int>(*number)
                         ? run.store.find_network(static_cast<int>(*number))
                         : run.store.find_network(name);
  if (found) return *found;
  throw Error(
      "the run has no network {}; give 'best', a generation from 0 to {}, or a name such as {}",
      excerpt(which), run.row.generation, run.store.network(run.row.generation).name);
}

std::string sgf_of(Store& store, const GameRow& game) {
  try {
    return record_to_sgf(parse_record(store.game_record(game.serial)), [&](const Sha256& hash) {
      const auto generation = store.generation_as_best(hash);
      return generation ? store.network(*generation).name : hash.brief();
    });
  } catch (const Error& error) {
    throw Error("cannot export game {}: {}; run 'rengo-server check'", game.id.hex(), error.what());
  }
}

// An export can be made again, and flushing each of a million files would take hours.
void write_plainly(const fs::path& path, const std::string& text) {
  std::ofstream file(path, std::ios::binary);
  file << text;
  file.close();
  if (!file) {
    throw Error("cannot write {}: {}; check its permissions and the free space", path.string(),
                system_error_text());
  }
}

}  // namespace

int show_status(const std::string& directory, bool json) {
  OpenRun run(directory);
  const Store::Transaction view(run.store);
  const Status status = status_of(run.store, run.store.run().value(), wall_now());
  fmt::print("{}", json ? to_json(status) + "\n" : to_text(status));
  return kExitDone;
}

int export_network(const std::string& directory, const std::string& which,
                   const std::string& output, bool json) {
  OpenRun run(directory);
  const NetworkRow network = choose_network(run, which);
  write_file_durably(output, run.directory.networks().read(network.sha256));
  log::info("wrote {} to {}", network.name, output);
  if (json) {
    fmt::print("{}\n", dump_json({{"name", network.name}, {"sha256", network.sha256.hex()}}));
  }
  return kExitDone;
}

int export_games(const std::string& directory, const std::string& output, bool json) {
  OpenRun run(directory);
  std::error_code error;
  fs::create_directories(output, error);
  if (error) {
    throw Error("cannot create the folder '{}': {}; check the path", output, error.message());
  }
  std::int64_t count = 0;
  const Store::Transaction view(run.store);
  std::vector<GameRow> games = run.store.games_after(0, kGamesAtOnce);
  for (; !games.empty(); games = run.store.games_after(games.back().serial, kGamesAtOnce)) {
    for (const GameRow& game : games) {
      if (game.match_id) continue;
      write_plainly(fs::path(output) / (game.id.hex() + ".sgf"), sgf_of(run.store, game));
      ++count;
    }
  }
  log::info("wrote {} games to {}", count, output);
  if (json) fmt::print("{}\n", dump_json({{"games", count}}));
  return kExitDone;
}

int check_run(const std::string& directory, bool json) {
  const Findings findings = examine(directory);
  for (const std::string& damage : findings.damage) log::error("{}", damage);
  if (json) {
    fmt::print("{}\n", dump_json(as_json(findings)));
  } else {
    fmt::print("checked the database, {} games and {} networks: {}\n", findings.games,
               findings.networks, findings.damage.empty() ? "all sound" : "damage found");
  }
  return findings.damage.empty() ? kExitDone : kExitFailed;
}

}  // namespace rengo::server
