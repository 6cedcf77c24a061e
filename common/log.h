#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <utility>

// Logs go to standard error, so that standard output holds results alone. Thread-safe.
namespace rengo::log {

enum class Level { debug, info, warning, error };

void set_level(Level level);
// Starts every line, since the programs of a local run share one terminal.
void set_name(std::string_view name);
// One JSON object a line, with no status line.
void use_json();
void write(Level level, std::string_view message);

// Whether a person is watching: a terminal, and no JSON.
bool is_terminal();
// Keeps one line below the log on a terminal, and does nothing elsewhere. Empty text removes it.
void set_status_line(std::string text);

template <typename... Args>
void debug(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::debug, fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
void info(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::info, fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
void warning(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::warning, fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
void error(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::error, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace rengo::log
