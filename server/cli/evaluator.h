#pragma once

#include <memory>
#include <optional>

#include "common/process.h"
#include "server/run/run.h"

namespace rengo::server {

// Makes the path of a target's network or program absolute, since the server may run in another
// folder.
void anchor_target(RunSettings::Target& target);
// Throws a UsageError unless the target, if there is one, loads or starts, and plays the run's
// board.
void try_target(const RunSettings& settings);

// Plays the best network against the operator's target, with `rengo-engine match` in a child
// process. For the main thread only, like LocalWorkers.
class TargetEvaluator {
 public:
  TargetEvaluator(Run& run, RunDirectory directory) : run_(run), directory_(std::move(directory)) {}

  // Records a match that has ended, and starts the next if one is due. Never waits.
  void advance(WallTime now);
  bool is_idle() const { return !playing_; }

 private:
  std::vector<std::string> command_for(const TargetMatch& match) const;
  void record(const TargetMatch& match, int status, WallTime now);

  Run& run_;
  RunDirectory directory_;
  std::optional<TargetMatch> playing_;
  std::optional<TargetMatch> failed_;  // is not tried again
  std::unique_ptr<Process> process_;
};

}  // namespace rengo::server
