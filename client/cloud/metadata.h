#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "protocol/transport.h"

namespace rengo::client {

// One cloud's metadata service. For one thread at a time.
class Metadata {
 public:
  explicit Metadata(std::unique_ptr<protocol::Transport> transport)
      : transport_(std::move(transport)) {}
  virtual ~Metadata() = default;

  // The notice in words, if there is one. Blocks, and throws an Error unless the answer is clear.
  virtual std::optional<std::string> check(const std::stop_token& cancel) = 0;
  // From the start of one check to the start of the next.
  virtual Duration interval() const = 0;

 protected:
  static constexpr Duration kTimeout = std::chrono::seconds{5};

  protocol::HttpReply ask(std::string method, std::string path, std::vector<std::string> headers,
                          Duration timeout, const std::stop_token& cancel);
  // Throws an Error unless the status is 200.
  static const std::string& body_of(const protocol::HttpReply& reply);

 private:
  std::unique_ptr<protocol::Transport> transport_;
};

std::unique_ptr<Metadata> gce_metadata(std::unique_ptr<protocol::Transport> transport);
std::unique_ptr<Metadata> aws_metadata(std::unique_ptr<protocol::Transport> transport);
std::unique_ptr<Metadata> azure_metadata(std::unique_ptr<protocol::Transport> transport);

}  // namespace rengo::client
