#pragma once

#include <string>

#include "common/settings.h"

namespace rengo::protocol {

// How a worker reaches its server.
struct Connection {
  // Declares SECTION.server (--server), SECTION.token (--token) and SECTION.ca_file (--ca-file).
  void declare(Settings& settings, const std::string& section);

  // Both are empty if the setting is, and throw a UsageError if it is unusable.
  std::string checked_token() const;
  std::string read_authorities() const;  // PEM

  std::string url;
  std::string token;
  std::string ca_file;
};

// Whether a secret can go into a header as it is: visible ASCII, of a sensible length.
bool is_header_word(std::string_view text);

}  // namespace rengo::protocol
