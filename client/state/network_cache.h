#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "common/ids.h"

namespace rengo::client {

// Downloaded networks, named by hash and shared by all runs. For one thread at a time, in a state
// folder that the caller has locked.
class NetworkCache {
 public:
  // Kept besides those in use, since matches and resumed games go back to recent networks.
  static constexpr int kSpareNetworks = 4;

  explicit NetworkCache(const std::filesystem::path& state_folder);

  // The verified bytes. A damaged copy is removed, with a warning.
  std::optional<std::string> find(const Sha256& hash) const;
  // Throws an Error if the disk refuses.
  void store(std::string_view bytes) const;
  // Removes the networks that were used longest ago, and no file of anybody else's.
  void trim(const std::set<Sha256>& in_use) const;

  std::filesystem::path path_of(const Sha256& hash) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace rengo::client
