#include <algorithm>
#include <array>

#include "common/error.h"
#include "common/files.h"
#include "common/text.h"
#include "engine/go/sgf.h"
#include "engine/go/sgf_syntax.h"

namespace rengo {
namespace {

// As SGF counts, from the top left. The size may come later in the file than the points.
struct SgfPoint {
  std::optional<Vertex> on_board(int size) const {
    if (column >= size || row >= size) return std::nullopt;
    return Vertex(column, size - 1 - row);
  }
  std::string spelling() const {
    return {static_cast<char>('a' + column), static_cast<char>('a' + row)};
  }

  int column = 0;
  int row = 0;
};

struct SgfMove {
  Color color;
  std::optional<SgfPoint> point;  // none for a pass
};

constexpr int kLetters = 26;

std::optional<SgfPoint> parse_point(std::string_view text) {
  const std::string word = lower_case(trim(text));
  const auto is_letter = [](char c) { return c >= 'a' && c <= 'z'; };
  if (word.size() != 2 || !is_letter(word[0]) || !is_letter(word[1])) return std::nullopt;
  return SgfPoint{word[0] - 'a', word[1] - 'a'};
}

int parse_size(std::string_view text) {
  const std::size_t colon = text.find(':');
  const auto size = parse_integer(trim(text.substr(0, colon)));
  const bool square =
      colon == std::string_view::npos || parse_integer(trim(text.substr(colon + 1))) == size;
  if (!size || !square || *size < kMinBoardSize || *size > kMaxBoardSize) {
    throw Error("its board size is {}, and only squares from {} to {} can be played", excerpt(text),
                kMinBoardSize, kMaxBoardSize);
  }
  return static_cast<int>(*size);
}

Points parse_komi(std::string_view text) {
  std::string word(text);
  std::replace(word.begin(), word.end(), ',', '.');
  const auto number = parse_number(word);
  const auto komi = number ? Points::from(*number) : std::nullopt;
  if (!komi) {
    throw Error("its komi is {}; KM must be a multiple of 0.5 from -1000 to 1000", excerpt(text));
  }
  return *komi;
}

Color parse_player(std::string_view text) {
  const std::string word = lower_case(text);
  if (word == "b" || word == "black" || word == "1") return Color::black;
  if (word == "w" || word == "white" || word == "2") return Color::white;
  throw Error("the player to move is {}; PL must be B or W", excerpt(text));
}

// Gathers the properties that decide the position, and then replays them.
class MainLine {
 public:
  explicit MainLine(Points komi) : rules_{.komi = komi} {
    for (auto& row : setup_) row.fill(Cell::empty);
  }

  void add(std::string_view name, std::string_view value) {
    if (name == "B") add_move(Color::black, value);
    if (name == "W") add_move(Color::white, value);
    if (value.empty()) return;
    if (name == "AB") add_setup(Cell::black, value);
    if (name == "AW") add_setup(Cell::white, value);
    if (name == "AE") add_setup(Cell::empty, value);
    if (name == "SZ") rules_.size = parse_size(value);
    if (name == "KM") rules_.komi = parse_komi(value);
    if (name == "PL") to_move_ = parse_player(value);
    if (name == "HA") has_handicap_ = parse_integer(value).value_or(0) >= 2;
    if (name == "GM" && value != "1")
      throw Error("it is not a game of Go: GM is {}", excerpt(value));
  }

  void end_node() { earlier_moves_ = moves_.size(); }

  Game replay() const {
    std::vector<Move> stones = setup_stones();
    const Color first = has_handicap_ && !stones.empty() ? Color::white : Color::black;
    Game game(rules_, std::move(stones), first);
    for (const auto& [color, point] : moves_) {
      const auto vertex = point ? point->on_board(rules_.size) : Vertex::pass();
      const Legality legality = vertex ? game.legality({color, *vertex}) : Legality::off_board;
      if (!vertex || legality != Legality::legal) {
        throw Error("move {} ({} {}) is illegal: {}", game.move_count() + 1, name(color),
                    vertex ? vertex->to_string() : point.value_or(SgfPoint{}).spelling(),
                    describe(legality));
      }
      game.play({color, *vertex});
    }
    if (to_move_) game.set_to_move(*to_move_);
    return game;
  }

 private:
  void add_move(Color color, std::string_view value) {
    if (std::ssize(moves_) == kMaxSgfMoves) throw Error("it has over {} moves", kMaxSgfMoves);
    const std::string word = lower_case(value);
    const bool is_pass = word.empty() || word == "tt" || word == "pass";
    const auto point = is_pass ? std::nullopt : parse_point(word);
    if (!is_pass && !point) {
      throw Error("move {} is {}, which is not a point such as 'dd'", moves_.size() + 1,
                  excerpt(value));
    }
    moves_.push_back({color, point});
    to_move_.reset();
  }

  // A point, or a rectangle such as "aa:cc".
  void add_setup(Cell cell, std::string_view value) {
    if (earlier_moves_ > 0) {
      throw Error("it adds or removes stones after move {}; they can be set up only before move 1",
                  earlier_moves_);
    }
    const std::size_t colon = value.find(':');
    const auto from = parse_point(value.substr(0, colon));
    const auto to = colon == std::string_view::npos ? from : parse_point(value.substr(colon + 1));
    if (!from || !to) throw Error("setup stone {} is not a point such as 'dd'", excerpt(value));
    const auto [left, right] = std::minmax(from->column, to->column);
    for (int row = std::min(from->row, to->row); row <= std::max(from->row, to->row); ++row) {
      std::fill_n(&setup_[row][left], right - left + 1, cell);
    }
  }

  std::vector<Move> setup_stones() const {
    std::vector<Move> stones;
    for (int i = 0; i < kLetters * kLetters; ++i) {
      const SgfPoint point{i % kLetters, i / kLetters};
      const Cell cell = setup_[point.row][point.column];
      if (cell == Cell::empty) continue;
      const auto vertex = point.on_board(rules_.size);
      if (!vertex) throw Error("setup stone '{}' is off the board", point.spelling());
      stones.push_back({cell == Cell::black ? Color::black : Color::white, *vertex});
    }
    return stones;
  }

  Rules rules_;
  std::array<std::array<Cell, kLetters>, kLetters> setup_{};  // [row][column]
  std::vector<SgfMove> moves_;
  std::size_t earlier_moves_ = 0;  // before the present node
  std::optional<Color> to_move_;   // from a PL after the last move
  bool has_handicap_ = false;
};

// Windows editors save UTF-16. Everything that decides a position is ASCII, so the rest is dropped.
std::string ascii_of_utf16(std::string_view text) {
  const std::size_t low = text[0] == '\xFF' ? 0 : 1;
  std::string ascii;
  for (std::size_t i = 2; i + 1 < text.size(); i += 2) {
    ascii += text[i + 1 - low] == '\0' ? text[i + low] : '?';
  }
  return ascii;
}

}  // namespace

Game read_sgf(std::string_view text, Points komi_if_missing) {
  if (text.size() > kMaxSgfBytes) throw Error("it is over {} MiB", kMaxSgfBytes / kMiB);
  const bool is_utf16 = text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF");
  const std::string ascii = is_utf16 ? ascii_of_utf16(text) : "";
  MainLine line(komi_if_missing);
  visit_sgf_main_line(
      is_utf16 ? ascii : text,
      [&](std::string_view name, std::string_view value) { line.add(name, trim(value)); },
      [&] { line.end_node(); });
  return line.replay();
}

Game load_sgf(const std::filesystem::path& path, Points komi_if_missing) {
  const std::string text = read_file(path, kMaxSgfBytes);
  try {
    return read_sgf(text, komi_if_missing);
  } catch (const Error& error) {
    throw Error("cannot load the game {}: {}", path.string(), error.what());
  }
}

}  // namespace rengo
