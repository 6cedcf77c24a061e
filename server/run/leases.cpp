#include "server/run/leases.h"

#include <set>

#include "common/log.h"
#include "server/run/games.h"
#include "server/run/refusal.h"
#include "server/run/training.h"
#include "server/run/uploads.h"

namespace rengo::server {
namespace {

using protocol::HeldJob;
using protocol::HeldReply;
using protocol::LeaseReply;
using protocol::LeaseRequest;
using protocol::Standing;

// With base64 and one more record, a reply stays within kMaxMessageBytes.
constexpr std::size_t kMaxRecordBytesPerReply = protocol::kMaxMessageBytes / 2;

WallTime lease_end(const Context& context) {
  return context.now + from_seconds(context.settings.lease.seconds);
}

void release(const Context& context, JobRow& job) {
  job.state = JobState::waiting;
  job.worker.reset();
  context.store.save(job);
}

void retire(const Context& context, JobRow& job) {
  job.state = JobState::retired;
  ++context.run.jobs_retired;
  const std::string reason =
      job.kind == JobKind::train
          ? fmt::format("its trainer went silent or stalled; strikes: {}", job.strikes)
          : fmt::format("workers lost it without any progress; strikes: {}", job.strikes);
  log::warning("job {} is retired: {}", job.id.brief(), reason);
  if (job.kind == JobKind::train) count_training_failure(context, reason);
}

// From a worker that went silent, or that holds the job without working on it.
void take_back(const Context& context, JobRow& job) {
  job.state = JobState::waiting;
  // A trainer's steps are lost with it, and a run often has only one trainer.
  if (job.kind == JobKind::train || (!job.advanced && job.last_striker != job.worker)) {
    job.last_striker = job.worker;
    if (++job.strikes >= context.settings.lease.max_strikes) retire(context, job);
  }
  context.store.save(job);
}

void note_progress(const Context& context, JobRow& job, int progress) {
  job.progress = progress;
  job.advanced = true;
  job.advanced_at = context.now;
  context.store.save(job);
}

enum class Append { done, conflict, finished };

Append append_progress(const Context& context, JobRow& job, const WorkerId& worker,
                       const protocol::Progress& progress) {
  const std::string stored = context.store.job_content(job.id);
  if (progress.base_size < 0 || progress.base_size > std::ssize(stored)) return Append::conflict;
  std::string bytes = stored.substr(0, progress.base_size);
  if (sha256(bytes) != progress.base_sha256) return Append::conflict;
  bytes += progress.segments.bytes;
  if (stored.starts_with(bytes)) return Append::done;
  if (!bytes.starts_with(stored)) return Append::conflict;
  GameRecord record;
  try {
    record = checked_record(bytes);
  } catch (const Error& error) {
    log::warning("refused worker {}'s progress in game {}: {}", worker.brief(), job.id.brief(),
                 error.what());
    return Append::conflict;
  }
  if (record.result) {
    store_game(context, job, worker, record, bytes);
    return Append::finished;
  }
  context.store.save_job_content(job.id, std::move(bytes));
  note_progress(context, job, record.move_count());
  return Append::done;
}

// The answer to one request, built up job by job.
class Renewal {
 public:
  Renewal(const Context& context, const LeaseRequest& request)
      : context_(context), store_(context.store), worker_(request.sender.worker) {}

  void review(const HeldJob& held) {
    if (!listed_.insert(held.id).second) {
      throw Refusal(protocol::kBadRequest, "job {} is listed twice", held.id.brief());
    }
    HeldReply& answer = reply_.held.emplace_back(HeldReply{held.id, standing_of(held)});
    if (answer.standing != Standing::released) ++kept_;
    if (answer.standing == Standing::conflict) answer.record = record_of(held.id);
  }

  void set_wanted(int wanted) { wanted_ = std::min(wanted, protocol::kMaxJobsPerWorker - kept_); }

  // These were in a reply that never arrived.
  void resend_unlisted() {
    for (JobRow& job : store_.jobs_leased_to(worker_)) {
      if (listed_.contains(job.id)) continue;
      has_room() ? send(job) : release(context_, job);
    }
  }

  void lease_games() {
    if (!has_room()) return;
    store_.shelve_outdated_games(context_.run.best);
    for (JobRow& job : store_.waiting_games(wanted_ + static_cast<int>(listed_.size()))) {
      if (has_room()) lease(job);
    }
    while (has_room()) {
      JobRow job = open_self_play_job(context_);
      lease(job);
    }
  }

  void lease_train_job() {
    auto job = store_.open_train_job();
    if (!has_room() || !job || job->state != JobState::waiting) return;
    job->progress = 0;  // a trainer's steps stay with that trainer
    lease(*job);
  }

  LeaseReply finish() && {
    for (const int generation : generations_) reply_.networks.push_back(network_info(generation));
    reply_.best = network_info(context_.run.best);
    reply_.lease_seconds = context_.settings.lease.seconds;
    return std::move(reply_);
  }

 private:
  Standing standing_of(const HeldJob& held) {
    auto job = store_.job(held.id);
    if (!job || !job->is_open() || job->worker != worker_ || job->epoch != held.epoch) {
      return Standing::released;
    }
    if (job->state == JobState::waiting) {
      // The lease ran out, but nobody else has had the job since.
      job->state = JobState::leased;
      job->advanced_at = context_.now;
      store_.save(*job);
    }
    Append outcome = Append::done;
    if (job->kind != JobKind::train) {
      if (held.progress) outcome = append_progress(context_, *job, worker_, *held.progress);
    } else if (held.steps_done && *held.steps_done > job->progress) {
      note_progress(context_, *job, *held.steps_done);
    }
    if (outcome == Append::finished) return Standing::released;
    if (held.hand_back || (outcome == Append::conflict && is_full())) {
      release(context_, *job);
      return Standing::released;
    }
    if (context_.now - job->advanced_at >
        from_seconds(60 * context_.settings.lease.stall_minutes)) {
      job->advanced = false;
      take_back(context_, *job);
      job->worker.reset();
      store_.save(*job);
      return Standing::released;
    }
    return outcome == Append::conflict ? Standing::conflict : Standing::kept;
  }

  bool is_full() const { return record_bytes_ >= kMaxRecordBytesPerReply; }
  bool has_room() const { return std::ssize(reply_.jobs) < wanted_ && !is_full(); }

  Binary record_of(const JobId& id) {
    Binary record{store_.job_content(id)};
    record_bytes_ += record.bytes.size();
    return record;
  }

  void lease(JobRow& job) {
    // A worker does not get back what it has just given up.
    if (listed_.contains(job.id)) return;
    job.state = JobState::leased;
    job.worker = worker_;
    ++job.epoch;
    job.advanced = false;
    job.advanced_at = context_.now;
    job.files = 0;
    store_.save(job);
    send(job);
  }

  void send(const JobRow& job) {
    protocol::LeasedJob& sent = reply_.jobs.emplace_back(protocol::LeasedJob{job.id, job.epoch});
    if (job.kind == JobKind::train) {
      sent.training = protocol::decode<protocol::TrainTask>(store_.job_content(job.id));
    } else {
      sent.record = record_of(job.id);
      generations_.insert({job.black, job.white});
    }
  }

  protocol::NetworkInfo network_info(int generation) {
    const NetworkRow network = store_.network(generation);
    return {network.name, network.sha256, network.size};
  }

  const Context& context_;
  Store& store_;
  WorkerId worker_;
  LeaseReply reply_;
  std::set<JobId> listed_;
  std::set<int> generations_;
  int kept_ = 0;
  int wanted_ = 0;
  std::size_t record_bytes_ = 0;
};

void renew_worker(const Context& context, const LeaseRequest& request) {
  const bool is_trainer = request.role == protocol::Role::trainer;
  if (const auto known = context.store.worker(request.sender.worker)) {
    if (request.sequence < known->sequence) {
      throw Refusal(protocol::kStaleRequest, "request {} came after request {}, and is ignored",
                    request.sequence, known->sequence);
    }
    if (known->is_trainer != is_trainer) {
      throw Refusal(protocol::kBadRequest, "a worker keeps its role; use a new id for another");
    }
  }
  context.store.save(
      WorkerRow{request.sender.worker, is_trainer, request.sequence, lease_end(context)});
  if (is_trainer) context.run.trainer_contact = context.now;
}

}  // namespace

LeaseReply renew_lease(const Context& context, const LeaseRequest& request, bool gives_jobs) {
  if (std::ssize(request.held) > protocol::kMaxJobsPerWorker) {
    throw Refusal(protocol::kTooLarge, "a worker may hold up to {} jobs",
                  protocol::kMaxJobsPerWorker);
  }
  if (request.wanted < 0) throw Refusal(protocol::kBadRequest, "'wanted' cannot be negative");
  renew_worker(context, request);
  Renewal renewal(context, request);
  for (const HeldJob& held : request.held) renewal.review(held);
  renewal.set_wanted(gives_jobs ? request.wanted : 0);
  renewal.resend_unlisted();
  request.role == protocol::Role::trainer ? renewal.lease_train_job() : renewal.lease_games();
  return std::move(renewal).finish();
}

void expire_leases(const Context& context) {
  for (WorkerRow& worker : context.store.workers_expired_by(context.now)) {
    std::vector<JobRow> jobs = context.store.jobs_leased_to(worker.id);
    if (!jobs.empty()) {
      log::info("worker {} has gone silent; jobs taken back: {}", worker.id.brief(), jobs.size());
    }
    for (JobRow& job : jobs) take_back(context, job);
    worker.lease_end.reset();
    context.store.save(worker);
  }
}

void restart_leases(const Context& context) {
  context.store.restart_leases(context.now, lease_end(context));
}

}  // namespace rengo::server
