#include "client/cloud/metadata.h"

#include "common/files.h"

namespace rengo::client {
namespace {

// Azure's description of a VM can hold its keys and 64 KiB of user data.
constexpr std::size_t kMaxReplyBytes = kMiB;

}  // namespace

protocol::HttpReply Metadata::ask(std::string method, std::string path,
                                  std::vector<std::string> headers, Duration timeout,
                                  const std::stop_token& cancel) {
  return transport_->send({.method = std::move(method),
                           .path = std::move(path),
                           .timeout = timeout,
                           .max_reply_bytes = kMaxReplyBytes,
                           .stall_timeout = timeout,
                           .headers = std::move(headers)},
                          cancel);
}

const std::string& Metadata::body_of(const protocol::HttpReply& reply) {
  if (reply.status != 200) throw Error("it answers with HTTP status {}", reply.status);
  return reply.body;
}

}  // namespace rengo::client
