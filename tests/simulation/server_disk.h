#pragma once

#include <sqlite3.h>

#include <list>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tests/simulation/scene.h"

namespace rengo::simulation {

// SQLite's files, in memory. It is the default VFS for as long as it lives, and it assumes that no
// two transactions overlap.
class ServerDisk {
 public:
  // File systems differ in which call reports the lack of space.
  enum class Space { plenty, no_growth, no_writes, no_syncs };

  explicit ServerDisk(Scene& scene);
  ServerDisk(const ServerDisk&) = delete;
  ServerDisk& operator=(const ServerDisk&) = delete;
  ~ServerDisk();

  void set_space(Space space) { space_ = space; }
  bool is_full() const { return space_ != Space::plenty; }
  // The process dies at the change after that many more: that one fails, and so do all after it.
  void set_fuse(std::optional<int> changes) { fuse_ = changes; }
  void kill() { is_dead_ = true; }
  bool is_dead() const { return is_dead_; }

  // Both need every connection closed. What is not synced stays so over a mere restart.
  void restart();
  void cut_power();

 private:
  // A write, or with no bytes a truncation.
  struct Change {
    std::size_t offset = 0;
    std::string bytes;

    void apply(std::string& file) const;
  };
  struct File {
    std::string cached;
    std::string durable;
    std::vector<Change> unsynced;
    std::list<std::string> shared_memory;
    int readers = 0;
  };
  struct Handle;

  static const sqlite3_io_methods& methods();
  bool dies();
  int change(File& file, Change change);
  int sync(File& file);

  Scene& scene_;
  sqlite3_vfs vfs_;
  std::map<std::string, File> files_;
  Space space_ = Space::plenty;
  std::optional<int> fuse_;
  int temporary_files_ = 0;
  bool is_dead_ = false;
};

}  // namespace rengo::simulation
