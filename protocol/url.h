#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace rengo::protocol {

struct Url {
  // Empty if it is malformed. "host:port" means "http://host:port".
  static std::optional<Url> parse(std::string_view given);
  // An http or https address that paths can be appended to. Throws a UsageError that names `flag`.
  static Url parse_base(std::string_view text, std::string_view flag);

  // Both are fit for messages.
  std::string host_and_port() const { return host + ":" + port; }
  std::string origin() const { return scheme + "://" + host_and_port(); }
  std::string text() const { return origin() + target; }

  bool is_http() const { return scheme == "http" || scheme == "https"; }
  bool is_loopback() const;

  std::string scheme;  // in lower case, as is the host
  std::string host;    // an IPv6 address is in brackets
  std::string port;    // the scheme's own if none was given
  std::string target;  // the path and the query
  std::string login;   // "user:password" as it was written, or empty
};

std::string percent_decoded(const std::string& text);

// For a message about an address, which may be too malformed to tell where a password ends.
std::string excerpt_of_url(std::string_view text);

}  // namespace rengo::protocol
