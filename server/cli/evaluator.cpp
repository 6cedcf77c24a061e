#include "server/cli/evaluator.h"

#include "common/json.h"
#include "common/log.h"
#include "common/text.h"
#include "engine/gtp/controller.h"
#include "engine/network/network_file.h"
#include "server/run/candidate.h"

namespace rengo::server {
namespace {

constexpr Duration kStartTimeout = std::chrono::seconds{60};
constexpr Duration kResultTimeout = std::chrono::seconds{1};

struct Result {
  int first_wins = 0;
  int second_wins = 0;
  int draws = 0;
  int distinct_games = 0;

  void fields(auto&& field) {
    field("first_wins", first_wins);
    field("second_wins", second_wins);
    field("draws", draws);
    field("distinct_games", distinct_games);
  }
};

std::string engine_path() {
  return program_folder() / "rengo-engine";
}

// As split_command() reads it back.
std::string as_word(std::string_view text) {
  std::string word = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') word += '\\';
    word += c;
  }
  return word + '"';
}

std::string engine_command(const std::string& network, int visits) {
  return fmt::format("{} gtp -w {} --visits {} --threads 1 --noponder --quiet",
                     as_word(engine_path()), as_word(network), visits);
}

void try_program(const std::string& command, int board_size) {
  GtpProgram program(command, kStartTimeout);
  program.start();
  if (!program.send(fmt::format("boardsize {}", board_size)).ok)
    throw Error("it does not play {0}x{0}", board_size);
}

}  // namespace

void anchor_target(RunSettings::Target& target) {
  if (!target.network.empty())
    target.network = std::filesystem::absolute(expand_home(target.network));
  if (target.command.empty()) return;
  std::vector<std::string> words = split_command(target.command);
  // A bare name is looked up in PATH.
  if (words[0].starts_with('/') || words[0].find('/') == std::string::npos) return;
  words[0] = std::filesystem::absolute(expand_home(words[0]));
  for (std::string& word : words) word = as_word(word);
  target.command = join(words, " ");
}

void try_target(const RunSettings& settings) {
  const RunSettings::Target& target = settings.target;
  try {
    if (!target.network.empty()) {
      check_results(load_network(target.network), settings.game.board_size);
    }
    if (!target.command.empty()) try_program(target.command, settings.game.board_size);
  } catch (const Error& error) {
    throw UsageError("the target cannot play: {}; correct target.{}", error.what(),
                     target.command.empty() ? "network" : "command");
  }
}

std::vector<std::string> TargetEvaluator::command_for(const TargetMatch& match) const {
  const RunSettings::Target& target = match.target;
  const std::string own =
      std::filesystem::absolute(directory_.networks().path(match.network.sha256));
  return {engine_path(),
          "match",
          "--json",
          "--quiet",
          "--first=" + engine_command(own, target.visits),
          "--second=" + (target.command.empty() ? engine_command(target.network, target.visits)
                                                : target.command),
          fmt::format("--size={}", match.board_size),
          fmt::format("--komi={}", match.komi.value()),
          fmt::format("--games={}", target.games + target.games % 2),
          fmt::format("--seed={}", match.network.generation),
          "--sgf-dir=" + directory_.target_games(match.network.name).string()};
}

void TargetEvaluator::record(const TargetMatch& match, int status, WallTime now) {
  if (status != 0) {
    throw Error(
        "generation {}: its match against the target failed, as it says above; check the target's "
        "settings",
        match.network.generation);
  }
  const auto result = json_as<Result>(parse_json(process_->read_line(kResultTimeout)));
  run_.record_target_match(match, {result.first_wins, result.second_wins, result.draws},
                           result.distinct_games, now);
}

void TargetEvaluator::advance(WallTime now) {
  // A match counts as failed until it has succeeded, since each step may throw.
  if (playing_) {
    const std::optional<int> status = process_->wait();
    if (!status) return;
    failed_ = std::exchange(playing_, std::nullopt);
    record(failed_.value(), *status, now);
    failed_.reset();
  }
  const std::optional<TargetMatch> next = run_.next_target_match(now);
  if (!next || (failed_ && failed_->conditions == next->conditions &&
                failed_->network.generation == next->network.generation)) {
    return;
  }
  failed_ = next;
  process_ = std::make_unique<Process>(command_for(*next), Process::Streams::piped);
  playing_ = std::exchange(failed_, std::nullopt);
}

}  // namespace rengo::server
