#pragma once

#include <deque>
#include <map>
#include <optional>

#include "client/state/disk.h"
#include "tests/simulation/scene.h"

namespace rengo::simulation {

// Keeps the promises of client::Disk, and no more.
class ClientDisk final : public client::Disk {
 public:
  // Thrown by the operation within which the process dies.
  struct Death {};

  explicit ClientDisk(Scene& scene) : scene_(&scene) {}

  std::vector<Path> list(const Path& folder) override;
  std::string read(const Path& file, std::size_t max_bytes) override;
  void write(const Path& file, std::string_view bytes) override;
  void append(const Path& file, std::string_view bytes) override;
  void rename(const Path& from, const Path& to) override;
  void remove(const Path& file) override;

  // The process dies within the change after that many more.
  void set_fuse(std::optional<int> changes) { fuse_ = changes; }
  void fill_until(Duration time) { full_until_ = time; }
  void slow_until(Duration time) { slow_until_ = time; }
  void heal() { full_until_ = slow_until_ = {}; }
  void cut_power();
  // Returns the damaged file, if there is any file.
  std::optional<Path> flip_a_bit();
  // What a reader would find now, on a disk without faults.
  ClientDisk image() const;
  ClientDisk image_of_synced() const;

  // Of the next operation.
  Duration latency();
  // Lately, which excuses a slow exit.
  bool is_slow() const { return !speed_.is_sound(scene_->now()); }
  Health& health() { return health_; }

 private:
  struct File {
    std::string bytes;
    std::size_t synced = 0;
  };
  // A removal or a rename, which a power cut may undo.
  struct Unlinked {
    std::string name;
    File file;
    std::string new_name;
  };

  bool burns_fuse() { return fuse_ && (*fuse_)-- == 0; }
  bool is_full() const { return scene_->now() < full_until_; }
  [[noreturn]] void refuse(const Path& file);
  void unlink(const std::string& name, const std::string& new_name);

  Scene* scene_;
  std::map<std::string, File> files_;
  std::deque<Unlinked> unlinked_;
  std::optional<int> fuse_;
  Duration full_until_{};
  Duration slow_until_{};
  Health health_;
  Health speed_;
};

}  // namespace rengo::simulation
