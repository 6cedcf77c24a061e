#pragma once

#include <cstddef>
#include <functional>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The framing of GTP 2, apart from what any command means.
namespace rengo {

constexpr std::size_t kMaxGtpLineBytes = 16384;  // before any comment

struct GtpRequest {
  std::string id;    // digits, or empty
  std::string name;  // in lower case
  std::vector<std::string> arguments;
};

struct GtpReply {
  bool ok = true;
  std::string text;

  bool operator==(const GtpReply&) const = default;
};

// Takes one line without its comment. Nothing for a blank one.
std::optional<GtpRequest> parse_gtp_request(std::string_view line);
// Drops blank lines from the text, since one would end the reply early.
std::string format_gtp_reply(std::string_view id, const GtpReply& reply);

// Answers each request in `input`, until that ends or `quit` succeeds. Throws an Error if `output`
// cannot be written.
void serve_gtp(std::istream& input, std::ostream& output,
               const std::function<GtpReply(const GtpRequest&)>& answer);

}  // namespace rengo
