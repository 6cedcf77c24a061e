#include "client/state/checkpoint_format.h"

#include "common/gzip.h"

namespace rengo::client {
namespace {

constexpr std::string_view kMagic = "RENGOCKP";
constexpr std::uint16_t kVersion = 1;
constexpr char kWorkerEntry = 'W';
constexpr char kGameEntry = 'G';
constexpr std::size_t kHeadBytes = sizeof(char) + sizeof(std::uint32_t);

// The length has a checksum of its own, which tells a damaged one from a file that was cut short.
void append_entry(std::string& out, char kind, std::string_view payload) {
  out += kind;
  append_bytes(out, static_cast<std::uint32_t>(payload.size()));
  append_bytes(out, checksum(std::string_view(out).substr(out.size() - kHeadBytes)));
  out += payload;
  append_bytes(out, checksum(payload));
}

// Empty if the file ends first.
std::optional<std::string_view> take_checked(ByteReader& reader, std::size_t size) {
  if (reader.remaining() < size + sizeof(std::uint32_t)) return std::nullopt;
  const std::string_view bytes = reader.take(size);
  if (reader.read<std::uint32_t>() != checksum(bytes))
    throw Error("it is damaged (a checksum is wrong)");
  return bytes;
}

void apply_change(ByteReader change, Checkpoint& checkpoint) {
  const auto id = change.read<JobId>();
  const std::size_t kept = change.read<std::uint32_t>();
  const std::size_t stored = change.read<std::uint32_t>();
  SavedGame& game = checkpoint.games[id];
  if (kept == 0) game.record.clear();
  if (kept != game.record.size()) throw Error("it has moves that continue no game");
  game.record += change.take(change.remaining());
  game.stored = std::min(stored, game.record.size());
}

// Returns whether the last entry is whole.
bool read_entries(std::string_view bytes, Checkpoint& checkpoint) {
  if (!bytes.starts_with(kMagic)) throw Error("it is not a checkpoint");
  ByteReader reader(bytes.substr(kMagic.size()));
  if (const auto version = reader.read<std::uint16_t>(); version != kVersion) {
    throw Error("it has version {} and this program reads {}, so update Rengo", version, kVersion);
  }
  while (const auto head = take_checked(reader, kHeadBytes)) {
    const auto payload = take_checked(reader, ByteReader(head->substr(1)).read<std::uint32_t>());
    if (!payload) return false;
    if (head->front() == kWorkerEntry) {
      checkpoint.workers.push_back(WorkerId::from_bytes(*payload));
    } else if (head->front() == kGameEntry) {
      apply_change(ByteReader(*payload), checkpoint);
    } else {
      throw Error("it has an entry of an unknown kind");
    }
  }
  return reader.empty();
}

}  // namespace

std::string serialize_checkpoint(const action::SaveCheckpoint& save) {
  std::string bytes;
  if (!save.workers.empty()) {
    bytes = kMagic;
    append_bytes(bytes, kVersion);
  }
  for (const WorkerId& worker : save.workers) append_entry(bytes, kWorkerEntry, worker.bytes());
  for (const auto& change : save.changes) {
    std::string payload(change.id.bytes());
    append_bytes(payload, static_cast<std::uint32_t>(change.kept));
    append_bytes(payload, static_cast<std::uint32_t>(change.stored));
    append_entry(bytes, kGameEntry, payload += change.added);
  }
  return bytes;
}

ParsedCheckpoint parse_checkpoint(std::string_view bytes) {
  ParsedCheckpoint parsed;
  try {
    parsed.is_cut_short = !read_entries(bytes, parsed.checkpoint);
  } catch (const Error& error) {
    parsed.damage = error.what();
  }
  for (auto& [id, game] : parsed.checkpoint.games) {
    try {
      if (game.record.empty()) continue;
      const GameRecord record = parse_record(game.record);
      if (record.job.id != id) throw Error("it is another game");
      game.is_finished = record.result.has_value();
    } catch (const Error& error) {
      parsed.damage = fmt::format("game {} cannot be read: {}", id.brief(), error.what());
      game.record.clear();
    }
  }
  std::erase_if(parsed.checkpoint.games,
                [](const auto& item) { return item.second.record.empty(); });
  return parsed;
}

}  // namespace rengo::client
