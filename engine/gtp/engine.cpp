#include "engine/gtp/engine.h"

#include <algorithm>

#include "common/error.h"
#include "common/files.h"
#include "common/log.h"
#include "common/text.h"
#include "common/version.h"
#include "engine/go/sgf.h"

namespace rengo {
namespace {

constexpr std::size_t kAnyNumber = kMaxGtpLineBytes;

// Controllers compare the refusals that GTP words itself, so the reason goes to the log.
[[noreturn]] void refuse(std::string_view standard_text, std::string_view reason) {
  log::warning("{}: {}", standard_text, reason);
  throw Error("{}", standard_text);
}

Color parse_color(std::string_view text) {
  const std::string word = lower_case(text);
  if (word == "b" || word == "black") return Color::black;
  if (word == "w" || word == "white") return Color::white;
  throw Error("syntax error: {} is not black or white", excerpt(text));
}

}  // namespace

struct GtpEngine::Handler {
  std::string_view name;
  std::string (GtpEngine::*run)(const Arguments&);
  std::string_view usage = "no arguments";
  std::size_t min_arguments = 0;
  std::size_t max_arguments = 0;
};

std::span<const GtpEngine::Handler> GtpEngine::handlers() {
  static constexpr Handler kHandlers[] = {
      {"protocol_version", &GtpEngine::protocol_version},
      {"name", &GtpEngine::name},
      {"version", &GtpEngine::version},
      {"known_command", &GtpEngine::known_command, "COMMAND", 1, 1},
      {"list_commands", &GtpEngine::list_commands},
      {"quit", &GtpEngine::quit},
      {"boardsize", &GtpEngine::boardsize, "SIZE", 1, 1},
      {"clear_board", &GtpEngine::clear_board},
      {"komi", &GtpEngine::komi, "POINTS", 1, 1},
      {"play", &GtpEngine::play, "COLOR VERTEX", 2, 2},
      {"genmove", &GtpEngine::genmove, "COLOR", 1, 1},
      {"undo", &GtpEngine::undo},
      {"showboard", &GtpEngine::showboard},
      {"final_score", &GtpEngine::final_score},
      {"loadsgf", &GtpEngine::loadsgf, "FILE [MOVE_NUMBER]", 1, kAnyNumber},
      {"printsgf", &GtpEngine::printsgf, "[FILE]", 0, kAnyNumber},
  };
  return kHandlers;
}

const GtpEngine::Handler* GtpEngine::find_handler(std::string_view name) {
  for (const Handler& handler : handlers()) {
    if (handler.name == name) return &handler;
  }
  return nullptr;
}

GtpEngine::GtpEngine(Player& player, PlayStyle style)
    : player_(player),
      style_(style),
      game_(rules_for(player.board_size() > 0 ? player.board_size() : Rules{}.size, Rules{}.komi)) {
}

GtpReply GtpEngine::answer(const GtpRequest& request) {
  const Handler* handler = find_handler(request.name);
  if (handler == nullptr) return {false, "unknown command"};
  const std::size_t count = request.arguments.size();
  if (count < handler->min_arguments || count > handler->max_arguments) {
    return {false, fmt::format("syntax error: {} takes {}", handler->name, handler->usage)};
  }
  try {
    return {true, (this->*handler->run)(request.arguments)};
  } catch (const Error& error) {
    return {false, error.what()};
  }
}

Rules GtpEngine::rules_for(int size, Points komi, int setup_stones) const {
  if (style_ == PlayStyle::tromp_taylor) return {.size = size, .komi = komi};
  Rules rules = Rules::for_training(size, komi);
  rules.max_moves = 0;
  // In a finished position that was set up, not played, it must be free to pass.
  rules.earliest_pass = std::max(0, rules.earliest_pass - setup_stones);
  return rules;
}

void GtpEngine::require_room_for_a_move() const {
  if (game_.move_count() >= kMaxSgfMoves) {
    throw Error("a game can have {} moves at most; send clear_board", kMaxSgfMoves);
  }
}

std::string GtpEngine::protocol_version(const Arguments& /*arguments*/) {
  return "2";
}

std::string GtpEngine::name(const Arguments& /*arguments*/) {
  return "Rengo";
}

std::string GtpEngine::version(const Arguments& /*arguments*/) {
  return std::string(rengo::version());
}

std::string GtpEngine::known_command(const Arguments& arguments) {
  return find_handler(lower_case(arguments[0])) != nullptr ? "true" : "false";
}

std::string GtpEngine::list_commands(const Arguments& /*arguments*/) {
  std::vector<std::string> names;
  for (const Handler& handler : handlers()) names.emplace_back(handler.name);
  return join(names, "\n");
}

std::string GtpEngine::quit(const Arguments& /*arguments*/) {
  return {};
}

std::string GtpEngine::boardsize(const Arguments& arguments) {
  const auto size = parse_integer(arguments[0]);
  if (!size) throw Error("syntax error: {} is not a whole number", excerpt(arguments[0]));
  if (const int only = player_.board_size(); only > 0 && *size != only) {
    refuse("unacceptable size", fmt::format("this network plays only {0}x{0}", only));
  }
  if (*size < kMinBoardSize || *size > kMaxBoardSize) {
    refuse("unacceptable size", fmt::format("it must be {} to {}", kMinBoardSize, kMaxBoardSize));
  }
  game_ = Game(rules_for(static_cast<int>(*size), game_.rules().komi));
  return {};
}

std::string GtpEngine::clear_board(const Arguments& /*arguments*/) {
  game_ = Game(rules_for(game_.size(), game_.rules().komi));
  return {};
}

std::string GtpEngine::komi(const Arguments& arguments) {
  const auto number = parse_number(arguments[0]);
  const auto points = number ? Points::from(*number) : std::nullopt;
  if (!points) {
    throw Error("syntax error: {} is not a multiple of 0.5 from -1000 to 1000",
                excerpt(arguments[0]));
  }
  game_.set_komi(*points);
  return {};
}

std::string GtpEngine::play(const Arguments& arguments) {
  const Color color = parse_color(arguments[0]);
  const auto vertex = Vertex::parse(arguments[1], kMaxBoardSize);
  if (!vertex) {
    throw Error("syntax error: {} is not a point such as D4, or pass", excerpt(arguments[1]));
  }
  if (const Legality legality = game_.legality({color, *vertex}); legality != Legality::legal) {
    refuse("illegal move",
           fmt::format("{} {}: {}", rengo::name(color), vertex->to_string(), describe(legality)));
  }
  require_room_for_a_move();
  game_.play({color, *vertex});
  return {};
}

std::string GtpEngine::genmove(const Arguments& arguments) {
  Game position = game_;
  position.set_to_move(parse_color(arguments[0]));
  require_room_for_a_move();
  const Move move{position.to_move(), player_.choose(position)};
  game_.play(move);
  return move.vertex.to_string();
}

std::string GtpEngine::undo(const Arguments& /*arguments*/) {
  if (game_.moves().empty()) throw Error("cannot undo");
  game_ = game_.prefix(game_.move_count() - 1);
  return {};
}

std::string GtpEngine::showboard(const Arguments& /*arguments*/) {
  const int size = game_.size();
  std::string columns = "  ";
  for (int x = 0; x < size; ++x) columns += {' ', Vertex(x, 0).to_string()[0]};
  const std::string drawing = game_.board().to_string();
  const std::vector<std::string_view> rows = split(drawing, '\n');
  std::string text = "\n" + columns + "\n";
  for (int i = 0; i < size; ++i) text += fmt::format("{0:>2} {1} {0}\n", size - i, rows[i]);
  return text + fmt::format("{}\n{} to move, komi {:g}", columns, rengo::name(game_.to_move()),
                            game_.rules().komi.value());
}

std::string GtpEngine::final_score(const Arguments& /*arguments*/) {
  return GameResult::scored(Ending::passes, game_.black_margin()).to_string();
}

std::string GtpEngine::loadsgf(const Arguments& arguments) {
  // GTP has no quotes, so a name with spaces arrives as several words.
  const bool has_number = arguments.size() > 1 && parse_integer(arguments.back());
  const std::int64_t stop_before =
      has_number ? parse_integer(arguments.back()).value_or(0) : kMaxSgfMoves + 1;
  if (stop_before < 1) throw Error("syntax error: moves are numbered from 1");
  const std::string path = join({arguments.begin(), arguments.end() - (has_number ? 1 : 0)}, " ");
  Game loaded = load_sgf(path, game_.rules().komi);
  if (const int only = player_.board_size(); only > 0 && loaded.size() != only) {
    throw Error("cannot load the game {0}: this network plays only {1}x{1}", path, only);
  }
  if (stop_before <= loaded.move_count()) loaded = loaded.prefix(static_cast<int>(stop_before) - 1);
  const auto stones = static_cast<int>(loaded.setup().size());
  Game game(rules_for(loaded.size(), loaded.rules().komi, stones), loaded.setup());
  for (const Move move : loaded.moves()) game.play(move);
  game.set_to_move(loaded.to_move());
  game_ = std::move(game);
  return {};
}

std::string GtpEngine::printsgf(const Arguments& arguments) {
  std::string text = write_sgf(game_, {.result = game_.result()});
  const std::string path = join(arguments, " ");
  if (path.empty() || path == "-") return text;
  write_file_durably(path, text);
  return {};
}

}  // namespace rengo
