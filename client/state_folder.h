#pragma once

#include <filesystem>
#include <memory>
#include <string>

class QLockFile;

namespace rengo::client {

// The client's folder, created if need be, and locked for as long as this lives.
class StateFolder {
 public:
  // Empty for the user's default. Throws an Error if it is in use or cannot be written.
  explicit StateFolder(const std::string& given);
  ~StateFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  std::unique_ptr<QLockFile> lock_;
};

}  // namespace rengo::client
