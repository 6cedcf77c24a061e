#pragma once

#include <optional>
#include <string>

#include "engine/play/record.h"
#include "protocol/messages.h"
#include "server/run/context.h"

namespace rengo::server {

// Parses and replays a record, and checks that its job's networks played it. Throws an Error that
// says what is wrong with "it".
GameRecord checked_record(std::string_view bytes);

// An upload after the checks that need no database, which are the slow ones.
struct InspectedGame {
  explicit InspectedGame(const protocol::FinishedGame& upload);

  const protocol::FinishedGame* sent;
  std::optional<GameRecord> record;  // valid and finished
  std::string fault;                 // if there is no record
};

// The first valid record for a job counts, whoever has the lease.
protocol::Receipt receive_game(const Context& context, const WorkerId& uploader,
                               const InspectedGame& game);

// Puts a valid finished record in the place of its open job.
void store_game(const Context& context, const JobRow& job, const WorkerId& uploader,
                const GameRecord& record, const std::string& bytes);

}  // namespace rengo::server
