#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "common/clock.h"
#include "common/error.h"

namespace rengo::protocol {

struct HttpRequest {
  std::string method;
  std::string path;  // below the server's base URL
  std::string content_type;
  std::string_view body;
  Duration timeout{};  // for the whole exchange
  std::size_t max_reply_bytes = 0;
};

struct HttpReply {
  int status = 0;
  std::string body;
  Duration retry_after{};
};

// The way to one server. For one thread at a time.
class Transport {
 public:
  virtual ~Transport() = default;

  // Blocks. Throws an Error if no whole reply comes, or soon after `cancel` is requested.
  virtual HttpReply send(const HttpRequest& request, std::stop_token cancel) = 0;
};

// Over libcurl, keeping its connection open. "host:port" means "http://host:port". Throws a
// UsageError for a malformed URL.
std::unique_ptr<Transport> make_http_transport(const std::string& base_url);

}  // namespace rengo::protocol
