#include "tests/simulation/client_disk.h"

#include "common/error.h"

namespace rengo::simulation {
namespace {

constexpr std::size_t kMaxUndoable = 4;

}  // namespace

std::vector<ClientDisk::Path> ClientDisk::list(const Path& folder) {
  const std::string prefix = folder.string() + "/";
  std::vector<Path> found;
  for (const auto& [name, file] : files_) {
    if (name.starts_with(prefix) && name.find('/', prefix.size()) == name.npos)
      found.emplace_back(name);
  }
  return found;
}

std::string ClientDisk::read(const Path& file, std::size_t /*max_bytes*/) {
  return files_.at(file).bytes;
}

void ClientDisk::write(const Path& file, std::string_view bytes) {
  const bool dies = burns_fuse();
  if (dies && (is_full() || scene_->chance(0.5))) throw Death{};
  if (is_full()) refuse(file);
  files_[file] = {std::string(bytes), bytes.size()};
  std::erase_if(unlinked_, [&](const Unlinked& old) { return old.name == file.native(); });
  if (dies) throw Death{};
}

void ClientDisk::append(const Path& file, std::string_view bytes) {
  const auto found = files_.find(file);
  if (found == files_.end()) throw Violation("an append to {}, which is not there", file.string());
  if (scene_->has(Bug::lost_appends)) return;
  File& target = found->second;
  const bool dies = burns_fuse();
  if (dies || is_full()) {
    const std::size_t part = scene_->random().below(bytes.size() + 1);
    target.bytes += bytes.substr(0, part);
    if (dies) throw Death{};
    refuse(file);
  }
  target.bytes += bytes;
  target.synced = target.bytes.size();
}

void ClientDisk::rename(const Path& from, const Path& to) {
  if (burns_fuse()) throw Death{};
  files_[to] = files_.at(from);
  unlink(from, to);
}

void ClientDisk::remove(const Path& file) {
  if (burns_fuse()) throw Death{};
  unlink(file, {});
}

void ClientDisk::unlink(const std::string& name, const std::string& new_name) {
  auto node = files_.extract(name);
  if (node.empty()) return;
  unlinked_.push_back({name, std::move(node.mapped()), new_name});
  if (unlinked_.size() > kMaxUndoable) unlinked_.pop_front();
}

void ClientDisk::refuse(const Path& file) {
  scene_->count(simulation::Path::failed_write);
  health_.troubled_until(scene_->now());
  throw Error("cannot write {}: no space left", file.filename().string());
}

void ClientDisk::cut_power() {
  for (Unlinked& old : std::exchange(unlinked_, {})) {
    if (scene_->chance(0.5)) continue;
    scene_->count(simulation::Path::undone_removal);
    files_.erase(old.new_name);
    files_.emplace(old.name, std::move(old.file));
  }
  for (auto& [name, file] : files_) {
    if (file.synced == file.bytes.size()) continue;
    scene_->count(simulation::Path::torn_tail);
    // The size and each block reach the disk on their own.
    const std::size_t tail = scene_->random().below(file.bytes.size() - file.synced + 1);
    const std::size_t start = scene_->random().below(tail + 1);
    const std::size_t length = scene_->random().below(tail - start + 1);
    file.bytes.resize(file.synced + tail);
    file.bytes.replace(file.synced + start, length, scene_->garbage(length));
    file.synced = file.bytes.size();
  }
}

std::optional<ClientDisk::Path> ClientDisk::flip_a_bit() {
  if (files_.empty()) return std::nullopt;
  auto& [name, file] = *std::next(files_.begin(), scene_->random().below(std::ssize(files_)));
  char& byte = file.bytes[scene_->random().below(file.bytes.size())];
  byte = static_cast<char>(byte ^ (1 << scene_->between(0, 7)));
  return name;
}

ClientDisk ClientDisk::image() const {
  ClientDisk copy(*scene_);
  copy.files_ = files_;
  return copy;
}

ClientDisk ClientDisk::image_of_synced() const {
  ClientDisk copy = image();
  for (auto& [name, file] : copy.files_) file.bytes.resize(file.synced);
  return copy;
}

Duration ClientDisk::latency() {
  if (scene_->now() >= slow_until_) return scene_->between(1ms, 60ms);
  const Duration latency = scene_->between(500ms, 6s);
  for (Health* health : {&health_, &speed_}) health->troubled_until(scene_->now() + latency);
  return latency;
}

}  // namespace rengo::simulation
