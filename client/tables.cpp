#include "client/tables.h"

#include <algorithm>

namespace rengo::client {

Tables::Tables(std::vector<OpenDevice> devices, const std::vector<DevicePlan>& plans,
               const WorkerId& worker, std::size_t cache_bytes, std::function<void(Event)> post)
    : worker_(worker), cache_bytes_(cache_bytes), post_(std::move(post)) {
  for (int i = 0; i < std::ssize(devices); ++i) {
    tables_.push_back(std::make_unique<Table>(
        std::move(devices[i].device), devices[i].name,
        GameRunner::Options{
            .threads = plans[i].threads,
            .games_per_thread = plans[i].games_per_thread,
            .on_finished = [this](GameRecord game) { post_(event::GameFinished{std::move(game)}); },
            .on_error =
                [this, i](std::string cause) {
                  post_(event::DeviceLost{i, std::move(cause)});
                }}));
  }
}

void Tables::load(const Sha256& hash, const Network& network) {
  for (int i = 0; i < std::ssize(tables_); ++i) {
    Table& table = *tables_[i];
    if (table.is_lost) continue;
    try {
      auto evaluator = std::make_shared<const Evaluator>(
          *table.device, network,
          EvaluatorOptions{.cache_bytes = cache_bytes_, .count = &table.evaluations});
      const std::lock_guard lock(mutex_);
      table.evaluators[hash] = std::move(evaluator);
    } catch (const Error& error) {
      post_(event::DeviceLost{
          i, fmt::format("it cannot load network {}: {}", hash.brief(), error.what())});
    }
  }
}

std::set<Sha256> Tables::loaded() const {
  const std::lock_guard lock(mutex_);
  std::set<Sha256> hashes;
  for (const auto& table : tables_) {
    for (const auto& entry : table->evaluators) hashes.insert(entry.first);
  }
  return hashes;
}

void Tables::perform(const action::UnloadNetwork& unload) {
  const std::lock_guard lock(mutex_);
  for (const auto& table : tables_) table->evaluators.erase(unload.network);
}

void Tables::perform(action::StartGame start) {
  Table& table = *tables_.at(start.device);
  const DeviceInfo& info = table.device->info();
  std::unique_lock lock(mutex_);
  Players players{{worker_, start.networks, info.backend, info.precision},
                  {table.evaluators.at(start.networks[0]), table.evaluators.at(start.networks[1])}};
  lock.unlock();
  table.runner.add(std::move(start.record), std::move(players));
}

void Tables::perform(const action::DropAllGames& drop) {
  Table& table = *tables_.at(drop.device);
  if (drop.is_lost) table.is_lost = true;
  table.runner.drop_all();
}

event::Snapshot Tables::snapshot() {
  event::Snapshot snapshot;
  for (const auto& table : tables_)
    std::ranges::move(table->runner.take_new_moves(), std::back_inserter(snapshot.games));
  return snapshot;
}

event::Searched Tables::searched() const {
  event::Searched searched;
  for (const auto& table : tables_) searched.moves.push_back(table->runner.moves_searched());
  return searched;
}

bool Tables::has_moved() const {
  return std::ranges::any_of(tables_, [](const auto& table) { return table->runner.has_moved(); });
}

std::vector<DeviceWork> Tables::work() const {
  std::vector<DeviceWork> work;
  work.reserve(tables_.size());
  for (const auto& table : tables_) work.push_back({table->name, table->evaluations});
  return work;
}

}  // namespace rengo::client
