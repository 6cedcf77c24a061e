#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "common/files.h"

namespace rengo::client {

// The client's folder, created if need be, and locked for as long as this lives.
class StateFolder {
 public:
  // Empty for the user's default. Throws an Error if it is in use or cannot be written.
  explicit StateFolder(const std::string& given);

  // What `given` stands for, without creating it.
  static std::filesystem::path path_for(const std::string& given);
  // The client that has it, in words.
  static std::optional<std::string> holder(const std::filesystem::path& path);

  const std::filesystem::path& path() const { return path_; }
  // Locks it anew if somebody has removed it. Throws an Error if another client was quicker.
  void keep();

 private:
  bool try_lock();

  std::filesystem::path path_;
  Descriptor lock_;
};

}  // namespace rengo::client
