#include "engine/go/sgf_syntax.h"

#include <algorithm>

#include "common/error.h"
#include "common/text.h"
#include "engine/go/sgf.h"

namespace rengo {
namespace {

constexpr std::string_view kSpace = " \t\r\n\v\f";

bool is_upper(char c) {
  return c >= 'A' && c <= 'Z';
}

bool is_letter(char c) {
  return is_upper(c) || (c >= 'a' && c <= 'z');
}

class Scanner {
 public:
  // Starts at the first "(;", since a game from a mail or a web page has text before it.
  explicit Scanner(std::string_view text) : text_(text), at_(text.find('(')) {
    for (; at_ != std::string_view::npos; at_ = text.find('(', at_ + 1)) {
      const std::size_t next = text.find_first_not_of(kSpace, at_ + 1);
      if (next != std::string_view::npos && text[next] == ';') return;
    }
    throw Error("it holds no SGF game, which would start with \"(;\"");
  }

  // The next character that is not white space.
  char peek() {
    at_ = text_.find_first_not_of(kSpace, at_);
    if (at_ == std::string_view::npos) cut_short();
    return text_[at_];
  }

  void skip() { ++at_; }

  // Before FF[4], "AddBlack" meant "AB". A name with no capitals at all is taken whole.
  std::string name() {
    const std::size_t start = at_;
    while (at_ < text_.size() && is_letter(text_[at_])) ++at_;
    std::string word(text_.substr(start, at_ - start));
    if (std::none_of(word.begin(), word.end(), is_upper)) return upper_case(word);
    std::erase_if(word, [](char c) { return !is_upper(c); });
    return word;
  }

  std::string_view value() {
    const std::size_t start = ++at_;
    while (at_ < text_.size() && text_[at_] != ']') at_ += text_[at_] == '\\' ? 2 : 1;
    if (at_ >= text_.size()) cut_short();
    return text_.substr(start, at_++ - start);
  }

  [[noreturn]] void refuse(std::string_view expected) const {
    throw Error("line {} has {} where {} belongs",
                1 + std::count(text_.begin(), text_.begin() + at_, '\n'),
                excerpt(text_.substr(at_, 1)), expected);
  }

 private:
  [[noreturn]] static void cut_short() {
    throw Error("it ends in the middle of the game, so it was cut short; save or fetch it again");
  }

  std::string_view text_;
  std::size_t at_;
};

void read_node(Scanner& scanner, const SgfVisitor& visit) {
  while (is_letter(scanner.peek())) {
    const std::string name = scanner.name();
    if (scanner.peek() != '[') scanner.refuse("a property's '['");
    while (scanner.peek() == '[') visit(name, scanner.value());
  }
}

}  // namespace

void visit_sgf_main_line(std::string_view text, const SgfVisitor& visit,
                         const std::function<void()>& end_node) {
  const SgfVisitor ignore = [](std::string_view /*name*/, std::string_view /*value*/) {};
  Scanner scanner(text);
  // The main line takes the first variation every time, so it ends at the first ")".
  bool on_main_line = true;
  int depth = 0;
  do {
    const char mark = scanner.peek();
    if (mark != '(' && mark != ')' && mark != ';') scanner.refuse("a property, ';', '(' or ')'");
    scanner.skip();
    if (mark == '(') {
      if (++depth > kMaxSgfDepth) throw Error("its variations nest over {} deep", kMaxSgfDepth);
    } else if (mark == ')') {
      --depth;
      on_main_line = false;
    } else {
      read_node(scanner, on_main_line ? visit : ignore);
      if (on_main_line) end_node();
    }
  } while (depth > 0);
}

}  // namespace rengo
