#include "client/state_folder.h"

#include <QFile>
#include <QLockFile>
#include <QStandardPaths>
#include <QTextCodec>

#include "common/error.h"
#include "common/files.h"

namespace rengo::client {
namespace {

// Qt never takes the file from a live holder, whatever its age. The age frees one that names
// another host, as in a VM's image, or a process id that is in use again, as in a container.
constexpr int kStaleLockMilliseconds = 500;
constexpr int kLockWaitMilliseconds = 1000;
constexpr const char* kLockName = "client.lock";

}  // namespace

std::filesystem::path StateFolder::path_for(const std::string& given) {
  // Latin-1 takes any bytes through a QString unchanged, whatever the locale.
  QTextCodec::setCodecForLocale(QTextCodec::codecForName("ISO-8859-1"));
  if (!given.empty()) return std::filesystem::absolute(expand_home(given));
  const QString data = QStandardPaths::writableLocation(QStandardPaths::GenericDataLocation);
  return std::filesystem::path(QFile::encodeName(data).toStdString()) / "rengo" / "client";
}

bool StateFolder::may_be_in_use(const std::filesystem::path& path) {
  std::error_code error;
  return std::filesystem::exists(path / kLockName, error) || error;
}

StateFolder::StateFolder(const std::string& given) : path_(path_for(given)) {
  std::error_code error;
  std::filesystem::create_directories(path_, error);
  if (error) {
    throw Error("cannot create the state directory {}: {}; choose another with --state-dir",
                path_.string(), error.message());
  }

  lock_ = std::make_unique<QLockFile>(QFile::decodeName((path_ / kLockName).c_str()));
  lock_->setStaleLockTime(kStaleLockMilliseconds);
  if (lock_->tryLock(kLockWaitMilliseconds)) return;
  if (lock_->error() != QLockFile::LockFailedError) {
    throw Error(
        "cannot write in the state directory {}; check its permissions and the free space, or "
        "choose another with --state-dir",
        path_.string());
  }
  qint64 holder = 0;
  const bool is_known = lock_->getLockInfo(&holder, nullptr, nullptr);
  throw Error(
      "the state directory {} is in use by another client{}; stop that one, or give this one its "
      "own --state-dir",
      path_.string(), is_known ? fmt::format(" (process {})", holder) : "");
}

StateFolder::~StateFolder() = default;

}  // namespace rengo::client
