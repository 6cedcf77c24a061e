#include "server/trainer/worker.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>

#include "common/backoff.h"
#include "common/log.h"
#include "common/text.h"
#include "protocol/api.h"
#include "server/trainer/job.h"

namespace rengo::trainer {
namespace {

using protocol::ApiError;
using protocol::HeldJob;
using protocol::LeasedJob;
using protocol::LeaseReply;

constexpr double kShortestPauseSeconds = 0.01;
constexpr double kLongestPauseSeconds = 60;
// Renewals are also the server's news of the steps, and the trainer's of a cancelled job.
constexpr double kLongestRenewalSeconds = 2;
constexpr int kRenewalsPerLease = 4;
constexpr Duration kRenewalTimeout = std::chrono::seconds{15};
// Whoever sent the signal is waiting, and the lease would end by itself anyway.
constexpr Duration kHandBackTimeout = std::chrono::seconds{2};
// After that the server's own copy is damaged, and a failed job gets fresh shards.
constexpr int kMaxWrongHashes = 3;
constexpr std::size_t kMaxFailureBytes = 1000;

// False if a stop cut it short.
bool pause(Duration duration, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, duration, [] { return false; });
  return !stop.stop_requested();
}

// libtorch's errors go on with a stack trace.
std::string first_line(std::string_view text) {
  return printable(text.substr(0, std::min(text.find('\n'), kMaxFailureBytes)));
}

class Worker {
 public:
  Worker(TrainingDevice& device, const Connect& connect, std::stop_token stop,
         const WorkerOptions& options)
      : device_(device),
        api_(connect()),
        lease_api_(connect()),
        stop_(std::move(stop)),
        options_(options) {}

  void run() {
    try {
      while (!run_finished_) serve_run();
    } catch (const Stopped&) {
      hand_back();
    } catch (const Error&) {
      hand_back();
      throw;
    }
  }

 private:
  // Returns when the run is finished, or another has taken its address.
  void serve_run() {
    sender_.run = patiently(stop_, [&] { return api_.run_info({stop_}); }).run;
    try {
      while (!run_finished_) take_turn();
    } catch (const ApiError& error) {
      if (error.code() != protocol::kWrongRun) throw;
      log::warning("the server has another run now; joining that");
      held_.reset();
      pause(options_.first_retry, stop_);
    }
  }

  void take_turn() {
    is_asking_ = true;
    const LeaseReply reply = patiently(stop_, [&] { return lease({}, 1, {stop_}); });
    is_asking_ = false;
    if (run_finished_) return;
    if (reply.jobs.empty()) {
      const double seconds =
          std::clamp(reply.retry_seconds, kShortestPauseSeconds, kLongestPauseSeconds);
      if (!pause(from_seconds(seconds), stop_)) throw Stopped();
      return;
    }
    const LeasedJob& job = reply.jobs.front();
    held_ = {.id = job.id, .epoch = job.epoch};
    do_job(job, reply.lease_seconds);
    held_.reset();
  }

  void do_job(const LeasedJob& job, double lease_seconds) {
    std::stop_source abandon;
    const std::stop_callback link(stop_, [&] { abandon.request_stop(); });
    const std::stop_token stop = abandon.get_token();
    steps_done_ = 0;
    const std::jthread renewer([&](const std::stop_token& done) {
      if (!keep_lease(job, lease_seconds, done)) abandon.request_stop();
    });
    try {
      const protocol::TrainReport report = attempt(job, stop);
      const auto receipt = patiently(stop, [&] { return api_.report(report, {stop}); });
      if (receipt.verdict == protocol::Verdict::refused) {
        log::warning("the server refused the job's result: {}", first_line(receipt.reason));
      }
    } catch (const Stopped&) {
      if (stop_.stop_requested()) throw;
    } catch (const ApiError& error) {
      if (error.code() != protocol::kLeaseLost) throw;
    }
  }

  // Trains and uploads. Whatever goes wrong with the job itself ends up in the report.
  protocol::TrainReport attempt(const LeasedJob& job, const std::stop_token& stop) {
    protocol::TrainReport report{sender_, job.id, job.epoch};
    try {
      if (!job.training) throw Error("the job has no training task");
      const auto fetch = [&](const auto& file, auto cancel) { return download(file, cancel); };
      TrainedFiles files = run_job(device_, *job.training, fetch, steps_done_, stop);
      last_state_ = std::move(files.state);
      last_state_hash_ = files.result.state;
      for (const std::string* bytes : {&files.network, &last_state_}) {
        patiently(stop, [&] { return api_.put_file(job.id, job.epoch, *bytes, {stop}); });
      }
      report.result = std::move(files.result);
    } catch (const Stopped&) {
      throw;
    } catch (const ApiError& error) {
      if (error.code() == protocol::kLeaseLost || error.code() == protocol::kWrongRun) throw;
      report.failure = first_line(error.what());
    } catch (const std::exception& error) {
      report.failure = first_line(error.what());
    }
    if (report.failure) log::warning("training failed: {}", *report.failure);
    return report;
  }

  std::string download(const protocol::FileInfo& file, const std::stop_token& stop) {
    if (file.sha256 == last_state_hash_) return last_state_;
    int wrong_hashes = 0;
    return patiently(stop, [&] {
      try {
        return api_.download(file, {stop});
      } catch (const protocol::WrongHashError& error) {
        if (++wrong_hashes < kMaxWrongHashes) throw;
        throw Error("{}", error.what());
      }
    });
  }

  // Renews until `done`. False if the job is no longer this trainer's.
  bool keep_lease(const LeasedJob& job, double lease_seconds, const std::stop_token& done) {
    const Duration interval = from_seconds(std::clamp(
        lease_seconds / kRenewalsPerLease, kShortestPauseSeconds, kLongestRenewalSeconds));
    while (pause(interval, done)) {
      try {
        const HeldJob held{.id = job.id, .epoch = job.epoch, .steps_done = steps_done_.load()};
        const LeaseReply reply = lease({held}, 0, {done, kRenewalTimeout});
        const bool is_released =
            !reply.held.empty() && reply.held[0].standing == protocol::Standing::released;
        if (is_released || reply.run_finished) return false;
      } catch (const ApiError& error) {
        // The steps go on while the server is away: its downtime does not count against a lease.
        if (!error.is_transient()) return false;
      }
    }
    return true;
  }

  void hand_back() {
    // A request that was cut off may have won a job, which the server releases when it is unlisted.
    if (!held_ && !is_asking_) return;
    std::vector<HeldJob> held;
    if (held_) held.push_back({.id = held_->id, .epoch = held_->epoch, .hand_back = true});
    try {
      lease(std::move(held), 0, {.timeout = kHandBackTimeout});
    } catch (const ApiError& error) {
      log::debug("cannot hand the job back: {}", error.what());
    }
  }

  LeaseReply lease(std::vector<HeldJob> held, int wanted, const protocol::CallOptions& options) {
    LeaseReply reply = lease_api_.lease(
        {sender_, protocol::Role::trainer, ++sequence_, std::move(held), wanted}, options);
    if (reply.run_finished) run_finished_ = true;
    return reply;
  }

  // Repeats the call for as long as its errors are transient. Throws Stopped on a stop.
  template <typename Call>
  std::invoke_result_t<Call> patiently(const std::stop_token& stop, Call call) const {
    Backoff backoff(options_.first_retry, options_.longest_retry,
                    ByteReader(WorkerId::random().bytes()).read<std::uint64_t>());
    for (int failures = 0; !stop.stop_requested();) {
      try {
        return call();
      } catch (const ApiError& error) {
        if (stop.stop_requested()) break;
        if (!error.is_transient()) throw;
        if (++failures == 1) log::warning("waiting for the server: {}", error.what());
        pause(backoff.next(error.retry_after()), stop);
      }
    }
    throw Stopped();
  }

  TrainingDevice& device_;
  protocol::Api api_;
  std::string last_state_;  // the next job almost always starts from it
  std::optional<Sha256> last_state_hash_;
  std::optional<HeldJob> held_;
  bool is_asking_ = false;

  // The renewing thread's while there is one.
  protocol::Api lease_api_;
  std::int64_t sequence_ = 0;
  bool run_finished_ = false;

  std::atomic<int> steps_done_ = 0;
  protocol::Sender sender_{.worker = WorkerId::random()};
  std::stop_token stop_;
  WorkerOptions options_;
};

}  // namespace

void run_worker(TrainingDevice& device, const Connect& connect, const std::stop_token& stop,
                const WorkerOptions& options) {
  Worker(device, connect, stop, options).run();
}

}  // namespace rengo::trainer
