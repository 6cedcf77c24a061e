#include "server/run/verify.h"

#include "engine/network/network_file.h"
#include "server/run/uploads.h"
#include "server/run/window.h"

namespace rengo::server {
namespace {

constexpr int kGamesAtOnce = 1000;

template <typename Check>
void attempt(Findings& findings, const std::string& subject, Check check) {
  try {
    check();
  } catch (const Error& error) {
    findings.damage.push_back(fmt::format("{}: {}", subject, error.what()));
  }
}

void verify_game(Store& store, const GameRow& game) {
  const std::string bytes = store.game_record(game.serial);
  if (sha256(bytes) != game.sha256) throw Error("its record has changed since it was uploaded");
  const GameRecord record = checked_record(bytes);
  if (record.job.id != game.id || !record.result || record.target_count() != game.targets ||
      record.result->points_for(Color::black) != game.black_points) {
    throw Error("its record disagrees with its entry");
  }
}

void verify_games(Store& store, const RunRow& run, Findings& findings) {
  std::int64_t self_play = 0;
  std::vector<GameRow> games = store.games_after(0, kGamesAtOnce);
  for (; !games.empty(); games = store.games_after(games.back().serial, kGamesAtOnce)) {
    for (const GameRow& game : games) {
      ++findings.games;
      if (!game.match_id) ++self_play;
      attempt(findings, "game " + game.id.hex(), [&] { verify_game(store, game); });
    }
  }
  for (const JobRow& job : store.open_jobs()) {
    if (job.kind == JobKind::train) continue;
    attempt(findings, "unfinished game " + job.id.hex(),
            [&] { checked_record(store.job_content(job.id)); });
  }
  if (self_play != run.games) {
    throw Error("it counts {} self-play games, but holds {}", run.games, self_play);
  }
}

void verify_networks(const FileShelf& shelf, Store& store, const RunRow& run, Findings& findings) {
  for (int generation = 0; generation <= run.generation; ++generation) {
    const NetworkRow network = store.network(generation);
    ++findings.networks;
    attempt(findings, "network " + network.name,
            [&] { parse_network(shelf.read(network.sha256)); });
  }
}

// A running server deletes a state as soon as it has a newer one.
void verify_trainer_state(const FileShelf& shelf, Store& store) {
  const auto state = last_trainer_state(store);
  try {
    if (state) shelf.read(*state);
  } catch (const Error&) {
    if (last_trainer_state(store) == state) throw;
  }
}

}  // namespace

Findings verify_run(const RunDirectory& directory, Store& store) {
  Findings findings;
  attempt(findings, "the database", [&] {
    const Store::Transaction view(store);
    for (const std::string& text : store.damage()) {
      findings.damage.push_back("the database: " + text);
    }
    const RunRow run = store.run().value();
    verify_networks(directory.networks(), store, run, findings);
    verify_games(store, run, findings);
  });
  attempt(findings, "the trainer's state",
          [&] { verify_trainer_state(directory.training(), store); });
  return findings;
}

}  // namespace rengo::server
