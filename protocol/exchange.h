#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "protocol/route.h"
#include "protocol/transport.h"

namespace rengo::protocol {

// Single requests over libcurl, which keeps the connections open between them.
class Session {
 public:
  struct Outcome {
    HttpReply reply;
    std::string location;  // absolute; empty unless the reply is a redirect
  };

  // `authorities` is PEM, or empty for the system's.
  explicit Session(std::string authorities);
  ~Session();

  // Throws like Transport::send.
  Outcome exchange(const Route& route, const HttpRequest& request, SteadyTime deadline,
                   const std::stop_token& cancel);

 private:
  struct Pool;
  std::unique_ptr<Pool> pool_;
  std::string authorities_;
};

}  // namespace rengo::protocol
