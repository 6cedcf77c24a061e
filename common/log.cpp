#include "common/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>
#include <mutex>

#include "common/text.h"

namespace rengo::log {
namespace {

// Another program's log can share the terminal, so every line first erases any status line.
constexpr const char* kEraseLine = "\r\033[K";

struct Console {
  Console() { logger.set_pattern(is_terminal() ? "%H:%M:%S %v" : "%Y-%m-%d %H:%M:%S %v"); }

  std::mutex mutex;
  spdlog::logger logger{"rengo", std::make_shared<spdlog::sinks::stderr_sink_st>()};
  Level level = Level::info;
  std::string prefix;
  std::string status;
};

Console& console() {
  // Never destroyed: a thread may log while the process exits.
  static auto* const instance = new Console;
  return *instance;
}

}  // namespace

bool is_terminal() {
  return isatty(STDERR_FILENO) != 0;
}

void set_level(Level level) {
  const std::lock_guard lock(console().mutex);
  console().level = level;
}

void set_name(std::string_view name) {
  const std::lock_guard lock(console().mutex);
  console().prefix = fmt::format("[{}] ", name);
}

void write(Level level, std::string_view message) {
  Console& out = console();
  const std::lock_guard lock(out.mutex);
  if (level < out.level) return;
  const char* label = level == Level::error     ? "error: "
                      : level == Level::warning ? "warning: "
                                                : "";
  if (is_terminal()) std::fputs(kEraseLine, stderr);
  out.logger.log(spdlog::level::info, out.prefix + label + printable(message));
  std::fputs(out.status.c_str(), stderr);
}

void set_status_line(std::string text) {
  if (!is_terminal()) return;
  text = printable(text);
  // A line that wraps cannot be erased.
  winsize window{};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0 &&
      text.size() >= window.ws_col) {
    text.resize(window.ws_col - 1);
  }
  const std::lock_guard lock(console().mutex);
  console().status = std::move(text);
  std::fprintf(stderr, "%s%s", kEraseLine, console().status.c_str());
}

}  // namespace rengo::log
