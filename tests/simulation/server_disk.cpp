#include "tests/simulation/server_disk.h"

#include <cstring>

namespace rengo::simulation {

struct ServerDisk::Handle {
  static Handle& of(sqlite3_file* file) { return *reinterpret_cast<Handle*>(file); }

  static int read(sqlite3_file* self, void* out, int count, sqlite3_int64 offset) {
    const std::string& bytes = of(self).file->cached;
    std::memset(out, 0, count);
    const std::size_t copied =
        offset < std::ssize(bytes) ? bytes.copy(static_cast<char*>(out), count, offset) : 0;
    return std::cmp_equal(copied, count) ? SQLITE_OK : SQLITE_IOERR_SHORT_READ;
  }
  static int write(sqlite3_file* self, const void* bytes, int count, sqlite3_int64 offset) {
    return of(self).disk->change(
        *of(self).file,
        {static_cast<std::size_t>(offset), std::string(static_cast<const char*>(bytes), count)});
  }
  static int truncate(sqlite3_file* self, sqlite3_int64 size) {
    return of(self).disk->change(*of(self).file, {static_cast<std::size_t>(size)});
  }
  static int size(sqlite3_file* self, sqlite3_int64* out) {
    *out = std::ssize(of(self).file->cached);
    return SQLITE_OK;
  }
  // Only the last connection gets the exclusive lock, with which it removes the log as it closes.
  static int lock(sqlite3_file* self, int level) {
    Handle& handle = of(self);
    if (!std::exchange(handle.is_reader, true)) ++handle.file->readers;
    return level == SQLITE_LOCK_EXCLUSIVE && handle.file->readers > 1 ? SQLITE_BUSY : SQLITE_OK;
  }
  static int unlock(sqlite3_file* self, int level) {
    Handle& handle = of(self);
    if (level == SQLITE_LOCK_NONE && std::exchange(handle.is_reader, false)) --handle.file->readers;
    return SQLITE_OK;
  }
  static int map(sqlite3_file* self, int region, int size, int may_grow, void volatile** out) {
    std::list<std::string>& regions = of(self).file->shared_memory;
    while (may_grow != 0 && std::ssize(regions) <= region) regions.emplace_back(size, '\0');
    *out = region < std::ssize(regions) ? std::next(regions.begin(), region)->data() : nullptr;
    return SQLITE_OK;
  }
  static int unmap(sqlite3_file* self, int removes) {
    if (removes != 0) of(self).file->shared_memory.clear();
    return SQLITE_OK;
  }

  sqlite3_file base;
  ServerDisk* disk;
  File* file;
  bool is_reader;
};

const sqlite3_io_methods& ServerDisk::methods() {
  static const sqlite3_io_methods table{
      .iVersion = 2,
      .xClose = [](sqlite3_file* self) { return Handle::unlock(self, SQLITE_LOCK_NONE); },
      .xRead = Handle::read,
      .xWrite = Handle::write,
      .xTruncate = Handle::truncate,
      .xSync = [](sqlite3_file* self,
                  int) { return Handle::of(self).disk->sync(*Handle::of(self).file); },
      .xFileSize = Handle::size,
      .xLock = Handle::lock,
      .xUnlock = Handle::unlock,
      .xCheckReservedLock =
          [](sqlite3_file*, int* out) {
            *out = 0;
            return SQLITE_OK;
          },
      .xFileControl = [](sqlite3_file*, int, void*) { return SQLITE_NOTFOUND; },
      .xSectorSize = [](sqlite3_file*) { return 4096; },
      .xDeviceCharacteristics = [](sqlite3_file*) { return SQLITE_IOCAP_POWERSAFE_OVERWRITE; },
      .xShmMap = Handle::map,
      .xShmLock = [](sqlite3_file*, int, int, int) { return SQLITE_OK; },
      .xShmBarrier = [](sqlite3_file*) {},
      .xShmUnmap = Handle::unmap};
  return table;
}

ServerDisk::ServerDisk(Scene& scene) : scene_(scene), vfs_(*sqlite3_vfs_find("unix")) {
  vfs_.zName = "simulation";
  vfs_.szOsFile = sizeof(Handle);
  vfs_.pAppData = this;
  vfs_.xOpen = [](sqlite3_vfs* vfs, const char* name, sqlite3_file* out, int flags, int* granted) {
    auto* disk = static_cast<ServerDisk*>(vfs->pAppData);
    // A statement that changes many pages keeps its journal in a file without a name.
    const std::string key =
        name != nullptr ? name : fmt::format("temporary {}", ++disk->temporary_files_);
    Handle::of(out) = {{&methods()}, disk, &disk->files_[key], false};
    if (granted != nullptr) *granted = flags;
    return SQLITE_OK;
  };
  vfs_.xDelete = [](sqlite3_vfs* vfs, const char* name, int /*syncs_folder*/) {
    auto* disk = static_cast<ServerDisk*>(vfs->pAppData);
    if (disk->dies()) return SQLITE_IOERR_DELETE;
    disk->files_.erase(name);
    return SQLITE_OK;
  };
  vfs_.xAccess = [](sqlite3_vfs* vfs, const char* name, int /*flags*/, int* out) {
    const auto& files = static_cast<ServerDisk*>(vfs->pAppData)->files_;
    *out = files.contains(name) && !files.at(name).cached.empty() ? 1 : 0;
    return SQLITE_OK;
  };
  // For the log's salts, which decide what a torn write leaves.
  vfs_.xRandomness = [](sqlite3_vfs* vfs, int count, char* out) {
    Random random(static_cast<ServerDisk*>(vfs->pAppData)->scene_.random().next());
    for (int i = 0; i < count; ++i) out[i] = static_cast<char>(random.next());
    return count;
  };
  sqlite3_vfs_register(&vfs_, 1);
  sqlite3_randomness(0, nullptr);
}

ServerDisk::~ServerDisk() {
  sqlite3_vfs_unregister(&vfs_);
}

void ServerDisk::Change::apply(std::string& file) const {
  if (bytes.empty() || file.size() < offset) file.resize(offset);
  file.replace(offset, bytes.size(), bytes);
}

bool ServerDisk::dies() {
  if (!is_dead_ && fuse_ && (*fuse_)-- == 0) {
    scene_.count(Path::server_died_writing);
    is_dead_ = true;
  }
  return is_dead_;
}

int ServerDisk::change(File& file, Change change) {
  if (dies()) return SQLITE_IOERR_WRITE;
  const bool grows = change.offset + change.bytes.size() > file.cached.size();
  if (space_ == Space::no_writes || (space_ == Space::no_growth && grows)) return SQLITE_FULL;
  change.apply(file.cached);
  file.unsynced.push_back(std::move(change));
  return SQLITE_OK;
}

int ServerDisk::sync(File& file) {
  if (dies() || space_ == Space::no_syncs) return SQLITE_IOERR_FSYNC;
  if (scene_.has(Bug::unsynced_server) && !file.durable.empty()) return SQLITE_OK;
  for (const Change& change : file.unsynced) change.apply(file.durable);
  file.unsynced.clear();
  return SQLITE_OK;
}

void ServerDisk::restart() {
  for (auto& [name, file] : files_) file.shared_memory.clear();
  fuse_.reset();
  is_dead_ = false;
}

void ServerDisk::cut_power() {
  const double loss = scene_.random().uniform();
  for (auto& [name, file] : files_) {
    for (Change& change : std::exchange(file.unsynced, {})) {
      if (scene_.chance(loss)) {
        scene_.count(Path::server_write_lost);
        if (change.bytes.empty() || scene_.chance(0.5)) continue;
        const std::size_t sound = scene_.random().below(change.bytes.size());
        change.bytes.replace(sound, change.bytes.npos, scene_.garbage(change.bytes.size() - sound));
      }
      change.apply(file.durable);
    }
    file.cached = file.durable;
  }
}

}  // namespace rengo::simulation
