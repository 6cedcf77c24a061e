#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "engine/play/record.h"
#include "protocol/messages.h"

namespace rengo::client {

// The user's own copies of finished games, for --keep-sgf. For one thread at a time.
class SgfFolder {
 public:
  // Creates it. Throws an Error if it cannot.
  explicit SgfFolder(std::filesystem::path folder);

  void learn_name(const protocol::NetworkInfo& network);
  // A failure is only a warning, once in a row.
  void keep(const GameRecord& game);

 private:
  std::filesystem::path folder_;
  std::map<Sha256, std::string> names_;
  bool is_failing_ = false;
};

}  // namespace rengo::client
