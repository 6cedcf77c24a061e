#include "client/state_folder.h"

#include <QFile>
#include <QStandardPaths>
#include <QTextCodec>
#include <fstream>
#include <thread>

#include "client/system.h"
#include "common/clock.h"
#include "common/error.h"

namespace rengo::client {
namespace {

namespace fs = std::filesystem;

// The kernel's lock, and not QLockFile: it needs no room on the disk, and none is left behind by a
// kill or copied into a VM's image.
constexpr const char* kLockName = "client.lock";
// A client that is dying holds it for a moment, as does holder().
constexpr int kLockTries = 20;
constexpr Duration kLockWait{25};

std::string client_named_in(const fs::path& folder) {
  int process = 0;
  std::ifstream(folder / kLockName) >> process;
  return process > 0 ? fmt::format("client (process {})", process) : "client";
}

Error in_use(const fs::path& folder) {
  return Error(
      "the state directory {} is in use by another {}; stop that one, or give this one its own "
      "--state-dir",
      folder.string(), client_named_in(folder));
}

}  // namespace

fs::path StateFolder::path_for(const std::string& given) {
  // Latin-1 takes any bytes through a QString unchanged, whatever the locale.
  QTextCodec::setCodecForLocale(QTextCodec::codecForName("ISO-8859-1"));
  if (!given.empty()) return fs::absolute(expand_home(given));
  const QString data = QStandardPaths::writableLocation(QStandardPaths::GenericDataLocation);
  return fs::path(QFile::encodeName(data).toStdString()) / "rengo" / "client";
}

std::optional<std::string> StateFolder::holder(const fs::path& path) {
  std::error_code error;
  if ((!fs::exists(path / kLockName, error) && !error) || try_lock_file(path / kLockName))
    return std::nullopt;
  return client_named_in(path);
}

StateFolder::StateFolder(const std::string& given) : path_(path_for(given)) {
  for (int tries = 1; !try_lock(); ++tries) {
    if (tries == kLockTries) throw in_use(path_);
    std::this_thread::sleep_for(kLockWait);
  }
}

bool StateFolder::try_lock() {
  std::error_code error;
  fs::create_directories(path_, error);
  if (error) {
    throw Error("cannot create the state directory {}: {}; choose another with --state-dir",
                path_.string(), error.message());
  }
  Descriptor lock = try_lock_file(path_ / kLockName);
  if (!lock) return false;
  lock_ = std::move(lock);
  // Only for messages, so a full disk does no harm.
  std::ofstream(path_ / kLockName) << process_id() << '\n';
  return true;
}

void StateFolder::keep() {
  if (!is_removed(lock_)) return;
  try {
    if (try_lock()) return;
  } catch (const Error&) {
    return;  // saving fails too, and says so
  }
  throw in_use(path_);
}

}  // namespace rengo::client
