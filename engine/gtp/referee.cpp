#include "engine/gtp/referee.h"

#include <set>
#include <utility>

#include "common/error.h"
#include "common/text.h"

namespace rengo {
namespace {

constexpr int kDefaultCapInAreas = 4;
constexpr std::size_t kMaxNameBytes = 60;

// A failure that costs the game in hand, but not the match.
class Fault : public Error {
 public:
  using Error::Error;
};

// One contestant for the length of a match.
class Seat {
 public:
  explicit Seat(Contestant contestant) : contestant_(std::move(contestant)) { start(); }

  const std::string& name() const { return name_; }

  void prepare(const Rules& rules) {
    if (needs_start_) start();
    for (const std::string& command :
         {fmt::format("boardsize {}", rules.size), std::string("clear_board"),
          fmt::format("komi {:g}", rules.komi.value())}) {
      if (const GtpReply reply = send(command); !reply.ok) {
        throw Error("{} refused '{}' with {}; choose a size and a komi that both programs play",
                    contestant_.label, command, excerpt(reply.text));
      }
    }
  }

  std::string ask(const std::string& command) {
    const GtpReply reply = send(command);
    if (!reply.ok) fail(fmt::format("it refused '{}' with {}", command, excerpt(reply.text)));
    return reply.text;
  }

  void tell(Move move) {
    ask(fmt::format("play {} {}", rengo::name(move.color)[0], move.vertex.to_string()));
  }

 private:
  void start() {
    try {
      contestant_.peer->start();
      std::vector<std::string> parts;
      for (const char* command : {"name", "version"}) {
        const GtpReply reply = contestant_.peer->send(command);
        if (reply.ok && !reply.text.empty()) parts.push_back(reply.text);
      }
      name_ = parts.empty() ? "unnamed" : printable(join(parts, " ").substr(0, kMaxNameBytes));
    } catch (const Error& error) {
      throw Error("{} did not start as a GTP program: {}", contestant_.label, error.what());
    }
    needs_start_ = false;
  }

  GtpReply send(const std::string& command) {
    try {
      return contestant_.peer->send(command);
    } catch (const Error& error) {
      fail(error.what());
    }
  }

  [[noreturn]] void fail(std::string_view reason) {
    needs_start_ = true;
    if (++faults_ <= kMaxRestarts) throw Fault("{} failed: {}", contestant_.label, reason);
    throw Error("{} failed {} times, so the match stops; the last time, {}", contestant_.label,
                faults_, reason);
  }

  Contestant contestant_;
  std::string name_;
  bool needs_start_ = true;
  int faults_ = 0;
};

using Table = std::array<Seat*, 2>;  // by colour

// Sets the result if the move ends the game.
void play_turn(const Table& table, Game& game, SgfInfo& info) {
  const Color color = game.to_move();
  const std::string answer = table[index(color)]->ask(fmt::format("genmove {}", name(color)[0]));
  if (lower_case(answer) == "resign") {
    info.result = GameResult::conceded(Ending::resignation, color);
    return;
  }
  const auto vertex = Vertex::parse(answer, game.size());
  const Legality legality = vertex ? game.legality({color, *vertex}) : Legality::off_board;
  if (!vertex || legality != Legality::legal) {
    info.result = GameResult::conceded(Ending::forfeit, color);
    info.comment = fmt::format("move {} ({} {}) is illegal: {}", game.move_count() + 1, name(color),
                               excerpt(answer), describe(legality));
    return;
  }
  game.play(*vertex);
  table[index(opponent(color))]->tell({color, *vertex});
  info.result = game.result();
  if (info.result && info.result->ending == Ending::move_cap) info.comment = "counted at the cap";
}

MatchGame play_game(int number, const Table& table, const Rules& rules,
                    const std::vector<Vertex>& opening) {
  MatchGame played{number, Game(rules), {.black = table[0]->name(), .white = table[1]->name()}};
  played.info.name = fmt::format("Game {}, the first program as {}", number,
                                 name(number % 2 == 1 ? Color::black : Color::white));
  try {
    for (Seat* seat : table) seat->prepare(rules);
    for (const Vertex vertex : opening) {
      played.game.play(vertex);
      for (Seat* seat : table) seat->tell(played.game.moves().back());
    }
    while (!played.info.result) play_turn(table, played.game, played.info);
  } catch (const Fault& fault) {
    played.info.comment = fault.what();
  }
  return played;
}

}  // namespace

MatchReport referee_match(const std::array<Contestant, 2>& contestants, const MatchPlan& plan,
                          const std::function<void(const MatchGame&)>& on_game) {
  const int cap = plan.max_moves > 0 ? plan.max_moves : kDefaultCapInAreas * plan.size * plan.size;
  const Rules rules{
      .size = plan.size, .komi = plan.komi, .max_moves = cap, .pass_alive_dead = true};
  rules.validate();
  const auto openings = make_openings(plan.size, (plan.games + 1) / 2, plan.seed);
  Seat first(contestants[0]);
  Seat second(contestants[1]);
  MatchReport report{.names = {first.name(), second.name()}};
  std::set<std::uint64_t> signatures;
  std::string last_fault;
  for (int i = 0; i < plan.games; ++i) {
    const Color color = i % 2 == 0 ? Color::black : Color::white;  // the first program's
    const Table table = color == Color::black ? Table{&first, &second} : Table{&second, &first};
    const MatchGame played = play_game(i + 1, table, rules, openings[i / 2]);
    if (const auto& result = played.info.result) {
      report.score.add(result->points_for(color));
      report.by_color[index(color)].add(result->points_for(color));
      ++report.endings[result->ending];
      signatures.insert(game_signature(played.game));
    } else {
      ++report.void_games;
      last_fault = played.info.comment;
    }
    on_game(played);
  }
  if (report.score.games() == 0) throw Error("every game is void; in the last, {}", last_fault);
  report.distinct_games = static_cast<int>(signatures.size());
  return report;
}

}  // namespace rengo
