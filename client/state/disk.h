#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace rengo::client {

// What the client's games need of a disk. All but remove() throw an Error that names the file.
class Disk {
 public:
  using Path = std::filesystem::path;

  virtual ~Disk() = default;

  // Empty for a folder that does not exist. Leaves out, and removes, what unfinished writes left.
  virtual std::vector<Path> list(const Path& folder) = 0;
  virtual std::string read(const Path& file, std::size_t max_bytes) = 0;
  // Durable once it returns, and all or nothing before. Creates missing folders.
  virtual void write(const Path& file, std::string_view bytes) = 0;
  // To a file that exists. Durable once it returns; before, any part of it may be.
  virtual void append(const Path& file, std::string_view bytes) = 0;
  // Neither of these need survive a power cut.
  virtual void rename(const Path& from, const Path& to) = 0;
  virtual void remove(const Path& file) = 0;
};

Disk& real_disk();

}  // namespace rengo::client
