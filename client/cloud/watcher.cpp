#include "client/cloud/watcher.h"

#include <condition_variable>
#include <mutex>

#include "client/cloud/metadata.h"
#include "common/backoff.h"
#include "common/bytes.h"
#include "common/ids.h"
#include "common/log.h"

namespace rengo::client {
namespace {

constexpr Duration kFirstRetry{500};
constexpr Duration kLongestRetry = std::chrono::seconds{5};  // a notice can be as short as 30 s
// For a service that comes and goes.
constexpr Duration kLeastTimeBetweenWarnings = std::chrono::hours{1};

std::unique_ptr<Metadata> open_metadata(const CloudSettings& settings) {
  auto transport = protocol::make_direct_transport(settings.metadata_url(), "--cloud-url");
  if (settings.name == "gce") return gce_metadata(std::move(transport));
  if (settings.name == "aws") return aws_metadata(std::move(transport));
  RENGO_CHECK(settings.name == "azure");
  return azure_metadata(std::move(transport));
}

void sleep_until(SteadyTime time, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_until(lock, stop, time, [] { return false; });
}

// Empty if it was stopped first.
std::optional<std::string> await_notice(Metadata& metadata, const std::string& cloud,
                                        const std::stop_token& stop) {
  Backoff backoff(kFirstRetry, kLongestRetry,
                  ByteReader(WorkerId::random().bytes()).read<std::uint64_t>());
  SteadyTime may_warn_at = steady_now();
  bool has_warned = false;  // of this outage
  while (!stop.stop_requested()) {
    SteadyTime next = steady_now() + metadata.interval();
    try {
      if (std::optional<std::string> notice = metadata.check(stop)) return notice;
      if (std::exchange(has_warned, false)) log::info("the {} metadata service answers", cloud);
      backoff.reset();
    } catch (const Error& error) {
      next = steady_now() + backoff.next();
      if (!has_warned && steady_now() >= may_warn_at && !stop.stop_requested()) {
        log::warning(
            "cannot read the {} metadata service, so a preemption may go unnoticed until it "
            "answers (check --cloud and --cloud-url): {}",
            cloud, error.what());
        has_warned = true;
        may_warn_at = steady_now() + kLeastTimeBetweenWarnings;
      }
    }
    sleep_until(next, stop);
  }
  return std::nullopt;
}

}  // namespace

PreemptionWatcher::PreemptionWatcher(const CloudSettings& settings,
                                     std::function<void(std::string what)> on_notice) {
  if (!settings.is_on()) return;
  thread_ = std::jthread([metadata = open_metadata(settings), cloud = settings.name,
                          on_notice = std::move(on_notice)](const std::stop_token& stop) {
    if (auto notice = await_notice(*metadata, cloud, stop)) on_notice(std::move(*notice));
  });
}

}  // namespace rengo::client
