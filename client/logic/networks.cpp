#include "client/logic/networks.h"

namespace rengo::client {

void Networks::update(const protocol::LeaseReply& reply, const std::set<Sha256>& needed,
                      Actions& out) {
  const auto learn = [&](const protocol::NetworkInfo& info) -> Entry& {
    ++turn_;
    return networks_.emplace(info.sha256, Entry{info, Lane(seed_ + turn_), turn_}).first->second;
  };
  Entry& best = learn(reply.best);
  best.best_until = turn_;
  for (const protocol::NetworkInfo& info : reply.networks) learn(info);
  move_on(out);
  std::erase_if(networks_, [&](const auto& item) {
    const auto& [hash, entry] = item;
    if (hash == reply.best.sha256 || hash == newest_best_) return false;
    if (needed.contains(hash) || entry.lane.is_busy()) return false;
    if (entry.loaded) out.emplace_back(action::UnloadNetwork{hash});
    return true;
  });
  for (const Sha256& hash : needed) {
    if (networks_.contains(hash)) continue;
    throw Error("a job needs network {}, which the server did not announce; tell its operator",
                hash.brief());
  }
}

void Networks::move_on(Actions& out) {
  const Entry* newest = nullptr;
  for (const auto& [hash, entry] : networks_) {
    if (entry.loaded && entry.best_until > (newest != nullptr ? newest->best_until : 0))
      newest = &entry;
  }
  if (newest == nullptr || newest->info.sha256 == newest_best_) return;
  say(out, log::Level::info, "{} network {} ({})", newest_best_ ? "moving on to" : "playing with",
      newest->info.name, newest->info.sha256.brief());
  newest_best_ = newest->info.sha256;
}

void Networks::load(SteadyTime now, Actions& out) {
  Entry* next = nullptr;
  for (auto& [hash, entry] : networks_) {
    if (entry.lane.is_busy()) return;
    if (entry.loaded || !entry.lane.is_open(now)) continue;
    if (next == nullptr || entry.turn < next->turn) next = &entry;
  }
  if (next == nullptr) return;
  next->lane.begin();
  next->turn = ++turn_;
  next->downloaded = 0;
  out.emplace_back(action::LoadNetwork{next->info});
}

void Networks::on_progress(const event::Downloading& progress) {
  networks_.at(progress.network).downloaded = progress.bytes;
}

void Networks::on_loaded(const Sha256& network, Actions& out) {
  Entry& entry = networks_.at(network);
  entry.lane.succeed();
  entry.loaded = true;
  entry.suspicion.reset();
  move_on(out);
}

void Networks::on_failed(const event::DownloadFailed& failed, bool is_offline, SteadyTime now,
                         Actions& out) {
  Entry& entry = networks_.at(failed.network);
  entry.lane.fail(now, failed.failure.retry_after);
  if (failed.wrong_hash) entry.suspicion = failed.failure.message;
  if (is_offline || std::exchange(entry.warned, true)) return;
  say(out, log::Level::warning, "cannot fetch network {} yet: {}", entry.info.name,
      failed.failure.message);
}

void Networks::on_server_answered() {
  for (auto& [hash, entry] : networks_) {
    const std::optional<std::string> suspicion = std::exchange(entry.suspicion, std::nullopt);
    if (suspicion && ++entry.wrong_hashes >= kMaxWrongHashes) {
      throw Error("giving up on network {} after {} tries: {}", entry.info.name, kMaxWrongHashes,
                  *suspicion);
    }
  }
}

void Networks::skip_waits() {
  for (auto& [hash, entry] : networks_) entry.lane.skip_wait();
}

bool Networks::is_loaded(const Sha256& network) const {
  const auto found = networks_.find(network);
  return found != networks_.end() && found->second.loaded;
}

std::string Networks::newest_best_name() const {
  return newest_best_ ? networks_.at(*newest_best_).info.name : "";
}

std::string Networks::download() const {
  for (const auto& [hash, entry] : networks_) {
    if (entry.lane.is_busy() && entry.downloaded > 0 && entry.downloaded < entry.info.size)
      return fmt::format("{} {}%", entry.info.name, 100 * entry.downloaded / entry.info.size);
  }
  return {};
}

}  // namespace rengo::client
