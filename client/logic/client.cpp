// What the client does next. client_events.cpp has what it learns from each event.

#include "client/logic/client.h"

#include <algorithm>

#include "common/command.h"

namespace rengo::client {
namespace {

constexpr Duration kLeaseTimeout = std::chrono::seconds{30};
// A backlog goes out over several requests, so that a slow uplink still renews the lease.
// The share halves with each failure, whose cause may be a proxy's limit on size.
constexpr std::size_t kProgressBytesPerRenewal = 2 * kMiB;
constexpr int kMaxProgressHalvings = 6;
// Half of a message's limit leaves room for base64.
constexpr std::size_t kProgressBytesPerHandBack = protocol::kMaxMessageBytes / 2;
// The reserve holds as many jobs as finish in this time.
constexpr Duration kReserveTime = std::chrono::seconds{1};

}  // namespace

Client::Client(const ClientOptions& options)
    : options_(options),
      networks_(derive_seed(options.seed, 0)),
      deliveries_(derive_seed(options.seed, 1)),
      sender_{.worker = options.worker},
      lease_lane_(derive_seed(options.seed, 2)),
      upload_lane_(derive_seed(options.seed, 3)) {}

Actions Client::handle(const Event& event, SteadyTime now) {
  if (stage_ == Stage::ended) return {};
  now_ = now;
  std::visit([this](const auto& which) { on(which); }, event);
  deliveries_.save(now_, out_);
  if (!leaving_) work();
  if (leaving_) wind_down(*leaving_);
  return std::exchange(out_, {});
}

Tally Client::tally() const {
  return {.finished = deliveries_.finished(),
          .receipts = deliveries_.counts(),
          .undelivered = deliveries_.size(),
          .playing = std::min(holdings_.playing(), options_.games),
          .handed_back = leaving_ && leaving_->handed_back ? handing_back_ : 0,
          .is_offline = is_offline(),
          .network = network_name_};
}

void Client::work() {
  if (stage_ == Stage::finding_run && lease_lane_.is_open(now_)) {
    lease_lane_.begin();
    out_.emplace_back(action::FindRun{});
  }
  if (stage_ != Stage::working) return;
  if (options_.max_games > 0 && deliveries_.acknowledged() >= options_.max_games &&
      deliveries_.size() == 0) {
    leave(kExitDone);
    return;
  }
  if (last_snapshot_at_ && now_ >= *last_snapshot_at_ + renewal_interval_) {
    last_snapshot_at_ = now_;
    ++snapshots_awaited_;
    out_.emplace_back(action::TakeSnapshot{});
  }
  networks_.load(now_, out_);
  upload_if_due();
  lease_if_due();
}

// Sized by the pace of play: a slow machine holds one spare job, and none waits long anywhere.
int Client::reserve() {
  while (!recent_finishes_.empty() && recent_finishes_.front() + kReserveTime < now_)
    recent_finishes_.pop_front();
  return std::max(std::min(static_cast<int>(recent_finishes_.size()), options_.games / 2), 1);
}

void Client::lease_if_due() {
  const int spare = reserve();
  if (!lease_lane_.is_open(now_)) return;
  const int in_hand = holdings_.unfinished();
  const int shortfall = options_.games + spare - in_hand;
  std::int64_t wanted = std::min(shortfall, protocol::kMaxJobsPerWorker - holdings_.size());
  if (options_.max_games > 0)
    wanted = std::min(wanted, options_.max_games - deliveries_.finished() - in_hand);
  if (wanted < 0 || deliveries_.size() >= kMaxUndeliveredGames) wanted = 0;

  const bool tops_up = wanted > 0 && 2 * shortfall >= spare && now_ >= ask_again_at_;
  if (tops_up || renewal_due_) send_lease(static_cast<int>(wanted), false);
}

void Client::send_lease(int wanted, bool hand_back) {
  lease_lane_.begin();
  renewal_due_ = false;
  asked_for_ = wanted;
  handing_back_ = hand_back ? holdings_.unfinished() : 0;
  lease_strain_ = std::clamp(lease_strain_, 0, kMaxProgressHalvings);
  out_.emplace_back(action::SendLease{
      {.sender = sender_,
       .sequence = ++sequence_,
       .held = holdings_.report(
           hand_back ? kProgressBytesPerHandBack : kProgressBytesPerRenewal >> lease_strain_,
           hand_back),
       .wanted = wanted},
      hand_back ? kHandBackTimeout : kLeaseTimeout});
}

void Client::upload_if_due() {
  if (deliveries_.size() == 0 || !upload_lane_.is_open(now_)) return;
  upload_lane_.begin();
  out_.emplace_back(action::SendUpload{{sender_, deliveries_.next_upload()}});
}

void Client::leave(int status) {
  if (leaving_) return;
  leaving_ = {.status = status, .deadline = now_ + kHandBackTimeout, .handed_back = sequence_ == 0};
  // The hand-back does not list what a request under way brings, which releases it.
  lease_lane_.abandon();
  ++sequence_;
  lease_lane_.hurry();
  upload_lane_.hurry();
  deliveries_.hurry();
  ++snapshots_awaited_;
  out_.emplace_back(action::StopPlaying{});
}

void Client::wind_down(const Leaving& leaving) {
  const bool may_call = leaving.may_call && now_ < leaving.deadline;
  const bool must_upload = may_call && deliveries_.size() > 0 && !upload_lane_.has_given_up();
  const bool must_hand_back = may_call && !leaving.handed_back && !lease_lane_.has_given_up();
  if (must_upload) upload_if_due();
  if (snapshots_awaited_ > 0) return;
  if (must_hand_back && lease_lane_.is_open(now_)) send_lease(0, true);
  // The deadline is for the server. Nothing cuts short the saving of a finished game.
  if (!must_upload && !must_hand_back && deliveries_.is_disk_settled()) exit(leaving);
}

void Client::exit(const Leaving& leaving) {
  const int lost = deliveries_.unsaved();
  if (const int kept = deliveries_.size() - lost; kept > 0) {
    say(out_, log::Level::info, "finished games kept on disk for the next start: {}", kept);
  }
  if (lost > 0) {
    say(out_, log::Level::error,
        "finished games that could be neither saved nor uploaded: {}; the server will have them "
        "played again",
        lost);
  }
  if (leaving.may_call && !leaving.handed_back && holdings_.unfinished() > 0) {
    say(out_, log::Level::warning,
        "unfinished games that could not be handed back: {}; the server passes them on when the "
        "lease ends",
        holdings_.unfinished());
  }
  stage_ = Stage::ended;
  out_.emplace_back(action::Exit{lost > 0 ? kExitFailed : leaving.status});
}

}  // namespace rengo::client
