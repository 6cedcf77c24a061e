#include "common/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/ostream_sink.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <mutex>
#include <sstream>

#include "common/json.h"
#include "common/stderr.h"
#include "common/text.h"

namespace rengo::log {
namespace {

// Another program's log can share the terminal, so every line first erases any status line.
constexpr const char* kEraseLine = "\r\033[K";

constexpr std::array kLevelNames = {"debug", "info", "warning", "error"};

std::atomic<bool> uses_json = false;

struct Console {
  Console() { logger.set_pattern(is_terminal() ? "%H:%M:%S %v" : "%Y-%m-%d %H:%M:%S %v"); }

  std::mutex mutex;
  std::ostringstream line;
  spdlog::logger logger{"rengo", std::make_shared<spdlog::sinks::ostream_sink_st>(line)};
  Level level = Level::info;
  std::string name;
  std::string status;
};

Console& console() {
  // Never destroyed: a thread may log while the process exits.
  static auto* const instance = new Console;
  return *instance;
}

}  // namespace

bool is_terminal() {
  return !uses_json && isatty(STDERR_FILENO) != 0;
}

void set_level(Level level) {
  const std::lock_guard lock(console().mutex);
  console().level = level;
}

void set_name(std::string_view name) {
  const std::lock_guard lock(console().mutex);
  console().name = name;
}

void use_json() {
  const std::lock_guard lock(console().mutex);
  uses_json = true;
  console().logger.set_pattern(R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ",%v})",
                               spdlog::pattern_time_type::utc);
}

void write(Level level, std::string_view message) {
  Console& out = console();
  const std::lock_guard lock(out.mutex);
  if (level < out.level) return;
  const char* level_name = kLevelNames.at(static_cast<std::size_t>(level));
  if (uses_json) {
    out.logger.info(R"("level":"{}","program":{},"message":{})", level_name, dump_json(out.name),
                    dump_json(message));
  } else {
    if (is_terminal()) out.line << kEraseLine;
    out.logger.info("{}{}{}", out.name.empty() ? "" : fmt::format("[{}] ", out.name),
                    level >= Level::warning ? fmt::format("{}: ", level_name) : "",
                    printable(message));
  }
  write_stderr(std::move(out.line).str() + out.status);
  out.line.str({});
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
  write_stderr_if_idle(kEraseLine + console().status);
}

}  // namespace rengo::log
