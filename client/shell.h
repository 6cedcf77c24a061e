#pragma once

#include <functional>
#include <optional>

#include "client/cloud/watcher.h"
#include "client/event_loop.h"
#include "client/logic/client.h"
#include "client/logic/meter.h"
#include "client/settings.h"
#include "client/state/network_cache.h"
#include "client/state/outbox.h"
#include "client/state_folder.h"
#include "client/system.h"
#include "client/table.h"
#include "client/task_thread.h"
#include "protocol/api.h"

namespace rengo::client {

// Carries out the logic's actions in the real world, and decides nothing. Leases, uploads, networks
// and the disk each have a thread, so that none waits for another.
class Shell {
 public:
  // Takes the state folder and opens the device.
  Shell(const ClientSettings& settings, const Doorbell& stop_signal);

  // Returns the exit status, once all that matters is on disk.
  int run();

 private:
  // Returns the event that answers, if any does.
  using Errand = std::function<std::optional<Event>(const std::stop_token&)>;

  void handle(const Event& event);
  void post(Event event);
  void send_out(TaskThread& thread, Errand errand);
  void show_status();

  void perform(const action::FindRun& find);
  void perform(action::SendLease send);
  void perform(action::SendUpload send);
  void perform(action::LoadNetwork load);
  void perform(const action::UnloadNetwork& unload) { table_->unload(unload.network); }
  void perform(action::StartGame start);
  void perform(const action::DropGame& drop) { table_->runner().drop(drop.id); }
  void perform(const action::TakeSnapshot& take);
  void perform(const action::StopPlaying& stop);
  void perform(const action::OpenOutbox& open);
  void perform(action::SaveGames save);
  void perform(const action::RemoveGame& remove);
  void perform(action::SetGameAside aside);
  void perform(const action::Say& line) { log::write(line.level, line.text); }
  void perform(const action::Exit& exit);

  void load_network(const protocol::NetworkInfo& info, const std::stop_token& cancel);

  protocol::Api lease_api_;
  protocol::Api upload_api_;
  protocol::Api download_api_;
  EventLoop loop_;
  PreemptionWatcher watcher_;  // before the folder, so that a bad URL creates nothing
  StateFolder folder_;
  NetworkCache cache_;
  std::unique_ptr<Outbox> outbox_;  // once the run is known
  std::unique_ptr<Table> table_;
  std::unique_ptr<Client> client_;
  Meter meter_{steady_now()};
  SteadyTime status_logged_at_ = steady_now();
  int exit_status_ = 0;

  // Last, so that they end before anything that their tasks use.
  TaskThread lease_thread_;
  TaskThread upload_thread_;
  TaskThread network_thread_;
  TaskThread disk_thread_;
};

}  // namespace rengo::client
