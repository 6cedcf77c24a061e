#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "server/store/directory.h"
#include "server/store/store.h"

namespace rengo::server {

struct Findings {
  std::int64_t games = 0;  // checked, match games too
  int networks = 0;
  std::vector<std::string> damage;

  void fields(auto&& field) {
    field("games", games);
    field("networks", networks);
    field("damage", damage);
  }
};

// Checks the database, replays every game, recounts the credit, and hashes and loads every network.
// Changes nothing, and works beside a running server.
Findings verify_run(const RunDirectory& directory, Store& store);

}  // namespace rengo::server
