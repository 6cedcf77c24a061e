#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "common/clock.h"
#include "common/error.h"
#include "protocol/connection.h"

namespace rengo::protocol {

struct HttpReply {
  int status = 0;
  std::string body;
  Duration retry_after{};
  std::int64_t content_length = -1;  // if it is not given
  std::string content_type;
  std::string content_range;
  std::string etag;
  // What about its way could explain a refusal, such as a proxy. For people.
  std::string detour;
};

struct HttpRequest {
  std::string method;
  std::string path;  // below the server's base URL
  std::string content_type;
  std::string_view body;
  Duration timeout{};  // for the whole exchange
  std::size_t max_reply_bytes = 0;
  Duration stall_timeout = std::chrono::minutes{2};  // with no byte moving either way
  std::vector<std::string> headers;                  // each "Name: value"
  // Is offered each piece of the body as it comes, with the reply so far. A piece for which it
  // returns true is left out of the reply's body.
  std::function<bool(const HttpReply&, std::string_view piece)> take_piece;
};

// The way to one server. For one thread at a time.
class Transport {
 public:
  virtual ~Transport() = default;

  // Blocks. Throws an Error that names the failed step if no whole reply comes, or as soon as
  // `cancel` is requested.
  virtual HttpReply send(const HttpRequest& request, std::stop_token cancel) = 0;
};

// Over libcurl, keeping its connection open; docs/connection.md has the rules. Throws a UsageError
// for a bad URL, token, CA file or proxy variable.
std::unique_ptr<Transport> make_http_transport(const Connection& connection);

// For a service beside this machine: it uses no proxy, and a redirect is a reply like any other.
// `flag` names the URL in a UsageError.
std::unique_ptr<Transport> make_direct_transport(std::string_view url, std::string_view flag);

}  // namespace rengo::protocol
