#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>

#include "client/devices.h"
#include "client/logic/meter.h"
#include "engine/play/runner.h"

namespace rengo::client {

// The devices, each with the networks that are loaded on it and the games that it plays.
// Thread-safe.
class Tables {
 public:
  // `post` is called on other threads, with GameFinished and DeviceLost.
  Tables(std::vector<OpenDevice> devices, const std::vector<DevicePlan>& plans,
         const WorkerId& worker, std::size_t cache_bytes, std::function<void(Event)> post);

  // Slow. A device that cannot run the network is lost.
  void load(const Sha256& hash, const Network& network);
  std::set<Sha256> loaded() const;

  void perform(const action::UnloadNetwork& unload);
  // Throws an Error if the game cannot be played.
  void perform(action::StartGame start);
  void perform(const action::DropGame& drop) { tables_.at(drop.device)->runner.drop(drop.id); }
  void perform(const action::DropAllGames& drop);
  event::Snapshot snapshot();

  event::Searched searched() const;
  bool has_moved() const;
  // Positions that reached each device, so without the cache's hits.
  std::vector<DeviceWork> work() const;

 private:
  struct Table {
    Table(std::unique_ptr<Device> opened, std::string label, GameRunner::Options options)
        : device(std::move(opened)), name(std::move(label)), runner(std::move(options)) {}

    std::unique_ptr<Device> device;
    std::string name;
    std::atomic<bool> is_lost = false;
    std::atomic<std::int64_t> evaluations = 0;
    std::map<Sha256, std::shared_ptr<const Evaluator>> evaluators;  // guarded by mutex_
    GameRunner runner;
  };

  WorkerId worker_;
  std::size_t cache_bytes_;
  std::function<void(Event)> post_;
  mutable std::mutex mutex_;
  std::vector<std::unique_ptr<Table>> tables_;
};

}  // namespace rengo::client
