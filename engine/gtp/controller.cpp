#include "engine/gtp/controller.h"

#include <algorithm>
#include <cctype>

#include "common/error.h"
#include "common/log.h"
#include "common/text.h"

namespace rengo {
namespace {

constexpr std::size_t kMaxReplyBytes = kMiB;  // with any chatter before it
constexpr Duration kQuitTimeout = std::chrono::seconds{2};
// A process closes its pipe a moment before it has an exit status.
constexpr Duration kExitStatusTimeout{200};

GtpReply read_reply(Process& process, SteadyTime deadline) {
  std::size_t bytes = 0;
  const auto next_line = [&] {
    const std::string line = process.read_line(deadline - steady_now());
    bytes += line.size() + 1;
    if (bytes > kMaxReplyBytes) throw Error("it wrote over {} bytes of no GTP", kMaxReplyBytes);
    return std::string(trim(line));
  };
  // Some programs print a banner first, perhaps with a rule of equals signs.
  const auto starts_reply = [](std::string_view line) {
    return (line.starts_with('=') && !line.starts_with("==")) || line.starts_with('?');
  };
  std::string line = next_line();
  while (!starts_reply(line)) line = next_line();
  GtpReply reply{line[0] == '=', line.substr(1)};
  while (!(line = next_line()).empty()) reply.text += '\n' + line;
  return {reply.ok, std::string(trim(reply.text))};
}

}  // namespace

std::vector<std::string> split_command(std::string_view command) {
  std::vector<std::string> words;
  bool in_word = false;
  char quote = 0;
  for (std::size_t i = 0; i < command.size(); ++i) {
    const char c = command[i];
    if (quote == 0 && std::isspace(static_cast<unsigned char>(c)) != 0) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    const char next = i + 1 < command.size() ? command[i + 1] : '\0';
    const bool escapes = quote == 0 ? next != 0 : quote == '"' && (next == '"' || next == '\\');
    if (c == '\\' && escapes) {
      words.back() += command[++i];
    } else if (quote == 0 ? c == '"' || c == '\'' : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else {
      words.back() += c;
    }
  }
  if (quote != 0) throw UsageError("the command {} lacks a closing {}", excerpt(command), quote);
  if (words.empty()) throw UsageError("a program's command is empty; name a GTP program");
  return words;
}

GtpProgram::~GtpProgram() {
  if (!process_) return;
  try {
    process_->write("quit\n");
    process_->wait(kQuitTimeout);
  } catch (const Error& error) {
    log::debug("{} was not asked to quit: {}", words_[0], error.what());
  }
}

void GtpProgram::start() {
  process_.emplace(words_, Process::Streams::piped);
}

GtpReply GtpProgram::send(const std::string& command) {
  if (!process_) throw Error("it is not running");
  const SteadyTime deadline = steady_now() + timeout_;
  try {
    process_->write(command + "\n");
    return read_reply(*process_, deadline);
  } catch (const Error& error) {
    const bool is_late = steady_now() >= deadline;
    const std::optional<int> status = process_->wait(kExitStatusTimeout);
    process_.reset();
    if (status) throw Error("it exited with status {} at '{}'", *status, command);
    if (!is_late) throw Error("{} at '{}'", error.what(), command);
    throw Error("it did not answer '{}' within {:g} s", command, Seconds(timeout_).count());
  }
}

}  // namespace rengo
