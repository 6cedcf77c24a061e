#include "client/table.h"

namespace rengo::client {

Table::Table(std::unique_ptr<Device> device, const WorkerId& worker, std::size_t cache_bytes,
             GameRunner::Options options)
    : device_(std::move(device)),
      worker_(worker),
      cache_bytes_(cache_bytes),
      runner_(std::move(options)) {}

void Table::load(const Sha256& hash, const Network& network) {
  auto loaded = std::make_shared<const Evaluator>(
      *device_, network, EvaluatorOptions{.cache_bytes = cache_bytes_, .count = &evaluations_});
  const std::lock_guard lock(mutex_);
  evaluators_[hash] = std::move(loaded);
}

void Table::unload(const Sha256& hash) {
  const std::lock_guard lock(mutex_);
  evaluators_.erase(hash);
}

std::set<Sha256> Table::loaded() const {
  const std::lock_guard lock(mutex_);
  std::set<Sha256> hashes;
  for (const auto& entry : evaluators_) hashes.insert(entry.first);
  return hashes;
}

std::shared_ptr<const Evaluator> Table::evaluator(const Sha256& hash) const {
  const std::lock_guard lock(mutex_);
  const auto found = evaluators_.find(hash);
  RENGO_CHECK(found != evaluators_.end());
  return found->second;
}

void Table::start(GameRecord record) {
  const std::array<Sha256, 2> networks = record.job.networks;
  const DeviceInfo& info = device_->info();
  runner_.add(std::move(record), {{worker_, networks, info.backend, info.precision},
                                  {evaluator(networks[0]), evaluator(networks[1])}});
}

}  // namespace rengo::client
