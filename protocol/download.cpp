#include "protocol/download.h"

#include <algorithm>
#include <utility>

#include "common/text.h"

namespace rengo::protocol {

bool Continuation::continues(const HttpReply& reply) const {
  const std::string range = lower_case(reply.content_range);
  return reply.status == 206 && range.starts_with(fmt::format("bytes {}-", start_)) &&
         range.ends_with(fmt::format("/{}", file_size_));
}

// A front that ignores Range sends the file from its start. Its own page has another length.
bool Continuation::repeats(const HttpReply& reply, std::string_view piece) const {
  return reply.status == 200 && std::cmp_equal(reply.content_length, file_size_) &&
         piece.starts_with(std::string_view(partial_.bytes).substr(taken_, piece.size()));
}

bool Continuation::take(const HttpReply& reply, std::string_view piece) {
  const bool is_rest = continues(reply);
  const std::size_t offset = (is_rest ? start_ : 0) + taken_ + reply.body.size();
  const std::size_t end = offset + piece.size();
  const bool fits = reply.body.empty() && end <= file_size_ && (is_rest || repeats(reply, piece));
  if (fits) {
    taken_ += piece.size();
    partial_.bytes.reserve(file_size_);
    if (end > partial_.bytes.size()) partial_.bytes += piece.substr(partial_.bytes.size() - offset);
  }
  if (partial_.on_progress && (fits || reply.status == 200))
    partial_.on_progress(static_cast<std::int64_t>(std::min(end, file_size_)));
  return fits;
}

std::string Continuation::whole_body(std::string rest) {
  if (taken_ == file_size_ && rest.empty()) return std::exchange(partial_.bytes, {});
  return rest.insert(0, partial_.bytes, 0, taken_);
}

}  // namespace rengo::protocol
