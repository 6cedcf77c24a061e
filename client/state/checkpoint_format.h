#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "client/logic/events.h"

// The bytes of the checkpoint file; docs/formats.md has the layout.
namespace rengo::client {

// A whole file if it names workers, and else what to append.
std::string serialize_checkpoint(const action::SaveCheckpoint& save);

struct ParsedCheckpoint {
  Checkpoint checkpoint;  // as of the last entry before any damage
  // What is wrong with "it". An end that is cut short, as by a kill, is no damage.
  std::optional<std::string> damage;
  bool is_cut_short = false;
};

ParsedCheckpoint parse_checkpoint(std::string_view bytes);

}  // namespace rengo::client
