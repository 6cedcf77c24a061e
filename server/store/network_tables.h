#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "common/clock.h"
#include "common/ids.h"

// Networks, how they were trained, and how they did.
namespace rengo::server {

// A skipped network was still waiting for the gate when a newer one came. A guest was submitted for
// matches only.
enum class NetworkState {
  bootstrap,
  waiting,
  gating,
  promoted,
  rejected,
  skipped,
  rolled_back,
  guest
};
constexpr auto enum_names(NetworkState /*tag*/) {
  return std::to_array<std::string_view>({"bootstrap", "waiting", "gating", "promoted", "rejected",
                                          "skipped", "rolled_back", "guest"});
}

struct NetworkRow {
  static constexpr std::string_view kTable = "networks";

  int generation = 0;
  std::string name;
  Sha256 sha256;
  std::int64_t size = 0;  // bytes
  NetworkState state = NetworkState::waiting;
  WallTime created;
  std::optional<double> rating;        // Elo above the bootstrap
  std::optional<double> rating_error;  // its standard deviation
  std::optional<int> promotion;        // the run's count of those when it last became the best
  bool submitted = false;              // by the operator
  bool set_aside = false;              // its games are not trained on
  double seconds = 0;                  // the run's, when it came
  int blocks = 0;                      // both are 0 if no run can train it
  int channels = 0;
  std::optional<int> parent;            // the head that it was trained from
  std::optional<Sha256> trainer_state;  // while that file is kept
  // Of its ordinary self-play games.
  std::int64_t games = 0;
  std::int64_t black_wins = 0;
  std::int64_t white_wins = 0;
  std::int64_t moves = 0;
  bool removed = false;    // its file, since it never was the best
  bool published = false;  // in the bucket

  void fields(auto&& field) {
    field("generation", generation);
    field("name", name);
    field("sha256", sha256);
    field("size", size);
    field("state", state);
    field("created", created);
    field("rating", rating);
    field("rating_error", rating_error);
    field("promotion", promotion);
    field("submitted", submitted);
    field("set_aside", set_aside);
    field("seconds", seconds);
    field("blocks", blocks);
    field("channels", channels);
    field("parent", parent);
    field("trainer_state", trainer_state);
    field("games", games);
    field("black_wins", black_wins);
    field("white_wins", white_wins);
    field("moves", moves);
    field("removed", removed);
    field("published", published);
  }
};

enum class MatchKind { gate, rating, requested };
constexpr auto enum_names(MatchKind /*tag*/) {
  return std::to_array<std::string_view>({"gate", "rating", "requested"});
}

// Games 2n and 2n + 1 share an opening, and the candidate is Black in the first.
struct MatchRow {
  static constexpr std::string_view kTable = "matches";

  int id = 0;
  MatchKind kind = MatchKind::gate;
  int candidate = 0;  // generations
  int opponent = 0;
  int games = 0;  // planned
  double threshold = 0;
  int wins = 0;  // the candidate's
  int losses = 0;
  int draws = 0;
  WallTime opened;
  std::optional<WallTime> closed;
  bool decided = false;  // closed on the strength of its games, and not abandoned
  int reach = 0;         // its games count up to, but without, this number
  int duplicates = 0;    // among those that count
  // If it is an SPRT: the two hypotheses, in Elo, and the chance of each wrong verdict.
  std::optional<double> sprt_error;
  double elo0 = 0;
  double elo1 = 0;
  int contributors = 0;  // the established ones that are active, as far as a gate's cap counts them

  bool operator==(const MatchRow&) const = default;
  void fields(auto&& field) {
    field("id", id);
    field("kind", kind);
    field("candidate", candidate);
    field("opponent", opponent);
    field("games", games);
    field("threshold", threshold);
    field("wins", wins);
    field("losses", losses);
    field("draws", draws);
    field("opened", opened);
    field("closed", closed);
    field("decided", decided);
    field("reach", reach);
    field("duplicates", duplicates);
    field("sprt_error", sprt_error);
    field("elo0", elo0);
    field("elo1", elo1);
    field("contributors", contributors);
  }
};

// What a train job was made from, and how it ended.
struct TrainingRow {
  static constexpr std::string_view kTable = "trainings";

  JobId job;
  int generation = 0;
  WallTime opened;
  std::int64_t games = 0;  // this and the next: the run's counters at that time
  std::int64_t targets = 0;
  std::int64_t last_game = 0;  // a serial
  double shard_seconds = 0;
  std::optional<Sha256> report;                 // tells a repeat
  std::optional<std::string> result;            // JSON, if it made a sound network
  std::optional<std::string> refusal;           // if its candidate was not
  std::optional<std::int64_t> first_unaudited;  // the lowest such serial in its window
  int holdout_rows = 0;
  int blocks = 0;
  int channels = 0;
  bool is_growth = false;       // of a larger network, which it did not make a candidate
  std::int64_t first_game = 0;  // the lowest serial in its window
  // Schema 2 kept none of these three: the run's counter, and means over its new games.
  std::optional<std::int64_t> games_resumed;
  std::optional<double> black_points;
  std::optional<double> moves;
  // Among its new games that were played out: those that the threshold of their time would have
  // ended, and those in which that would have been wrong.
  int resignations = 0;
  int false_resignations = 0;
  std::optional<int> promotions;  // the run's counter at that time; from schema 4

  void fields(auto&& field) {
    field("job", job);
    field("generation", generation);
    field("opened", opened);
    field("games", games);
    field("targets", targets);
    field("last_game", last_game);
    field("shard_seconds", shard_seconds);
    field("report", report);
    field("result", result);
    field("refusal", refusal);
    field("first_unaudited", first_unaudited);
    field("holdout_rows", holdout_rows);
    field("blocks", blocks);
    field("channels", channels);
    field("is_growth", is_growth);
    field("first_game", first_game);
    field("games_resumed", games_resumed);
    field("black_points", black_points);
    field("moves", moves);
    field("resignations", resignations);
    field("false_resignations", false_resignations);
    field("promotions", promotions);
  }
};

// A match of a best network against the operator's target.
struct TargetRow {
  static constexpr std::string_view kTable = "target_matches";

  int id = 0;
  int generation = 0;
  Sha256 target;  // of the settings that describe it
  int wins = 0;   // the network's
  int losses = 0;
  int draws = 0;
  int distinct_games = 0;

  void fields(auto&& field) {
    field("id", id);
    field("generation", generation);
    field("target", target);
    field("wins", wins);
    field("losses", losses);
    field("draws", draws);
    field("distinct_games", distinct_games);
  }
};

}  // namespace rengo::server
