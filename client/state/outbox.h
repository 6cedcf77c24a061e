#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "protocol/messages.h"

namespace rengo::client {

// One run's finished games that have no receipt yet, a file each. For one thread at a time, in a
// state folder that the caller has locked.
class Outbox {
 public:
  Outbox(const std::filesystem::path& state_folder, const RunId& run);

  // Every game that is waiting. A damaged file is set aside, with a warning.
  std::vector<protocol::FinishedGame> load() const;
  // Durable once it returns. Throws an Error if the disk refuses.
  void save(const protocol::FinishedGame& game) const;
  void remove(const JobId& id) const;
  // Keeps a game that the server refused, beside the reason. If the disk refuses, the game stays
  // where it was.
  void set_aside(const protocol::FinishedGame& game, std::string_view reason) const;

  const std::filesystem::path& folder() const { return folder_; }
  const std::filesystem::path& aside_folder() const { return aside_folder_; }

 private:
  void set_file_aside(const std::filesystem::path& file, std::string_view reason) const;

  std::filesystem::path folder_;
  std::filesystem::path aside_folder_;
};

}  // namespace rengo::client
