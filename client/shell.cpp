#include "client/shell.h"

#include "common/log.h"
#include "engine/network/network_file.h"

namespace rengo::client {
namespace {

constexpr Duration kTickInterval{100};
constexpr Duration kStatusInterval = std::chrono::seconds{1};
constexpr Duration kStatusLogInterval = std::chrono::minutes{1};

Failure failure_of(const protocol::ApiError& error) {
  return {error.what(), error.code(), error.retry_after()};
}

}  // namespace

Shell::Shell(const ClientSettings& settings, const Doorbell& stop_signal)
    : lease_api_(protocol::make_http_transport(settings.server)),
      upload_api_(protocol::make_http_transport(settings.server)),
      download_api_(protocol::make_http_transport(settings.server)),
      watcher_(settings.cloud,
               [this](const std::string& what) {
                 log::info("{}", what);
                 post(event::StopRequested{});
               }),
      folder_(expand_home(settings.state_dir)),
      cache_(folder_.path(), settings.network_cache_mib * kMiB) {
  std::unique_ptr<Device> device = choose_device(settings.device, 1);
  const int games = settings.games_for(device->info());
  const int threads = std::min(settings.threads_for(device->info()), games);
  log::info("games at once: {}; threads: {}; state directory: {}", games, threads,
            folder_.path().string());

  const auto worker = WorkerId::random();
  client_ = std::make_unique<Client>(ClientOptions{
      worker, games, settings.max_games, ByteReader(worker.bytes()).read<std::uint64_t>()});
  table_ = std::make_unique<Table>(
      std::move(device), worker, settings.cache_mib * kMiB,
      GameRunner::Options{
          .threads = threads,
          .games = games,
          .on_finished = [this](GameRecord game) { post(event::GameFinished{std::move(game)}); },
          .on_error =
              [this](const std::string& cause) {
                post(event::Fault{"the device failed: " + cause});
              }});

  loop_.when_readable(stop_signal.descriptor(), [this, &stop_signal] {
    stop_signal.clear();
    handle(event::StopRequested{});
  });
  loop_.every(kTickInterval, [this] { handle(event::Tick{}); });
  loop_.every(kStatusInterval, [this] { show_status(); });
}

int Shell::run() {
  post(event::Tick{});
  loop_.run();
  disk_thread_.drain();
  log::set_status_line({});
  log::info("{}", meter_.summary(client_->tally(), table_->evaluations(), steady_now()));
  return exit_status_;
}

void Shell::handle(const Event& event) {
  for (Action& action : client_->handle(event, steady_now()))
    std::visit([this](auto& which) { perform(std::move(which)); }, action);
}

void Shell::post(Event event) {
  loop_.post([this, event = std::move(event)] { handle(event); });
}

void Shell::send_out(TaskThread& thread, Errand errand) {
  thread.add([this, errand = std::move(errand)](const std::stop_token& cancel) {
    try {
      if (std::optional<Event> answer = errand(cancel)) post(std::move(*answer));
    } catch (const std::exception& error) {
      post(event::Fault{error.what()});
    }
  });
}

void Shell::show_status() {
  const SteadyTime now = steady_now();
  const Tally tally = client_->tally();
  const std::string line = meter_.status(tally, table_->evaluations(), now);
  log::set_status_line(line);
  // An outage was announced once, and brings no news while nothing is played.
  if (log::is_terminal() || (tally.is_offline && tally.playing == 0)) return;
  if (now < status_logged_at_ + kStatusLogInterval) return;
  status_logged_at_ = now;
  log::info("{}", line);
}

void Shell::perform(const action::FindRun& /*find*/) {
  send_out(lease_thread_, [this](const std::stop_token& cancel) -> Event {
    try {
      return event::RunFound{lease_api_.run_info({cancel})};
    } catch (const protocol::ApiError& error) {
      return event::RunNotFound{failure_of(error)};
    }
  });
}

void Shell::perform(action::SendLease send) {
  lease_thread_.cancel();
  send_out(lease_thread_, [this, send = std::move(send)](const std::stop_token& cancel) -> Event {
    const std::int64_t sequence = send.request.sequence;
    try {
      return event::Leased{sequence, lease_api_.lease(send.request, {cancel, send.timeout})};
    } catch (const protocol::ApiError& error) {
      return event::LeaseFailed{sequence, failure_of(error)};
    }
  });
}

void Shell::perform(action::SendUpload send) {
  send_out(upload_thread_, [this, send = std::move(send)](const std::stop_token& cancel) -> Event {
    try {
      return event::Uploaded{upload_api_.upload(send.upload, {cancel})};
    } catch (const protocol::ApiError& error) {
      return event::UploadFailed{failure_of(error)};
    }
  });
}

void Shell::perform(action::LoadNetwork load) {
  send_out(network_thread_,
           [this, info = std::move(load.network)](const std::stop_token& cancel) -> Event {
             try {
               load_network(info, cancel);
               return event::NetworkLoaded{info.sha256};
             } catch (const protocol::WrongHashError& error) {
               return event::DownloadFailed{info.sha256, failure_of(error), true};
             } catch (const protocol::ApiError& error) {
               return event::DownloadFailed{info.sha256, failure_of(error)};
             }
           });
}

void Shell::load_network(const protocol::NetworkInfo& info, const std::stop_token& cancel) {
  const std::string bytes = cache_.fetch(download_api_, info, cancel, {});
  try {
    table_->load(info.sha256, parse_network(bytes));
  } catch (const Error& error) {
    throw Error(
        "cannot load network {} ({}): {}; check that this is the server's version of Rengo, or "
        "try another --backend",
        info.name, info.sha256.brief(), error.what());
  }
  cache_.trim(table_->loaded());
}

void Shell::perform(action::StartGame start) {
  const JobId id = start.record.job.id;
  try {
    table_->start(std::move(start.record));
  } catch (const Error& error) {
    post(event::Fault{fmt::format("cannot play job {}: {}", id.brief(), error.what())});
  }
}

void Shell::perform(const action::TakeSnapshot& /*take*/) {
  post(event::Snapshot{table_->runner().snapshot()});
}

void Shell::perform(const action::StopPlaying& /*stop*/) {
  // The batches under way may take seconds on a slow device, and the snapshot does not need them.
  perform(action::TakeSnapshot{});
  network_thread_.cancel();
  network_thread_.add([this](const std::stop_token& /*cancel*/) { table_->runner().stop(); });
}

void Shell::perform(const action::OpenOutbox& open) {
  outbox_ = std::make_unique<Outbox>(folder_.path(), open.run);
  send_out(disk_thread_, [this](const std::stop_token& /*cancel*/) -> Event {
    return event::OutboxOpened{outbox_->load()};
  });
}

void Shell::perform(action::SaveGames save) {
  send_out(disk_thread_,
           [this, games = std::move(save.games)](const std::stop_token& /*cancel*/) -> Event {
             try {
               for (const protocol::FinishedGame& game : games) outbox_->save(game);
               return event::GamesSaved{};
             } catch (const Error& error) {
               return event::SaveFailed{error.what()};
             }
           });
}

void Shell::perform(const action::RemoveGame& remove) {
  send_out(disk_thread_, [this, id = remove.id](const std::stop_token& /*cancel*/) {
    outbox_->remove(id);
    return std::nullopt;
  });
}

void Shell::perform(action::SetGameAside aside) {
  send_out(disk_thread_, [this, aside = std::move(aside)](const std::stop_token& /*cancel*/) {
    outbox_->set_aside(aside.game, aside.reason);
    return std::nullopt;
  });
}

void Shell::perform(const action::Exit& exit) {
  exit_status_ = exit.status;
  loop_.quit();
}

}  // namespace rengo::client
