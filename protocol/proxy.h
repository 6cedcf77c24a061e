#pragma once

#include <functional>
#include <optional>
#include <string>

#include "protocol/url.h"

namespace rengo::protocol {

struct Proxy {
  Url url;
  std::string variable;  // the one that named it
};

// Gives a variable's value, or empty text.
using Environment = std::function<std::string(const std::string& name)>;
std::string process_environment(const std::string& name);

// The proxy that the usual variables choose for `target`, if any. Throws a UsageError if that
// variable is malformed. libcurl would ignore HTTP_PROXY, and not tell which way it went.
std::optional<Proxy> proxy_for(const Url& target,
                               const Environment& environment = process_environment);

}  // namespace rengo::protocol
