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

  // What `given` stands for, without creating it.
  static std::filesystem::path path_for(const std::string& given);
  // False only if it is certain that no client has it.
  static bool may_be_in_use(const std::filesystem::path& path);

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  std::unique_ptr<QLockFile> lock_;
};

}  // namespace rengo::client
