#include "tests/client/fake_server.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "tests/support/records.h"

namespace rengo::testing {

using protocol::Standing;
using protocol::Verdict;

namespace {

std::optional<Sha256> network_for(const std::string& bytes, const Sha256& best) {
  if (!bytes.starts_with("RENGOREC")) return std::nullopt;
  const GameRecord record = parse_record(bytes);
  if (record.job.kind == GameKind::match) return std::nullopt;
  return record.segments.empty() ? best : record.segments.back().author.networks[0];
}

}  // namespace

void FakeServer::consider_claim(const protocol::HeldJob& held,
                                const protocol::LeaseRequest& request) {
  const protocol::Progress& progress = held.progress.value();
  if (progress.base_size == 0 && !games.contains(held.id))
    open.emplace(held.id, Job{progress.segments.bytes});
  const auto found = open.find(held.id);
  if (found == open.end()) return;
  Job& job = found->second;
  if (job.holder && std::ranges::count(request.predecessors.value(), *job.holder) == 0) return;
  job.holder = request.sender.worker;
  ++job.epoch;
}

protocol::HeldReply FakeServer::review(const protocol::HeldJob& held, const WorkerId& worker) {
  const auto found = open.find(held.id);
  if (found == open.end()) return {held.id, Standing::released};
  Job& job = found->second;
  if (job.holder != worker || (!held.claim && job.epoch != held.epoch))
    return {held.id, Standing::released};
  bool agrees = true;
  if (held.progress) {
    const std::string base = job.record.substr(0, held.progress->base_size);
    const std::string whole = base + held.progress->segments.bytes;
    agrees = sha256(base) == held.progress->base_sha256 &&
             (whole.starts_with(job.record) || (!held.claim && job.record.starts_with(whole)));
    if (agrees && whole.size() > job.record.size()) job.record = whole;
    replay(parse_record(job.record));
  }
  if (held.hand_back) {
    job.holder.reset();
    return {held.id, Standing::released};
  }
  const std::optional network = network_for(job.record, best.sha256);
  if (agrees)
    return {.id = held.id, .epoch = job.epoch, .network = held.claim ? network : std::nullopt};
  ++conflicts;
  return {held.id, Standing::conflict, Binary{job.record}, job.epoch, network};
}

protocol::LeaseReply FakeServer::lease(const protocol::LeaseRequest& request) {
  const WorkerId& worker = request.sender.worker;
  protocol::LeaseReply reply{.networks = networks,
                             .best = best,
                             .lease_seconds = lease_seconds,
                             .retry_seconds = 10,
                             .run_finished = run_finished};
  EXPECT_NE(request.sequence, sequences[worker]);
  if (request.sequence < sequences[worker]) return reply;  // nobody waits for it any more
  sequences[worker] = request.sequence;
  std::set<JobId> kept;
  for (const protocol::HeldJob& held : request.held) {
    if (held.claim) consider_claim(held, request);
    reply.held.push_back(review(held, worker));
    if (reply.held.back().standing != Standing::released) kept.insert(held.id);
  }
  const auto has_room = [&] {
    return has_jobs && !run_finished && std::ssize(reply.jobs) < request.wanted;
  };
  const auto give = [&](const JobId& id, Job& job) {
    job.holder = worker;
    reply.jobs.push_back(
        {id, ++job.epoch, Binary{job.record}, {}, network_for(job.record, best.sha256)});
  };
  for (auto& [id, job] : open) {
    if (job.holder == worker && !kept.contains(id)) job.holder.reset();
    if (!job.holder && has_room()) give(id, job);
  }
  while (has_room()) {
    const GameJob job = sample_job(5, ++issued, best.sha256);
    give(job.id, open[job.id] = {serialize_record({job})});
  }
  for (int i = 0; has_jobs && i < request.spares_wanted.value_or(0); ++i)
    reply.spares.push_back({serialize_record({sample_job(5, -++spares_issued, best.sha256)})});
  return reply;
}

protocol::UploadReply FakeServer::upload(const protocol::Upload& upload) {
  protocol::UploadReply reply;
  for (const auto& [id, record] : upload.games) {
    EXPECT_TRUE(replay(parse_record(record.bytes)).result());
    if (refuses_games) {
      reply.receipts.push_back({id, Verdict::refused, "an illegal move"});
      continue;
    }
    open.erase(id);
    const bool is_first = games.emplace(id, record.bytes).first->second == record.bytes;
    reply.receipts.push_back({id, is_first ? Verdict::stored : Verdict::superseded});
  }
  return reply;
}

void FakeServer::promote() {
  const std::string number = std::to_string(networks.size());
  best = networks.emplace_back(protocol::NetworkInfo{number + "-next", sha256(number), 100});
}

void FakeServer::expire() {
  for (auto& [id, job] : open) job.holder.reset();
}

int FakeServer::leased() const {
  return static_cast<int>(std::count_if(
      open.begin(), open.end(), [](const auto& job) { return job.second.holder.has_value(); }));
}

}  // namespace rengo::testing
