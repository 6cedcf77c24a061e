#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "client/logic/client.h"

namespace rengo::testing {

// The server's side of the protocol, for 5x5 games, in memory.
struct FakeServer {
  struct Job {
    std::string record;
    int epoch = 0;
    std::optional<WorkerId> holder;
  };

  protocol::LeaseReply lease(const protocol::LeaseRequest& request);
  protocol::UploadReply upload(const protocol::Upload& upload);
  void promote();
  // As when every lease runs out.
  void expire();
  int leased() const;

  protocol::NetworkInfo best{"0-first", sha256("0"), 1};
  std::vector<protocol::NetworkInfo> networks{best};
  double lease_seconds = 120;
  bool has_jobs = true;
  bool run_finished = false;
  bool refuses_games = false;

  std::map<JobId, Job> open;
  std::map<JobId, std::string> games;
  std::map<WorkerId, std::int64_t> sequences;
  int issued = 0;
  int conflicts = 0;

 private:
  protocol::HeldReply review(const protocol::HeldJob& held, const WorkerId& worker);
};

// A client's surroundings on a fake clock: a server, a link, a device and a disk. Any action that
// makes no sense in them fails the test.
class World {
 public:
  explicit World(std::uint64_t seed = 1) : random_(seed) {}

  // A new process on the same disk. Whatever the last one had under way is gone.
  void start(int games, std::int64_t max_games = 0);
  void send(const client::Event& event);
  void run_for(Duration span);
  // The exit status, or -1 if it outlasts `limit`.
  int run_to_exit(Duration limit = std::chrono::hours{1});

  client::Tally tally() const { return client_->tally(); }
  int times_said(std::string_view part) const;

  FakeServer server;
  std::optional<client::Failure> failure;  // of every call
  bool hangs = false;                      // every call takes until its deadline
  bool uploads_fail = false;
  bool receipts_are_empty = false;
  std::size_t max_upload_games = protocol::kMaxGamesPerUpload;  // a proxy's limit
  bool wrong_hashes = false;
  bool disk_full = false;
  double loss = 0;  // the chance for each request, and again for each reply
  Duration latency{20};
  Duration move_time{100};

  SteadyTime now{std::chrono::hours{1}};
  std::optional<int> exit_status;
  std::map<JobId, GameRecord> playing;
  std::set<Sha256> loaded;
  std::map<JobId, std::string> outbox;
  std::map<JobId, std::string> set_aside;  // the reasons
  std::set<JobId> saved;                   // ever
  std::vector<protocol::LeaseRequest> requests;
  int calls = 0;
  int loads = 0;
  int snapshots = 0;
  int starved_moves = 0;  // rounds of moves with fewer games than the client could play

 private:
  using Answer = std::function<client::Event()>;

  void later(Duration delay, std::function<void()> task);
  void post(client::Event event);
  void call(const Answer& answer, const std::function<client::Event(client::Failure)>& fail);
  void play_moves();
  void tick();

  void perform(const client::action::FindRun& find);
  void perform(const client::action::SendLease& lease);
  void perform(const client::action::SendUpload& upload);
  void perform(const client::action::LoadNetwork& load);
  void perform(const client::action::UnloadNetwork& unload);
  void perform(const client::action::StartGame& start);
  void perform(const client::action::DropGame& drop);
  void perform(const client::action::TakeSnapshot& take);
  void perform(const client::action::StopPlaying& stop);
  void perform(const client::action::OpenOutbox& open);
  void perform(const client::action::SaveGames& save);
  void perform(const client::action::RemoveGame& remove);
  void perform(const client::action::SetGameAside& aside);
  void perform(const client::action::Say& line) { said_.push_back(line.text); }
  void perform(const client::action::Exit& exit) { exit_status = exit.status; }

  Random random_;
  std::optional<client::Client> client_;
  client::ClientOptions options_;
  std::multimap<SteadyTime, std::function<void()>> agenda_;
  std::map<JobId, Game> boards_;
  std::vector<JobId> order_;  // of the games' starts
  bool stopped_ = false;
  std::vector<std::string> said_;
};

}  // namespace rengo::testing
