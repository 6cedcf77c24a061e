#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "engine/play/live_game.h"

namespace rengo {

// Plays many games on a few threads. Each thread gathers its games' positions into one batch for
// each network and board size, so while one waits for a GPU the others search. Thread-safe.
class GameRunner {
 public:
  struct Options {
    int threads = 1;
    int games = 1;  // in play at once; the rest wait, matches ahead of self-play
    // Both are called on a runner's thread, and must not call the runner.
    std::function<void(GameRecord)> on_finished;
    // A device failed. That thread stops, and its games stay as they were, for snapshot().
    std::function<void(std::string)> on_error;
  };

  explicit GameRunner(Options options);
  ~GameRunner() { stop(); }

  // Throws an Error if the record does not replay, or these players cannot continue it.
  void add(GameRecord record, Players players);
  // Forgets a game, unless it has finished already.
  void drop(const JobId& id);
  // Every unfinished game as it stands, without waiting for a batch. Each is a prefix of whatever
  // its game becomes.
  std::vector<GameRecord> snapshot();
  // Stops mid-move, once the batches under way are done. snapshot() still works.
  void stop();

 private:
  using GamePointer = std::shared_ptr<LiveGame>;

  struct Worker {
    std::mutex mutex;  // guards the games and their records; free while a batch is evaluated
    std::vector<GamePointer> games;
    std::size_t capacity = 0;
    std::jthread thread;
  };

  bool refill(Worker& worker);
  void step(Worker& worker) const;

  Options options_;
  std::mutex mutex_;  // guards the next two, and is taken before a worker's
  std::deque<GamePointer> waiting_;
  bool stopping_ = false;
  std::condition_variable wake_;
  std::list<Worker> workers_;
};

}  // namespace rengo
