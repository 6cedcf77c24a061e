#include "server/cli/start.h"

#include <csignal>
#include <thread>

#include "common/command.h"
#include "common/log.h"
#include "server/http/server.h"
#include "server/run/presets.h"
#include "server/run/run.h"

namespace rengo::server {
namespace {

constexpr Duration kPollInterval = std::chrono::milliseconds{100};
constexpr Duration kTickInterval = std::chrono::seconds{1};
// A longer gap between ticks means that the machine slept, or that its clock was set.
constexpr Duration kDowntime = std::chrono::seconds{20};
constexpr Duration kStopTimeout = std::chrono::seconds{20};

// Blocks SIGINT and SIGTERM in this thread and in those that it starts later.
class StopSignals {
 public:
  StopSignals() {
    sigemptyset(&signals_);
    sigaddset(&signals_, SIGINT);
    sigaddset(&signals_, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
  }

  // Waits for up to kPollInterval.
  bool arrived() const {
    const timespec timeout{0, std::chrono::nanoseconds(kPollInterval).count()};
    return sigtimedwait(&signals_, nullptr, &timeout) > 0;
  }

 private:
  sigset_t signals_{};
};

// For chores that are tried again anyway, so that a full disk does not end the server.
template <typename Chore>
void log_failure_of(Chore chore) {
  try {
    chore();
  } catch (const std::exception& error) {
    log::error("{}", error.what());
  }
}

std::optional<RunRow> stored_run(const RunDirectory& directory) {
  if (!directory.has_database()) return std::nullopt;
  return Store(directory.database(), Access::read_only).run();
}

// Leaves a file with the same values as it is, with its owner's comments.
void store_settings(const RunDirectory& directory, const RunSettings& settings) {
  const std::string text = settings.to_toml();
  if (std::filesystem::exists(directory.settings())) {
    StartOptions stored;
    Settings declared;
    stored.declare(declared);
    load_preset(declared, settings.preset);
    declared.load_file(directory.settings());
    if (stored.run.to_toml() == text) return;
  }
  write_file_durably(directory.settings(), text);
}

// The settings are stored before the run is created, so that no run is ever without them.
void prepare_directory(const RunDirectory& directory, const RunSettings& settings) {
  if (const auto run = Store(directory.database(), Access::read_write).run()) {
    settings.require_fit(*run);
  }
  store_settings(directory, settings);
}

void log_state(std::string_view event, const Status& status) {
  log::info("{}: {} games, generation {}, {} promoted, best network {}", event, status.games,
            status.generation, status.promotions, status.best.name);
}

enum class Ending { signal, finished };

Ending supervise(const StartOptions& options, Run& run, LocalWorkers& workers,
                 const StopSignals& signals) {
  const SteadyTime deadline = steady_now() + from_seconds(60 * options.minutes);
  WallTime last_tick = wall_now();
  do {
    const WallTime now = wall_now();
    if (run.has_reached_limit(now)) return Ending::finished;
    if (options.minutes > 0 && steady_now() >= deadline) return Ending::finished;
    workers.keep_running(steady_now());
    const Duration gap = std::chrono::abs(now - last_tick);
    if (gap < kTickInterval) continue;
    log_failure_of([&] { gap > kDowntime ? run.forgive_downtime(now) : run.tick(now); });
    last_tick = now;
  } while (!signals.arrived());
  return Ending::signal;
}

// The server answers meanwhile, for hand-backs and to tell other workers. A signal cuts it short.
void wind_down(LocalWorkers& workers, Duration notice, const StopSignals& signals) {
  workers.ask_to_stop();
  const SteadyTime start = steady_now();
  while (!workers.have_stopped() || steady_now() - start < notice) {
    if (signals.arrived()) return;
    if (steady_now() - start > std::max(notice, kStopTimeout)) {
      log::warning("a local worker did not stop when asked, and is killed");
      return;
    }
  }
}

}  // namespace

void StartOptions::declare(Settings& settings) {
  run.declare(settings);
  settings.add("http.listen", listen, "HOST:PORT to serve on; port 0 takes a free one")
      .with_flag("--listen");
  settings
      .add("stop.generations", generations, 0, 999'999,
           "End once the run has this many candidates, all judged; 0 for never")
      .with_flag("--generations");
  settings.add("stop.minutes", minutes, 0, 1e7, "End after this long; 0 for never")
      .with_flag("--minutes");
  settings.add("stop.notice_seconds", notice_seconds, 0, 86400,
               "How long workers are then told that the run is finished");
  local.declare(settings);
}

void StartOptions::load_base(Settings& settings) {
  const RunDirectory folder(directory);
  const auto stored = stored_run(folder);
  if (!preset.empty()) {
    run.preset = lower_case(trim(preset));
  } else if (stored) {
    run.preset = stored->preset;
  }
  load_preset(settings, run.preset);
  if (stored && std::filesystem::exists(folder.settings())) settings.load_file(folder.settings());
}

int start(const StartOptions& options) {
  const StopSignals signals;
  const RunDirectory directory(options.directory);
  HttpServer http(options.listen);
  LocalWorkers workers(options.local, directory, http.local_url());
  const Descriptor lock = directory.claim();
  prepare_directory(directory, options.run);
  Run run(directory, options.run, options.generations, wall_now());

  log_state(fmt::format("run {} (preset {})", options.directory, options.run.preset),
            run.status(wall_now()));
  const HttpServer::Service service(http, run);
  log::info("listening on {}", http.url());
  if (!http.is_loopback()) {
    log::warning(
        "there are no accounts: anyone who can reach this address can upload games and networks; "
        "keep it to a network that you trust");
  }
  const std::jthread shard_writer([&run](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(kPollInterval)) {
      log_failure_of([&] { run.write_wanted_shards(wall_now, stop); });
    }
  });

  Ending ending{};
  try {
    ending = supervise(options, run, workers, signals);
  } catch (const Error&) {
    wind_down(workers, {}, signals);
    throw;
  }
  const bool is_finished = ending == Ending::finished;
  if (is_finished) run.finish();
  wind_down(workers, from_seconds(is_finished ? options.notice_seconds : 0), signals);
  log_state(is_finished ? "finished" : "stopped", run.status(wall_now()));
  return kExitDone;
}

}  // namespace rengo::server
