#pragma once

#include <optional>
#include <string>

#include "protocol/messages.h"
#include "server/run/checked_record.h"
#include "server/store/store.h"

// Compares a game's progress with the server's record, and replays what is new. That is slow, so it
// is done ahead of the transaction that stores the moves.
namespace rengo::server {

// The server's record of a game that is under way. It only grows, so its size tells its states
// apart.
struct StoredGame {
  std::string bytes;  // none if the run has no such game
  int moves = 0;
};

StoredGame stored_game(Store& store, const JobId& id);

struct InspectedProgress {
  // How the worker's record stands to the server's.
  enum class Relation { same, shorter, longer, different };

  Relation relation = Relation::different;
  std::int64_t stored_size = 0;  // bytes; what is here holds for no other
  std::string fault;             // if it is different because it is invalid

  // If it is longer:
  CheckedRecord record;
  std::string bytes;  // the new ones, or all of a finished game
  Sha256 hash;        // of a finished game
};

InspectedProgress inspect_progress(const JobId& id, const protocol::Progress& progress,
                                   const StoredGame& stored);

}  // namespace rengo::server
