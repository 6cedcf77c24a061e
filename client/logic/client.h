#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>

#include "client/logic/deliveries.h"
#include "client/logic/events.h"
#include "client/logic/holdings.h"
#include "client/logic/lane.h"
#include "client/logic/networks.h"

namespace rengo::client {

// A preempted VM has about 30 s left, and the system needs most of them to shut down.
constexpr Duration kHandBackTimeout = std::chrono::seconds{4};
// Each report of progress starts a new segment in every game, so they are not made more often.
constexpr Duration kProgressInterval = std::chrono::seconds{25};
// No job is taken while this many finished games wait for the server.
constexpr int kMaxUndeliveredGames = 2048;

struct ClientOptions {
  WorkerId worker;
  int games = 1;               // in play at once
  std::int64_t max_games = 0;  // 0 for no end
  std::uint64_t seed = 0;      // spreads the retries
};

// What there is to tell people.
struct Tally {
  std::int64_t finished = 0;
  Deliveries::Counts receipts;
  int undelivered = 0;
  int playing = 0;
  int handed_back = 0;
  bool is_offline = false;
  std::string network;  // the name of the newest one in use; empty before the first
};

// The client's logic: events in, actions out. It needs a Tick several times a second.
class Client {
 public:
  explicit Client(const ClientOptions& options);

  Actions handle(const Event& event, SteadyTime now);
  Tally tally() const;

 private:
  struct Leaving {
    int status = 0;
    SteadyTime deadline;
    bool may_call = true;  // false if the server will take nothing from us
    bool handed_back = false;
  };

  void on(const event::Tick& /*tick*/) {}
  void on(const event::StopRequested& request);
  void on(const event::Fault& fault);
  void on(const event::RunFound& found);
  void on(const event::RunNotFound& missing);
  void on(const event::Leased& leased);
  void on(const event::LeaseFailed& failed);
  void on(const event::Uploaded& uploaded);
  void on(const event::UploadFailed& failed);
  void on(const event::NetworkLoaded& loaded);
  void on(const event::DownloadFailed& failed);
  void on(const event::GameFinished& finished);
  void on(const event::Snapshot& snapshot);
  void on(const event::OutboxOpened& opened);
  void on(const event::GamesSaved& /*saved*/) { deliveries_.on_saved(out_); }
  void on(const event::SaveFailed& failed);

  void call_succeeded(Lane& lane, SteadyTime next_at = {});
  void call_failed(Lane& lane, const Failure& failure);
  bool is_offline() const { return lease_lane_.is_failing() || upload_lane_.is_failing(); }
  void take_jobs(const protocol::LeaseReply& reply);
  void announce_network(const Sha256& network);

  // After each event, one of these two starts whatever is due.
  void work();
  void wind_down(const Leaving& leaving);
  void lease_if_due();
  int reserve();
  void send_lease(int wanted, bool hand_back);
  void upload_if_due();
  void leave(int status);
  void exit(const Leaving& leaving);

  ClientOptions options_;
  SteadyTime now_;  // of the event in hand
  Actions out_;     // for the event in hand

  Holdings holdings_;
  Networks networks_;
  Deliveries deliveries_;

  protocol::Sender sender_;
  enum class Stage { finding_run, opening_outbox, working, ended } stage_ = Stage::finding_run;
  std::optional<Leaving> leaving_;

  Lane lease_lane_;  // also finds the run
  Lane upload_lane_;
  std::int64_t sequence_ = 0;
  int asked_for_ = 0;     // by the latest lease request
  int handing_back_ = 0;  // likewise
  SteadyTime ask_again_at_;
  bool renewal_due_ = false;
  int lease_strain_ = 0;  // rises with each failed lease request, and falls with each answered one
  Duration renewal_interval_ = kProgressInterval;
  std::optional<SteadyTime> last_snapshot_at_;  // from the first lease on
  int snapshots_awaited_ = 0;
  std::deque<SteadyTime> recent_finishes_;

  Sha256 best_;
  std::string network_name_;
};

}  // namespace rengo::client
