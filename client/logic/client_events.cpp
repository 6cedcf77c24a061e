// What the client learns from each event. client.cpp has what it does next.

#include <algorithm>

#include "client/logic/client.h"
#include "common/command.h"

namespace rengo::client {
namespace {

// Lets games that finish close together share a request, and the server's commit.
constexpr Duration kUploadInterval{200};
// Whatever the server's numbers say, it is not called in a tight loop.
constexpr Duration kShortestPause{100};
constexpr int kRenewalsPerLease = 3;

Duration pause_of(double seconds, Duration longest) {
  return from_seconds(
      std::clamp(seconds, Seconds(kShortestPause).count(), Seconds(longest).count()));
}

bool is_worth_repeating(const Failure& failure) {
  return failure.code.empty() || failure.code == protocol::kUnavailable ||
         failure.code == protocol::kStaleRequest || failure.code == protocol::kTooLarge;
}

}  // namespace

void Client::on(const event::StopRequested& /*request*/) {
  if (!leaving_) say(out_, log::Level::info, "stopping; a second signal ends it at once");
  leave(kExitDone);
}

void Client::on(const event::Fault& fault) {
  // One cause often fails every game or thread alike.
  if (leaving_ && leaving_->status != kExitDone) return;
  say(out_, log::Level::error, "{}", fault.message);
  leave(kExitFailed);
}

void Client::call_succeeded(Lane& lane, SteadyTime next_at) {
  const bool had_failed = lane.is_failing();
  lane.succeed(next_at);
  if (!had_failed) return;
  // The others have probably been waiting out the same outage.
  (&lane == &lease_lane_ ? upload_lane_ : lease_lane_).skip_wait();
  networks_.skip_waits();
  if (!is_offline()) say(out_, log::Level::info, "the server is answering");
}

void Client::call_failed(Lane& lane, const Failure& failure) {
  const bool was_offline = is_offline();
  lane.fail(now_, failure.retry_after);
  if (is_worth_repeating(failure)) {
    if (!was_offline && !leaving_)
      say(out_, log::Level::warning, "waiting for the server: {}", failure.message);
    return;
  }
  const bool is_wrong_run = failure.code == protocol::kWrongRun;
  on(event::Fault{is_wrong_run ? "another run has the server's address now; start the client "
                                 "again to join it"
                               : "the server refuses this client: " + failure.message});
  if (leaving_ && (is_wrong_run || failure.code == protocol::kWrongVersion))
    leaving_->may_call = false;
}

void Client::on(const event::RunFound& found) {
  if (leaving_) return;
  call_succeeded(lease_lane_);
  say(out_, log::Level::info, "joined run {} ({})", excerpt(found.info.name),
      found.info.run.brief());
  sender_.run = found.info.run;
  stage_ = Stage::opening_outbox;
  out_.emplace_back(action::OpenOutbox{found.info.run});
}

void Client::on(const event::RunNotFound& missing) {
  if (!leaving_) call_failed(lease_lane_, missing.failure);
}

void Client::on(const event::OutboxOpened& opened) {
  if (!opened.games.empty()) {
    say(out_, log::Level::info, "finished games to upload from an earlier start: {}",
        opened.games.size());
  }
  for (const protocol::FinishedGame& game : opened.games) deliveries_.add_left_over(game);
  stage_ = Stage::working;
}

void Client::on(const event::Leased& leased) {
  if (leased.sequence != sequence_) return;
  call_succeeded(lease_lane_);
  --lease_strain_;
  const protocol::LeaseReply& reply = leased.reply;
  if (leaving_) {
    leaving_->handed_back = true;
    return;
  }
  renewal_interval_ = pause_of(reply.lease_seconds / kRenewalsPerLease, kProgressInterval);
  if (!last_snapshot_at_) last_snapshot_at_ = now_;
  if (std::ssize(reply.jobs) < asked_for_)
    ask_again_at_ = now_ + pause_of(reply.retry_seconds, Backoff::kMaxRetryAfter);
  try {
    take_jobs(reply);
  } catch (const Error& error) {
    on(event::Fault{error.what()});
  }
}

void Client::take_jobs(const protocol::LeaseReply& reply) {
  holdings_.apply(reply, deliveries_, out_);
  if (reply.run_finished) {
    say(out_, log::Level::info, "the run is finished");
    leave(kExitDone);
    return;
  }
  if (holdings_.has_backlog()) renewal_due_ = true;
  std::vector<protocol::NetworkInfo> announced = reply.networks;
  announced.push_back(reply.best);
  networks_.update(announced, holdings_.needed_networks(), out_);
  networks_.on_server_answered();
  best_ = reply.best.sha256;
  announce_network(best_);
  holdings_.start_games(networks_, out_);
}

void Client::on(const event::LeaseFailed& failed) {
  if (failed.sequence != sequence_) return;
  // Even with nothing more to ask, the reply may have held jobs that only a request releases.
  renewal_due_ = true;
  ++lease_strain_;
  call_failed(lease_lane_, failed.failure);
}

void Client::on(const event::Uploaded& uploaded) {
  if (!deliveries_.on_receipts(uploaded.reply, out_)) {
    on(event::UploadFailed{{.message = "its reply names none of the uploaded games"}});
    return;
  }
  for (const protocol::Receipt& receipt : uploaded.reply.receipts)
    holdings_.note_receipt(receipt.id, out_);
  call_succeeded(upload_lane_, now_ + kUploadInterval);
  if (deliveries_.was_refused_twice()) {
    on(
        event::Fault{"the server has refused the same game twice; check that this is the server's "
                     "version of Rengo"});
  }
}

void Client::on(const event::UploadFailed& failed) {
  deliveries_.on_upload_failed();
  call_failed(upload_lane_, failed.failure);
}

void Client::on(const event::NetworkLoaded& loaded) {
  networks_.on_loaded(loaded.network);
  if (leaving_) return;
  if (loaded.network == best_ || network_name_.empty()) announce_network(loaded.network);
  holdings_.start_games(networks_, out_);
}

void Client::announce_network(const Sha256& network) {
  const std::optional<std::string> name = networks_.name(network);
  if (!name || *name == network_name_) return;
  say(out_, log::Level::info, "{} network {} ({})",
      network_name_.empty() ? "playing with" : "moving on to", *name, network.brief());
  network_name_ = *name;
}

void Client::on(const event::DownloadFailed& failed) {
  if (leaving_) return;
  networks_.on_failed(failed, is_offline(), now_, out_);
  // Finds out whether the server is there, and whether the jobs still stand.
  renewal_due_ = true;
}

void Client::on(const event::GameFinished& finished) {
  const JobId& id = finished.record.job.id;
  deliveries_.add_finished({id, {serialize_record(finished.record)}});
  holdings_.note_finished(id, out_);
  recent_finishes_.push_back(now_);
}

void Client::on(const event::Snapshot& snapshot) {
  --snapshots_awaited_;
  for (const GameRecord& game : snapshot.games) holdings_.note_progress(game);
  renewal_due_ = true;
}

void Client::on(const event::SaveFailed& failed) {
  deliveries_.on_save_failed(failed.message, now_, out_);
}

}  // namespace rengo::client
