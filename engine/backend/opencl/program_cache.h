#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "common/ids.h"

namespace rengo::opencl {

// All that a compiled program depends on.
struct ProgramKey {
  std::string source;
  std::string options;
  std::string device;
  std::string driver;

  Sha256 digest() const;
};

// Compiled programs on disk, one a file. Processes may share the folder, and nothing here throws:
// a cache that fails only costs a compile.
class ProgramCache {
 public:
  // An empty path keeps nothing.
  explicit ProgramCache(std::filesystem::path folder) : folder_(std::move(folder)) {}

  bool is_writable() const { return !folder_.empty() && !write_failed_; }
  std::optional<std::string> find(const Sha256& key) const;
  void store(const Sha256& key, std::string_view binary);

 private:
  std::filesystem::path path_of(const Sha256& key) const;

  std::filesystem::path folder_;
  bool write_failed_ = false;
};

}  // namespace rengo::opencl
