#pragma once

#include <optional>

#include "client/logic/events.h"
#include "client/state/disk.h"

namespace rengo::client {

// One run's games on this machine: the checkpoint of the unfinished ones, the outbox of those
// without a receipt, and what was set aside. It carries out the logic's actions on the disk, and
// returns their answers. For one thread at a time, in a state folder that the caller has locked.
class RunFolder {
 public:
  RunFolder(Disk& disk, const Disk::Path& state_folder, const RunId& run);

  // A damaged file is set aside, and one that cannot be read is left alone, each with a warning.
  event::StateOpened open() const;
  std::optional<Event> perform(const action::SaveCheckpoint& save) const;
  std::optional<Event> perform(const action::SaveGames& save) const;
  std::optional<Event> perform(const action::RemoveGame& remove) const;
  // If the disk refuses, the game stays where it was.
  std::optional<Event> perform(const action::SetGameAside& aside) const;

  Disk::Path checkpoint_file() const { return folder_ / "unfinished.checkpoint"; }
  Disk::Path outbox() const { return folder_ / "outbox"; }
  Disk::Path aside_folder() const { return folder_ / "set-aside"; }

 private:
  Checkpoint load_checkpoint() const;
  void load_game(const Disk::Path& file, event::StateOpened& opened) const;
  void mention_other_runs(event::StateOpened& opened) const;
  void write_reason(Disk::Path file, std::string_view reason) const;
  // Moves the file, or leaves it if its bytes are given as `copy`.
  void set_damaged_aside(const Disk::Path& file, const std::string& name, std::string_view reason,
                         std::string_view copy = {}) const;

  Disk& disk_;
  Disk::Path folder_;
};

}  // namespace rengo::client
