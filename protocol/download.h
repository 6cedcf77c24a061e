#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "protocol/transport.h"

namespace rengo::protocol {

// The beginning of a file, which outlives a failed try so that the next one can go on from there.
struct PartialDownload {
  std::string bytes;  // not verified
  // Called as the download moves, and whenever `bytes` has grown or been emptied.
  std::function<void(std::int64_t done)> on_progress;
};

// Sorts one reply's body: what continues the partial download joins it, and nothing else does.
class Continuation {
 public:
  Continuation(PartialDownload& partial, std::size_t file_size)
      : partial_(partial), file_size_(file_size), start_(partial.bytes.size()) {}

  // For HttpRequest::take_piece.
  bool take(const HttpReply& reply, std::string_view piece);
  // The whole body of a 200, of which `rest` was not taken. It leaves the partial download as it
  // was, or empty if the body is that very download.
  std::string whole_body(std::string rest);

 private:
  bool continues(const HttpReply& reply) const;
  bool repeats(const HttpReply& reply, std::string_view piece) const;

  PartialDownload& partial_;
  std::size_t file_size_;
  std::size_t start_;
  std::size_t taken_ = 0;
};

}  // namespace rengo::protocol
