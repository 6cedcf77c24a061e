#pragma once

#include <filesystem>
#include <string>

#include "common/ids.h"

namespace rengo::testing {

// A fresh folder that goes away with this object.
class ScratchFolder {
 public:
  ScratchFolder() { std::filesystem::create_directory(path_); }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_ =
      std::filesystem::temp_directory_path() / ("rengo-test-" + JobId::random().hex());
};

}  // namespace rengo::testing
