#include "client/logic/holdings.h"

#include <algorithm>

namespace rengo::client {

std::vector<protocol::HeldJob> Holdings::report(std::size_t progress_bytes, bool hand_back) {
  std::vector<protocol::HeldJob> held;
  held.reserve(jobs_.size());
  receipts_.clear();
  std::size_t spent = 0;
  for (auto& [id, job] : jobs_) {
    // A finished game stays ours, so that nobody plays it again while its upload is under way.
    const bool is_open = job.stage != Stage::finished;
    held.push_back({.id = id, .epoch = job.epoch, .hand_back = hand_back && is_open});
    job.reported = job.stored;
    if (!is_open || job.record.size() == job.stored || spent >= progress_bytes) continue;
    held.back().progress = {static_cast<std::int64_t>(job.stored),
                            sha256(std::string_view(job.record).substr(0, job.stored)),
                            {job.record.substr(job.stored)}};
    job.reported = job.record.size();
    spent += job.reported - job.stored;
  }
  has_backlog_ = spent >= progress_bytes;
  return held;
}

void Holdings::apply(const protocol::LeaseReply& reply, const Deliveries& deliveries,
                     Actions& out) {
  std::set<JobId> dropped;
  for (const protocol::HeldReply& held : reply.held) {
    const auto found = jobs_.find(held.id);
    if (found == jobs_.end()) continue;  // its receipt came meanwhile
    Job& job = found->second;
    if (held.standing == protocol::Standing::kept) {
      job.stored = job.reported;
    } else if (held.standing == protocol::Standing::released) {
      dropped.insert(held.id);
      forget(held.id, out);
    } else if (job.stage != Stage::finished) {
      const int epoch = job.epoch;
      forget(held.id, out);
      take(held.id, epoch, held.record, true);
    }
  }
  for (const protocol::LeasedJob& leased : reply.jobs) {
    if (receipts_.contains(leased.id)) continue;
    const bool restarted = dropped.contains(leased.id) || jobs_.contains(leased.id);
    forget(leased.id, out);
    take(leased.id, leased.epoch, leased.record, restarted);
    if (deliveries.contains(leased.id)) jobs_.at(leased.id).stage = Stage::finished;
  }
}

void Holdings::take(const JobId& id, int epoch, const std::optional<Binary>& record,
                    bool restarted) {
  try {
    if (!record) throw Error("it is not a game");
    const GameJob job = parse_record(record->bytes).job;
    if (job.id != id) throw Error("it holds another job's game");
    const std::size_t size = record->bytes.size();
    jobs_[id] = {epoch, Stage::waiting, job.networks, record->bytes, size, size, restarted};
  } catch (const Error& error) {
    throw Error("cannot read job {}: {}; check that this is the server's version of Rengo",
                id.brief(), error.what());
  }
}

void Holdings::start_games(const Networks& networks, Actions& out) {
  for (auto& [id, job] : jobs_) {
    if (job.stage != Stage::waiting) continue;
    if (!networks.is_loaded(job.networks[0]) || !networks.is_loaded(job.networks[1])) continue;
    job.stage = Stage::playing;
    out.emplace_back(action::StartGame{parse_record(job.record)});
  }
}

void Holdings::note_progress(const GameRecord& game) {
  const auto found = jobs_.find(game.job.id);
  if (found == jobs_.end() || found->second.stage != Stage::playing || game.result) return;
  std::string bytes = serialize_record(game);
  // Anything else is from a copy of the game that was dropped since.
  if (bytes.starts_with(found->second.record)) found->second.record = std::move(bytes);
}

void Holdings::note_finished(const JobId& id, Actions& out) {
  const auto found = jobs_.find(id);
  if (found == jobs_.end()) return;
  Job& job = found->second;
  if (job.restarted && job.stage == Stage::playing) out.emplace_back(action::DropGame{id});
  job.stage = Stage::finished;
}

void Holdings::note_receipt(const JobId& id, Actions& out) {
  receipts_.insert(id);
  forget(id, out);
}

void Holdings::forget(const JobId& id, Actions& out) {
  const auto node = jobs_.extract(id);
  if (!node.empty() && node.mapped().stage == Stage::playing)
    out.emplace_back(action::DropGame{id});
}

int Holdings::count(Stage stage) const {
  return static_cast<int>(std::count_if(
      jobs_.begin(), jobs_.end(), [&](const auto& item) { return item.second.stage == stage; }));
}

int Holdings::unfinished() const {
  return size() - count(Stage::finished);
}

std::set<Sha256> Holdings::needed_networks() const {
  std::set<Sha256> needed;
  for (const auto& [id, job] : jobs_) {
    if (job.stage != Stage::finished) needed.insert(job.networks.begin(), job.networks.end());
  }
  return needed;
}

}  // namespace rengo::client
