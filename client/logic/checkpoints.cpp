#include "client/logic/checkpoints.h"

#include <algorithm>

namespace rengo::client {
namespace {

// The file starts afresh once it is this much over twice the size of its games.
constexpr std::size_t kSlackBytes = 4 * kMiB;
constexpr std::size_t kBytesPerChange = 40;  // besides its moves

}  // namespace

void Checkpoints::open(const Checkpoint& found) {
  if (found.games.empty()) return;
  const auto count =
      std::min<std::ptrdiff_t>(std::ssize(found.workers), protocol::kMaxPredecessors);
  workers_.insert(workers_.begin(), found.workers.end() - count, found.workers.end());
  request();
}

void Checkpoints::save_if_requested(HeldGames& games, const Deliveries& deliveries, SteadyTime now,
                                    Actions& out) {
  if (!is_requested_ || !disk_.is_open(now)) return;
  is_requested_ = false;
  std::size_t live_bytes = 0;
  for (const auto& [id, game] : games) live_bytes += game.record.size();
  for (const JobId& id : deliveries.unsaved()) live_bytes += deliveries.record(id).size();

  action::SaveCheckpoint save;
  const bool starts_afresh = std::exchange(needs_fresh_start_, false) ||
                             file_bytes_ > (live_bytes == 0 ? 0 : 2 * live_bytes + kSlackBytes);
  if (starts_afresh) {
    save.workers = workers_;
    unfinished_.clear();
    finished_.clear();
    file_bytes_ = 0;
  }
  add_changes(games, deliveries, save);
  if (!starts_afresh && save.changes.empty()) return;
  for (const auto& change : save.changes) file_bytes_ += kBytesPerChange + change.added.size();
  disk_.begin();
  out.emplace_back(std::move(save));
}

void Checkpoints::add_changes(HeldGames& games, const Deliveries& deliveries,
                              action::SaveCheckpoint& save) {
  const std::set<JobId>& finished = deliveries.unsaved();
  for (const JobId& id : finished) {
    if (!finished_.contains(id)) save.changes.push_back({id, 0, 0, deliveries.record(id)});
  }
  std::set<JobId> unfinished;
  for (auto& [id, game] : games) {
    if (game.is_finished() || finished.contains(id)) continue;
    unfinished.insert(unfinished.end(), id);
    const std::size_t known = unfinished_.contains(id) ? game.checkpointed : 0;
    game.checkpointed = game.record.size();
    if (known < game.record.size())
      save.changes.push_back({id, known, game.stored, game.record.substr(known)});
  }
  unfinished_.merge(finished_);
  for (const JobId& id : unfinished_) {
    if (!unfinished.contains(id) && !finished.contains(id)) save.changes.push_back({id});
  }
  unfinished_ = std::move(unfinished);
  finished_ = finished;
}

void Checkpoints::on_saved(Actions& out) {
  if (disk_.is_failing()) say(out, log::Level::info, "unfinished games are being saved again");
  disk_.succeed();
  has_tried_ = true;
}

void Checkpoints::on_failed(const std::string& message, SteadyTime now, Actions& out) {
  if (!disk_.is_failing()) {
    say(out, log::Level::warning, "{}; unfinished games are kept by the server alone", message);
  }
  disk_.fail(now);
  // Nothing that follows half an entry could be read.
  needs_fresh_start_ = is_requested_ = has_tried_ = true;
}

}  // namespace rengo::client
