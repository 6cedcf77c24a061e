#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/clock.h"
#include "common/process.h"
#include "engine/gtp/protocol.h"

namespace rengo {

// An engine, as its controller sees it. Errors speak of "it", and the caller says which.
class GtpPeer {
 public:
  virtual ~GtpPeer() = default;

  // Starts it, or starts it afresh. Throws an Error if it cannot.
  virtual void start() = 0;
  // Throws an Error if it has gone, is too slow or does not speak GTP; start() must come next.
  virtual GtpReply send(const std::string& command) = 0;
};

// Splits at white space, with quotes and backslashes as in a shell, but expands nothing. Throws a
// UsageError for an open quote or an empty command.
std::vector<std::string> split_command(std::string_view command);

// An engine in a child process.
class GtpProgram : public GtpPeer {
 public:
  // `timeout` is for each whole reply.
  GtpProgram(std::string_view command, Duration timeout)
      : words_(split_command(command)), timeout_(timeout) {}
  GtpProgram(const GtpProgram&) = delete;
  GtpProgram& operator=(const GtpProgram&) = delete;
  // Asks it to quit, and kills it if it does not.
  ~GtpProgram() override;

  void start() override;
  GtpReply send(const std::string& command) override;

 private:
  std::vector<std::string> words_;
  Duration timeout_;
  std::optional<Process> process_;
};

}  // namespace rengo
