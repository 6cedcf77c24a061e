#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <set>

#include "engine/play/runner.h"

namespace rengo::client {

// One device, with the networks that are loaded on it and the games that it plays. Thread-safe.
class Table {
 public:
  Table(std::unique_ptr<Device> device, const WorkerId& worker, std::size_t cache_bytes,
        GameRunner::Options options);

  // Slow. Throws an Error if the device cannot run the network.
  void load(const Sha256& hash, const Network& network);
  void unload(const Sha256& hash);
  std::set<Sha256> loaded() const;

  // The job's networks must be loaded. Throws an Error if they cannot play it.
  void start(GameRecord record);
  GameRunner& runner() { return runner_; }
  // Positions that reached the device, so without the cache's hits.
  std::int64_t evaluations() const { return evaluations_; }

 private:
  std::shared_ptr<const Evaluator> evaluator(const Sha256& hash) const;

  std::unique_ptr<Device> device_;
  WorkerId worker_;
  std::size_t cache_bytes_;
  std::atomic<std::int64_t> evaluations_ = 0;
  mutable std::mutex mutex_;
  std::map<Sha256, std::shared_ptr<const Evaluator>> evaluators_;
  GameRunner runner_;
};

}  // namespace rengo::client
