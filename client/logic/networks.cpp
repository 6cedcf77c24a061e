#include "client/logic/networks.h"

namespace rengo::client {

void Networks::update(const std::vector<protocol::NetworkInfo>& announced,
                      const std::set<Sha256>& needed, Actions& out) {
  for (const protocol::NetworkInfo& info : announced)
    networks_.emplace(info.sha256, Entry{info, Lane(++seed_)});
  std::erase_if(networks_, [&](const auto& item) {
    const auto& [hash, entry] = item;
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

void Networks::load(SteadyTime now, Actions& out) {
  for (auto& [hash, entry] : networks_) {
    if (entry.loaded || !entry.lane.is_open(now)) continue;
    entry.lane.begin();
    out.emplace_back(action::LoadNetwork{entry.info});
  }
}

void Networks::on_loaded(const Sha256& network) {
  Entry& entry = networks_.at(network);
  entry.lane.succeed();
  entry.loaded = true;
  entry.suspicion.reset();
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

std::optional<std::string> Networks::name(const Sha256& network) const {
  if (!is_loaded(network)) return std::nullopt;
  return networks_.at(network).info.name;
}

}  // namespace rengo::client
