#include "common/json.h"

namespace rengo {
namespace {

// The parser copes with any depth, but copying and printing a value recurse. And a value takes
// some 100 bytes of memory, however short its text.
void check_limits(std::string_view text) {
  int depth = 0;
  int values = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') in_string = !in_string;
    if (in_string) {
      if (c == '\\') ++i;
    } else if ((c == ',' || c == '[' || c == '{') && ++values > kMaxJsonValues) {
      throw Error("JSON has more than the limit of {} values", kMaxJsonValues);
    } else if (c == ']' || c == '}') {
      --depth;
    } else if ((c == '[' || c == '{') && ++depth > kMaxJsonDepth) {
      throw Error("JSON is nested deeper than the limit of {} levels", kMaxJsonDepth);
    }
  }
}

}  // namespace

Json parse_json(std::string_view text) {
  check_limits(text);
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
