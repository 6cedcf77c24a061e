#include "common/json.h"

namespace rengo {
namespace {

constexpr std::size_t kLongStringBytes = 1024;
constexpr std::string_view kMark = "\\u0000";  // the only way to spell that character

// The position of the quote that closes the string opened at `start`, or the text's size.
std::size_t end_of_string(std::string_view text, std::size_t start) {
  for (std::size_t end = text.find('"', start + 1); end != text.npos;
       end = text.find('"', end + 1)) {
    const std::size_t backslashes = end - 1 - text.find_last_not_of('\\', end - 1);
    if (backslashes % 2 == 0) return end;
  }
  return text.size();
}

// The parser copes with any depth, but copying and printing a value recurse. And a value takes
// some 100 bytes of memory, however short its text. Returns the long strings, without their quotes.
std::vector<std::string_view> check_limits(std::string_view text) {
  std::vector<std::string_view> long_strings;
  int depth = 0;
  int values = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') {
      const std::size_t start = i + 1;
      i = end_of_string(text, i);
      if (i - start >= kLongStringBytes) long_strings.push_back(text.substr(start, i - start));
    } else if ((c == ',' || c == '[' || c == '{') && ++values > kMaxJsonValues) {
      throw Error("JSON has more than the limit of {} values", kMaxJsonValues);
    } else if (c == ']' || c == '}') {
      --depth;
    } else if ((c == '[' || c == '{') && ++depth > kMaxJsonDepth) {
      throw Error("JSON is nested deeper than the limit of {} levels", kMaxJsonDepth);
    }
  }
  return long_strings;
}

// Printable ASCII without escapes. With no early exit, the loop is vectorised.
bool is_plain(std::string_view text) {
  unsigned char odd = 0;
  for (const unsigned char c : text) odd |= static_cast<int>(c < ' ' || c > '~' || c == '\\');
  return odd == 0;
}

void replace_marks(Json& json, const std::vector<std::string_view>& strings) {
  if (json.is_structured()) {
    for (Json& item : json) replace_marks(item, strings);
  } else if (auto* text = json.get_ptr<std::string*>();
             text != nullptr && text->starts_with('\0')) {
    *text = strings[std::stoul(text->substr(1))];
  }
}

// The library reads a string a byte at a time, which for a game's base64 takes longer than to
// replay the game. So it gets a numbered mark in place of each long plain value. Nothing if the
// text is malformed, or has such marks of its own.
std::optional<Json> parse_around(std::string_view text,
                                 const std::vector<std::string_view>& strings) {
  if (strings.empty() || text.find(kMark) != text.npos) return std::nullopt;
  std::string outline;
  std::size_t copied = 0;
  for (std::size_t i = 0; i < strings.size(); ++i) {
    const std::size_t start = strings[i].data() - text.data();
    const std::size_t next = text.find_first_not_of(" \t\r\n", start + strings[i].size() + 1);
    const bool is_key = next != text.npos && text[next] == ':';
    if (is_key || !is_plain(strings[i])) continue;
    outline += fmt::format("{}{}{}", text.substr(copied, start - copied), kMark, i);
    copied = start + strings[i].size();
  }
  Json json = Json::parse(outline.append(text.substr(copied)), nullptr, false);
  if (json.is_discarded()) return std::nullopt;
  replace_marks(json, strings);
  return json;
}

}  // namespace

Json parse_json(std::string_view text) {
  if (auto json = parse_around(text, check_limits(text))) return std::move(*json);
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    // The library's text starts with its own error number, and can quote a whole token.
    const std::string_view what = error.what();
    throw Error("malformed JSON: {}", printable(what.substr(what.find("] ") + 2, 200)));
  }
}

std::string dump_json(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

void json_detail::expect(bool condition, const std::string& path, std::string_view what) {
  if (condition) return;
  if (path.empty()) throw Error("the JSON must be {}", what);
  throw Error("JSON field {} must be {}", excerpt(path), what);
}

}  // namespace rengo
