#include "client/state/disk.h"

#include "common/error.h"
#include "common/files.h"

namespace rengo::client {
namespace {

namespace fs = std::filesystem;

class RealDisk final : public Disk {
 public:
  std::vector<Path> list(const Path& folder) override {
    remove_partial_files(folder);
    std::vector<Path> files;
    std::error_code error;
    for (const auto& entry : fs::directory_iterator(folder, error)) files.push_back(entry.path());
    if (error && error != std::errc::no_such_file_or_directory) {
      throw Error("cannot read {}: {}; check the path and its permissions", folder.string(),
                  error.message());
    }
    return files;
  }

  std::string read(const Path& file, std::size_t max_bytes) override {
    // Opening a pipe would wait for ever.
    if (std::error_code ignored; !fs::is_regular_file(file, ignored))
      throw Error("{} is not a regular file", file.string());
    return read_file(file, max_bytes);
  }

  void write(const Path& file, std::string_view bytes) override { write_file_durably(file, bytes); }
  void append(const Path& file, std::string_view bytes) override { append_durably(file, bytes); }

  void rename(const Path& from, const Path& to) override {
    std::error_code error;
    fs::rename(from, to, error);
    if (error) throw Error("cannot move {}: {}", from.string(), error.message());
  }

  void remove(const Path& file) override {
    std::error_code ignored;
    fs::remove(file, ignored);
  }
};

}  // namespace

Disk& real_disk() {
  static RealDisk instance;
  return instance;
}

}  // namespace rengo::client
