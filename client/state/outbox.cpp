#include "client/state/outbox.h"

#include "common/files.h"
#include "common/log.h"
#include "engine/play/record.h"

namespace rengo::client {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kGameSuffix = ".game";
constexpr std::string_view kReasonSuffix = ".reason.txt";

std::string file_name(const JobId& id) {
  return id.hex() + std::string(kGameSuffix);
}

protocol::FinishedGame read_game(const fs::path& file) {
  if (std::error_code ignored; !fs::is_regular_file(file, ignored))
    throw Error("it is not a regular file");
  std::string bytes = read_file(file, kMaxRecordBytes);
  const GameRecord record = parse_record(bytes);
  if (!record.result) throw Error("it ends before the game's result");
  if (file.filename() != file_name(record.job.id)) throw Error("it is not named after its game");
  return {record.job.id, {std::move(bytes)}};
}

void write_reason(fs::path file, std::string_view reason) {
  write_file_durably(file.replace_extension(kReasonSuffix), printable(reason) + "\n");
}

}  // namespace

Outbox::Outbox(const fs::path& state_folder, const RunId& run)
    : folder_(state_folder / "runs" / run.hex() / "outbox"),
      aside_folder_(folder_.parent_path() / "set-aside") {}

std::vector<protocol::FinishedGame> Outbox::load() const {
  remove_partial_files(folder_);
  remove_partial_files(aside_folder_);
  std::vector<fs::path> files;
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(folder_, error)) {
    if (entry.path().extension() == kGameSuffix) files.push_back(entry.path());
  }
  if (error && error != std::errc::no_such_file_or_directory) {
    throw Error("cannot read {}: {}; check its permissions", folder_.string(), error.message());
  }
  std::vector<protocol::FinishedGame> games;
  for (const fs::path& file : files) {
    try {
      games.push_back(read_game(file));
    } catch (const Error& damage) {
      set_file_aside(file, damage.what());
    }
  }
  return games;
}

void Outbox::save(const protocol::FinishedGame& game) const {
  write_file_durably(folder_ / file_name(game.id), game.record.bytes);
}

void Outbox::remove(const JobId& id) const {
  // A file that stays is uploaded again at the next start, which does no harm.
  std::error_code ignored;
  fs::remove(folder_ / file_name(id), ignored);
}

void Outbox::set_aside(const protocol::FinishedGame& game, std::string_view reason) const {
  const fs::path file = aside_folder_ / file_name(game.id);
  std::string outcome = "it is set aside as " + file.string();
  try {
    write_reason(file, reason);
    write_file_durably(file, game.record.bytes);
    remove(game.id);
  } catch (const Error& error) {
    outcome = error.what();
  }
  log::warning("the server refused game {}: {}; {}", game.id.brief(), reason, outcome);
}

void Outbox::set_file_aside(const fs::path& file, std::string_view reason) const {
  const fs::path target = aside_folder_ / file.filename();
  std::string outcome = "it is set aside in " + aside_folder_.string();
  try {
    write_reason(target, reason);
    fs::rename(file, target);
  } catch (const std::runtime_error& error) {
    outcome = error.what();
  }
  log::warning("cannot upload {}: {}; {}", file.string(), reason, outcome);
}

}  // namespace rengo::client
