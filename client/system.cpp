#include "client/system.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "common/error.h"
#include "common/log.h"

namespace rengo::client {

Doorbell::Doorbell() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0)
    throw Error("cannot open a pipe: {}; raise the limit on open files", system_error_text());
  reader_ = Descriptor(ends[0]);
  writer_ = Descriptor(ends[1]);
}

void Doorbell::ring() const {
  // If the pipe is full, it is ringing already.
  [[maybe_unused]] const ssize_t written = write(writer_.get(), "!", 1);
}

void Doorbell::clear() const {
  std::array<char, 64> rings{};
  while (read(reader_.get(), rings.data(), rings.size()) > 0) {
  }
}

void open_standard_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    // open() takes the lowest free number.
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
}

std::size_t usable_memory() {
  auto bytes = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  for (const char* file :
       {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (std::size_t limit = 0; std::ifstream(file) >> limit) bytes = std::min(bytes, limit);
  }
  return bytes;
}

int process_id() {
  return getpid();
}

bool is_removed(const Descriptor& file) {
  struct stat status {};
  return fstat(file.get(), &status) == 0 && status.st_nlink == 0;
}

void name_this_thread(const char* name) {
  pthread_setname_np(pthread_self(), name);
}

void lower_priority(int nice) {
  if (nice == 0 || getpriority(PRIO_PROCESS, 0) >= nice) return;
  if (setpriority(PRIO_PROCESS, 0, nice) != 0)
    log::warning("cannot lower the priority: {}", system_error_text());
}

}  // namespace rengo::client
