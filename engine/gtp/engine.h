#pragma once

#include <span>
#include <string>
#include <vector>

#include "engine/go/game.h"
#include "engine/gtp/player.h"
#include "engine/gtp/protocol.h"

namespace rengo {

// How the engine itself plays and counts. It accepts every legal move under either.
enum class PlayStyle {
  training,      // Rules::for_training, which Rengo's networks know, without the move cap
  tromp_taylor,  // it may pass at any time, and every stone on the board is alive
};

// The GTP commands, over one game. A refused command changes nothing.
class GtpEngine {
 public:
  // The player must outlive the engine.
  GtpEngine(Player& player, PlayStyle style);

  GtpReply answer(const GtpRequest& request);

 private:
  using Arguments = std::vector<std::string>;
  struct Handler;

  static std::span<const Handler> handlers();
  static const Handler* find_handler(std::string_view name);

  // Each returns the reply's text, or throws an Error with the refusal's.
  std::string protocol_version(const Arguments& arguments);
  std::string name(const Arguments& arguments);
  std::string version(const Arguments& arguments);
  std::string known_command(const Arguments& arguments);
  std::string list_commands(const Arguments& arguments);
  std::string quit(const Arguments& arguments);
  std::string boardsize(const Arguments& arguments);
  std::string clear_board(const Arguments& arguments);
  std::string komi(const Arguments& arguments);
  std::string play(const Arguments& arguments);
  std::string genmove(const Arguments& arguments);
  std::string undo(const Arguments& arguments);
  std::string showboard(const Arguments& arguments);
  std::string final_score(const Arguments& arguments);
  std::string loadsgf(const Arguments& arguments);
  std::string printsgf(const Arguments& arguments);

  Rules rules_for(int size, Points komi, int setup_stones = 0) const;
  void require_room_for_a_move() const;

  Player& player_;
  PlayStyle style_;
  Game game_;
};

}  // namespace rengo
