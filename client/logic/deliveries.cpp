#include "client/logic/deliveries.h"

#include <algorithm>

namespace rengo::client {
namespace {

// Small enough for a slow uplink to send within a call's deadline.
constexpr std::size_t kMaxUploadBytes = 2 * kMiB;
constexpr std::size_t kMaxRememberedRefusals = protocol::kMaxJobsPerWorker;

}  // namespace

void Deliveries::add_finished(protocol::FinishedGame game) {
  if (games_.emplace(game.id, Entry{std::move(game.record)}).second) ++finished_;
}

void Deliveries::add_left_over(protocol::FinishedGame game) {
  games_.emplace(game.id, Entry{std::move(game.record), Disk::saved, false});
}

void Deliveries::save(SteadyTime now, Actions& out) {
  if (!disk_.is_open(now)) return;
  action::SaveGames batch;
  for (auto& [id, entry] : games_) {
    if (entry.disk != Disk::unsaved) continue;
    entry.disk = Disk::saving;
    batch.games.push_back({id, entry.record});
  }
  if (batch.games.empty()) return;
  disk_.begin();
  out.emplace_back(std::move(batch));
}

void Deliveries::on_saved(Actions& out) {
  if (disk_.is_failing()) say(out, log::Level::info, "finished games are being saved again");
  disk_.succeed();
  mark_saving_as(Disk::saved);
}

void Deliveries::on_save_failed(const std::string& message, SteadyTime now, Actions& out) {
  if (!disk_.is_failing()) {
    say(out, log::Level::warning, "{}; finished games wait in memory until they are uploaded",
        message);
  }
  disk_.fail(now);
  mark_saving_as(Disk::unsaved);
}

void Deliveries::mark_saving_as(Disk state) {
  for (auto& [id, entry] : games_) {
    if (entry.disk == Disk::saving) entry.disk = state;
  }
}

void Deliveries::hurry() {
  disk_.hurry();
  games_per_upload_ = protocol::kMaxGamesPerUpload;
}

int Deliveries::unsaved() const {
  return static_cast<int>(std::count_if(games_.begin(), games_.end(), [](const auto& game) {
    return game.second.disk != Disk::saved;
  }));
}

bool Deliveries::is_disk_settled() const {
  return unsaved() == 0 || disk_.has_given_up();
}

std::vector<protocol::FinishedGame> Deliveries::next_upload() {
  std::vector<protocol::FinishedGame> batch;
  std::size_t bytes = 0;
  for (auto next = games_.upper_bound(last_sent_); batch.size() < games_.size(); ++next) {
    if (next == games_.end()) next = games_.begin();
    const auto& [id, entry] = *next;
    bytes += entry.record.bytes.size();
    if (!batch.empty() && (bytes > kMaxUploadBytes || std::ssize(batch) == games_per_upload_))
      break;
    batch.push_back({id, entry.record});
    last_sent_ = id;
  }
  return batch;
}

bool Deliveries::on_receipts(const protocol::UploadReply& reply, Actions& out) {
  const int before = size();
  for (const protocol::Receipt& receipt : reply.receipts) {
    auto node = games_.extract(receipt.id);
    if (node.empty()) continue;
    Entry& entry = node.mapped();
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
