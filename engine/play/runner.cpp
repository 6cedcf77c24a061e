#include "engine/play/runner.h"

#include <algorithm>
#include <map>

namespace rengo {
namespace {

struct Batch {
  std::vector<Evaluator::Request> requests;
  // Each game with its number of requests. The pointers keep dropped games alive meanwhile.
  std::vector<std::pair<std::shared_ptr<LiveGame>, std::size_t>> games;
};

}  // namespace

GameRunner::GameRunner(Options options) : options_(std::move(options)) {
  RENGO_CHECK(options_.threads > 0 && options_.games > 0);
  const int threads = std::min(options_.threads, options_.games);
  for (int i = 0; i < threads; ++i)
    workers_.emplace_back().capacity = (options_.games + i) / threads;
  for (Worker& worker : workers_) {
    worker.thread = std::jthread([this, &worker] {
      try {
        while (refill(worker)) step(worker);
      } catch (const std::exception& error) {
        options_.on_error(error.what());
      }
    });
  }
}

void GameRunner::add(GameRecord record, Players players) {
  const bool is_match = record.job.kind == GameKind::match;
  auto game = std::make_shared<LiveGame>(std::move(record), std::move(players));
  const std::lock_guard lock(mutex_);
  const auto place = std::find_if(waiting_.begin(), waiting_.end(), [&](const GamePointer& other) {
    return is_match && other->record().job.kind != GameKind::match;
  });
  waiting_.insert(place, std::move(game));
  wake_.notify_one();
}

void GameRunner::drop(const JobId& id) {
  const auto matches = [&](const GamePointer& game) { return game->record().job.id == id; };
  const std::lock_guard lock(mutex_);
  std::erase_if(waiting_, matches);
  for (Worker& worker : workers_) {
    const std::lock_guard games_lock(worker.mutex);
    std::erase_if(worker.games, matches);
  }
}

std::vector<GameRecord> GameRunner::snapshot() {
  std::vector<GameRecord> records;
  const std::lock_guard lock(mutex_);
  for (Worker& worker : workers_) {
    const std::lock_guard games_lock(worker.mutex);
    for (const GamePointer& game : worker.games) {
      game->seal();
      records.push_back(game->record());
    }
  }
  for (const GamePointer& game : waiting_) records.push_back(game->record());
  return records;
}

void GameRunner::stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_all();
  for (Worker& worker : workers_) {
    if (worker.thread.joinable()) worker.thread.join();
  }
}

// Waits until the worker has a game, and returns false when it is to stop.
bool GameRunner::refill(Worker& worker) {
  std::unique_lock lock(mutex_);
  // Only this thread, and others that hold mutex_, change worker.games.
  wake_.wait(lock, [&] { return stopping_ || !worker.games.empty() || !waiting_.empty(); });
  // A few games a step, so that a burst of jobs spreads over the threads.
  const std::size_t limit =
      std::min(worker.capacity, worker.games.size() + 1 + worker.capacity / 16);
  while (!waiting_.empty() && worker.games.size() < limit) {
    const std::lock_guard games_lock(worker.mutex);
    worker.games.push_back(std::move(waiting_.front()));
    waiting_.pop_front();
  }
  if (!waiting_.empty()) wake_.notify_one();
  return !stopping_;
}

void GameRunner::step(Worker& worker) const {
  std::map<std::pair<const Evaluator*, int>, Batch> batches;
  {
    const std::lock_guard lock(worker.mutex);
    std::vector<Evaluator::Request> requests;
    for (const GamePointer& game : worker.games) {
      requests.clear();
      game->select(requests);
      if (requests.empty()) {
        // Under the lock, so that a snapshot never misses a game that is not yet reported.
        options_.on_finished(game->record());
        continue;
      }
      Batch& batch = batches[{&game->evaluator(), game->record().job.rules.size}];
      batch.requests.insert(batch.requests.end(), requests.begin(), requests.end());
      batch.games.emplace_back(game, requests.size());
    }
    std::erase_if(worker.games,
                  [](const GamePointer& game) { return game->record().result.has_value(); });
  }
  std::vector<Evaluation> evaluations;
  for (const auto& [key, batch] : batches) {
    evaluations.resize(batch.requests.size());
    key.first->evaluate(batch.requests, evaluations);
    std::span<const Evaluation> rest = evaluations;
    for (const auto& [game, count] : batch.games) {
      game->apply(rest.first(count));
      rest = rest.subspan(count);
    }
  }
}

}  // namespace rengo
