#include "engine/gtp/protocol.h"

#include <istream>
#include <ostream>

#include "common/error.h"
#include "common/text.h"

namespace rengo {
namespace {

// Drops the comment and control characters, and keeps one byte more than the limit at most. A CR
// ends a line too, so CRLF makes a blank line, which means nothing.
std::optional<std::string> read_line(std::istream& input) {
  constexpr int kDelete = 127;
  std::string line;
  bool in_comment = false;
  for (int c = input.get(); c != '\n' && c != '\r'; c = input.get()) {
    if (c == std::istream::traits_type::eof()) {
      if (line.empty()) return std::nullopt;
      break;
    }
    in_comment = in_comment || c == '#';
    const bool is_control = (c < ' ' && c != '\t') || c == kDelete;
    if (in_comment || is_control || line.size() > kMaxGtpLineBytes) continue;
    line += static_cast<char>(c);
  }
  return line;
}

}  // namespace

std::optional<GtpRequest> parse_gtp_request(std::string_view line) {
  // With its zero bytes dropped as control characters, a UTF-16 script differs only by this mark.
  if (line.starts_with("\xFF\xFE") || line.starts_with("\xFE\xFF")) line.remove_prefix(2);
  const std::vector<std::string_view> words = split_words(without_bom(line));
  if (words.empty()) return std::nullopt;
  GtpRequest request;
  auto word = words.begin();
  if (word->find_first_not_of("0123456789") == std::string_view::npos) request.id = *word++;
  if (word != words.end()) request.name = lower_case(*word++);
  request.arguments.assign(word, words.end());
  return request;
}

std::string format_gtp_reply(std::string_view id, const GtpReply& reply) {
  std::vector<std::string> lines;
  for (const std::string_view line : split(reply.text, '\n')) {
    // An empty first line is how a table starts at the margin.
    if (lines.empty() || !trim(line).empty()) lines.push_back(printable(line));
  }
  return fmt::format("{}{} {}\n\n", reply.ok ? '=' : '?', id, join(lines, "\n"));
}

void serve_gtp(std::istream& input, std::ostream& output,
               const std::function<GtpReply(const GtpRequest&)>& answer) {
  while (const auto line = read_line(input)) {
    const bool fits = line->size() <= kMaxGtpLineBytes;
    const std::optional<GtpRequest> parsed = parse_gtp_request(*line);
    if (fits && !parsed) continue;
    const GtpRequest request = parsed.value_or(GtpRequest{});
    const GtpReply reply =
        fits ? answer(request)
             : GtpReply{false, fmt::format("the line is over {} bytes", kMaxGtpLineBytes)};
    if (!(output << format_gtp_reply(request.id, reply) << std::flush)) {
      throw Error("cannot write a reply, because the GTP controller has gone");
    }
    if (reply.ok && request.name == "quit") return;
  }
}

}  // namespace rengo
