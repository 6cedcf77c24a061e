#include "client/logic/deliveries.h"

#include <algorithm>

namespace rengo::client {
namespace {

// Small enough for a slow uplink to send within a call's deadline.
constexpr std::size_t kMaxUploadBytes = 2 * kMiB;
// A checkpoint may be waiting for the same disk.
constexpr std::size_t kMaxGamesPerSave = 16;
constexpr std::size_t kMaxRememberedRefusals = protocol::kMaxJobsPerWorker;

}  // namespace

bool Deliveries::add(protocol::FinishedGame game, bool is_own) {
  const std::size_t size = game.record.bytes.size();
  if (!games_.emplace(game.id, Entry{std::move(game.record), is_own}).second) return false;
  bytes_ += size;
  return true;
}

void Deliveries::add_finished(protocol::FinishedGame game, GameKind kind) {
  const JobId id = game.id;
  if (!add(std::move(game), true)) return;
  ++finished_;
  unsaved_.insert(id);
  if (kind == GameKind::match) urgent_.insert(id);
}

void Deliveries::add_left_over(protocol::FinishedGame game, bool is_in_outbox) {
  const JobId id = game.id;
  if (add(std::move(game), false) && !is_in_outbox) unsaved_.insert(id);
}

void Deliveries::save(SteadyTime now, Actions& out) {
  if (unsaved_.empty() || !disk_.is_open(now)) return;
  action::SaveGames batch;
  for (const JobId& id : unsaved_) {
    if (batch.games.size() == kMaxGamesPerSave) break;
    saving_.insert(id);
    batch.games.push_back({id, games_.at(id).record});
  }
  disk_.begin();
  out.emplace_back(std::move(batch));
}

void Deliveries::on_saved(Actions& out) {
  if (disk_.is_failing()) say(out, log::Level::info, "finished games are being saved again");
  disk_.succeed();
  for (const JobId& id : std::exchange(saving_, {})) unsaved_.erase(id);
}

void Deliveries::on_save_failed(const std::string& message, SteadyTime now, Actions& out) {
  if (!disk_.is_failing()) {
    say(out, log::Level::warning, "{}; finished games are uploaded from memory", message);
  }
  disk_.fail(now);
  saving_.clear();
}

void Deliveries::hurry() {
  disk_.hurry();
  games_per_upload_ = protocol::kMaxGamesPerUpload;
}

bool Deliveries::is_disk_settled() const {
  return unsaved_.empty() || disk_.has_given_up();
}

std::vector<protocol::FinishedGame> Deliveries::next_upload() {
  std::vector<protocol::FinishedGame> batch;
  std::size_t bytes = 0;
  const auto take = [&](const JobId& id) {
    const Binary& record = games_.at(id).record;
    bytes += record.bytes.size();
    if (!batch.empty() && (bytes > kMaxUploadBytes || std::ssize(batch) == games_per_upload_))
      return false;
    batch.push_back({id, record});
    return true;
  };
  std::set<JobId> taken_early;
  while (!urgent_.empty() && take(*urgent_.begin()))
    taken_early.insert(urgent_.extract(urgent_.begin()));
  for (auto next = games_.upper_bound(last_sent_); batch.size() < games_.size(); ++next) {
    if (next == games_.end()) next = games_.begin();
    if (!taken_early.contains(next->first) && !take(next->first)) break;
    last_sent_ = next->first;
  }
  return batch;
}

bool Deliveries::on_receipts(const protocol::UploadReply& reply, Actions& out) {
  const int before = size();
  for (const protocol::Receipt& receipt : reply.receipts) {
    auto node = games_.extract(receipt.id);
    if (node.empty()) continue;
    Entry& entry = node.mapped();
    bytes_ -= entry.record.bytes.size();
    for (std::set<JobId>* ids : {&unsaved_, &saving_, &urgent_}) ids->erase(receipt.id);
    if (entry.is_own) ++acknowledged_;
    if (receipt.verdict == protocol::Verdict::refused) {
      ++counts_.refused;
      if (refused_.size() == kMaxRememberedRefusals) refused_.clear();
      if (!refused_.insert(receipt.id).second) refused_twice_ = true;
      out.emplace_back(action::SetGameAside{{receipt.id, std::move(entry.record)}, receipt.reason});
    } else {
      ++(receipt.verdict == protocol::Verdict::stored ? counts_.stored : counts_.superseded);
      out.emplace_back(action::RemoveGame{receipt.id});
    }
  }
  if (size() == before) return false;
  games_per_upload_ = std::min(2 * games_per_upload_, protocol::kMaxGamesPerUpload);
  return true;
}

void Deliveries::on_upload_failed() {
  games_per_upload_ = std::max(std::min(games_per_upload_, size()) / 2, 1);
}

}  // namespace rengo::client
