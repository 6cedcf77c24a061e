#include "client/settings.h"

#include <algorithm>

#include "protocol/messages.h"

namespace rengo::client {
namespace {

// The other half of a lease is for the reserve, and for games that await their receipts.
constexpr int kMaxGamesAtOnce = protocol::kMaxJobsPerWorker / 2;
constexpr std::int64_t kMaxGamesInAll = 1'000'000'000'000;
constexpr int kGamesPerCpuThread = 16;
// One searches while another waits for the GPU. Too many would split the games into small batches.
constexpr int kMinGpuThreads = 2;
constexpr int kMaxGpuThreads = 8;

}  // namespace

void ClientSettings::declare(Settings& settings) {
  server.declare(settings, "client");
  settings
      .add("client.state_dir", state_dir,
           "The folder for networks and finished games; empty for ~/.local/share/rengo/client")
      .with_flag("--state-dir");
  device.declare(settings, "client");
  settings
      .add("client.games", games, 0, kMaxGamesAtOnce,
           "Games at once on each device; 0 for what suits the device")
      .with_flag("-g,--games");
  settings
      .add("client.max_games", max_games, 0, kMaxGamesInAll,
           "Take on this many games, and exit once they are acknowledged; 0 for no end")
      .with_flag("--max-games");
  settings
      .add("client.cache_mib", cache_mib, 0, 65536,
           "MiB of remembered evaluations for each network in use; 0 for none")
      .with_flag("--cache-mib");
  settings
      .add("client.network_cache_mib", network_cache_mib, 0, 1 << 20,
           "MiB of disk for downloaded networks; those in use are kept even beyond it")
      .with_flag("--network-cache-mib");
  settings
      .add("client.nice", nice, 0, 19,
           "How far to give way to other programs, as for nice(1); 0 leaves the priority alone")
      .with_flag("--nice");
  cloud.declare(settings);
}

int ClientSettings::threads_for(const DeviceInfo& info) const {
  if (device.threads > 0 || !info.is_gpu) return device.thread_count();
  return std::clamp(device.thread_count(), kMinGpuThreads, kMaxGpuThreads);
}

int ClientSettings::games_for(const DeviceInfo& info) const {
  const int threads = threads_for(info);
  // On a GPU: two batches in flight, and at least half a batch for each thread.
  const int suitable =
      info.is_gpu ? info.batch_size * std::max(threads, 4) / 2 : kGamesPerCpuThread * threads;
  const int chosen = games > 0 ? games : std::min(suitable, kMaxGamesAtOnce);
  return max_games > 0 ? static_cast<int>(std::min<std::int64_t>(chosen, max_games)) : chosen;
}

}  // namespace rengo::client
