#include "client/sgf_folder.h"

#include <fstream>

#include "common/log.h"
#include "engine/play/record_sgf.h"

namespace rengo::client {

SgfFolder::SgfFolder(std::filesystem::path folder) : folder_(std::move(folder)) {
  std::error_code error;
  std::filesystem::create_directories(folder_, error);
  if (error) {
    throw Error("cannot create {}: {}; choose another folder for --keep-sgf", folder_.string(),
                error.message());
  }
}

void SgfFolder::learn_name(const protocol::NetworkInfo& network) {
  names_[network.sha256] = network.name;
}

void SgfFolder::keep(const GameRecord& game) {
  const std::string text = record_to_sgf(game, [&](const Sha256& network) {
    return names_.contains(network) ? names_.at(network) : network.brief();
  });
  // Not flushed to the disk, which a fast device would outrun: the outbox has the game.
  const std::filesystem::path file = folder_ / (game.job.id.hex() + ".sgf");
  const bool is_written =
      static_cast<bool>(std::ofstream(file, std::ios::binary) << text << std::flush);
  if (!is_written && !is_failing_) {
    log::warning("cannot write {}: {}; check the folder and the free space", file.string(),
                 system_error_text());
  }
  if (std::error_code ignored; !is_written) std::filesystem::remove(file, ignored);
  is_failing_ = !is_written;
}

}  // namespace rengo::client
