#include "client/state/run_folder.h"

#include <algorithm>

#include "client/state/checkpoint_format.h"

namespace rengo::client {
namespace {

using Path = Disk::Path;

constexpr std::string_view kGameSuffix = ".game";
constexpr std::string_view kReasonSuffix = ".reason.txt";
// Twice the most games in play, each as large as a 19x19 game gets.
constexpr std::size_t kMaxCheckpointBytes = 8192 * kMiB;

std::string file_name(const JobId& id) {
  return id.hex() + std::string(kGameSuffix);
}

template <typename Read>
void attempt(event::StateOpened& opened, Read read) {
  try {
    read();
  } catch (const Error& error) {
    opened.leaves_games_behind = true;
    log::warning("{}; it is left for a later start", error.what());
  }
}

}  // namespace

RunFolder::RunFolder(Disk& disk, const Path& state_folder, const RunId& run)
    : disk_(disk), folder_(state_folder / "runs" / run.hex()) {}

event::StateOpened RunFolder::open() const {
  event::StateOpened opened;
  std::vector<Path> files;
  attempt(opened, [&] { opened.checkpoint = load_checkpoint(); });
  attempt(opened, [&] { files = disk_.list(outbox()); });
  for (const Path& file : files) {
    if (file.extension() == kGameSuffix) attempt(opened, [&] { load_game(file, opened); });
  }
  attempt(opened, [&] { mention_other_runs(opened); });
  return opened;
}

void RunFolder::mention_other_runs(event::StateOpened& opened) const {
  for (const Path& other : disk_.list(folder_.parent_path())) {
    if (other == folder_ || other.filename().string().size() != 2 * sizeof(RunId)) continue;
    const Path checkpoint = other / checkpoint_file().filename();
    std::size_t games = disk_.list(other / outbox().filename()).size();
    if (std::ranges::count(disk_.list(other), checkpoint) > 0)
      games +=
          parse_checkpoint(disk_.read(checkpoint, kMaxCheckpointBytes)).checkpoint.games.size();
    if (games == 0) continue;
    opened.leaves_games_behind = true;
    log::warning(
        "{} holds games of another run: {}; send them to its server with --upload-only, or remove "
        "that folder",
        other.string(), games);
  }
}

Checkpoint RunFolder::load_checkpoint() const {
  if (std::ranges::count(disk_.list(folder_), checkpoint_file()) == 0) return {};
  std::string bytes;
  ParsedCheckpoint parsed;
  try {
    bytes = disk_.read(checkpoint_file(), kMaxCheckpointBytes);
    parsed = parse_checkpoint(bytes);
  } catch (const Error& error) {
    parsed.damage = error.what();
  }
  if (parsed.damage) {
    // Games that can still be read stay until a new checkpoint replaces them, or a second crash
    // would lose them.
    set_damaged_aside(checkpoint_file(), JobId::random().hex() + ".checkpoint", *parsed.damage,
                      parsed.checkpoint.games.empty() ? std::string_view() : bytes);
  }
  if (parsed.is_cut_short)
    log::info("{} ends in an unfinished write, and is used up to there",
              checkpoint_file().string());
  return std::move(parsed.checkpoint);
}

void RunFolder::load_game(const Path& file, event::StateOpened& opened) const {
  std::string bytes = disk_.read(file, kMaxRecordBytes);
  try {
    const GameRecord record = parse_record(bytes);
    if (!record.result) throw Error("it ends before the game's result");
    if (file.filename() != file_name(record.job.id)) throw Error("it is not named after its game");
    opened.outbox.push_back({record.job.id, {std::move(bytes)}});
  } catch (const Error& damage) {
    set_damaged_aside(file, file.filename(), damage.what());
  }
}

std::optional<Event> RunFolder::perform(const action::SaveCheckpoint& save) const {
  try {
    const std::string bytes = serialize_checkpoint(save);
    save.workers.empty() ? disk_.append(checkpoint_file(), bytes)
                         : disk_.write(checkpoint_file(), bytes);
    return event::CheckpointSaved{};
  } catch (const Error& error) {
    return event::CheckpointFailed{error.what()};
  }
}

std::optional<Event> RunFolder::perform(const action::SaveGames& save) const {
  try {
    for (const auto& [id, record] : save.games) disk_.write(outbox() / file_name(id), record.bytes);
    return event::GamesSaved{};
  } catch (const Error& error) {
    return event::SaveFailed{error.what()};
  }
}

std::optional<Event> RunFolder::perform(const action::RemoveGame& remove) const {
  // A file that stays is uploaded again at the next start, which does no harm.
  disk_.remove(outbox() / file_name(remove.id));
  return std::nullopt;
}

std::optional<Event> RunFolder::perform(const action::SetGameAside& aside) const {
  const Path file = aside_folder() / file_name(aside.game.id);
  std::string outcome = "it is set aside as " + file.string();
  try {
    write_reason(file, aside.reason);
    disk_.write(file, aside.game.record.bytes);
    disk_.remove(outbox() / file.filename());
  } catch (const Error& error) {
    outcome = error.what();
  }
  log::warning("the server refused game {}: {}; {}", aside.game.id.brief(), aside.reason, outcome);
  return std::nullopt;
}

void RunFolder::write_reason(Path file, std::string_view reason) const {
  disk_.write(file.replace_extension(kReasonSuffix), printable(reason) + "\n");
}

void RunFolder::set_damaged_aside(const Path& file, const std::string& name,
                                  std::string_view reason, std::string_view copy) const {
  const Path target = aside_folder() / name;
  std::string outcome = "it is set aside as " + target.string();
  try {
    write_reason(target, reason);
    copy.empty() ? disk_.rename(file, target) : disk_.write(target, copy);
  } catch (const Error& error) {
    outcome = error.what();
  }
  log::warning("cannot use {}: {}; {}", file.string(), reason, outcome);
}

}  // namespace rengo::client
