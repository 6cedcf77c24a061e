#include "client/state/network_cache.h"

#include <algorithm>
#include <vector>

#include "common/files.h"
#include "common/log.h"
#include "engine/network/network_file.h"

namespace rengo::client {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kSuffix = ".network";

// Empty unless the cache could have given the file its name.
std::optional<Sha256> hash_in_name(const fs::path& file) {
  const std::string stem = file.stem().string();
  if (file.extension() != kSuffix || stem.size() != 2 * sizeof(Sha256) ||
      stem.find_first_not_of("0123456789abcdef") != std::string::npos) {
    return std::nullopt;
  }
  return Sha256::parse(stem);
}

}  // namespace

NetworkCache::NetworkCache(const fs::path& state_folder) : folder_(state_folder / "networks") {
  remove_partial_files(folder_);
}

fs::path NetworkCache::path_of(const Sha256& hash) const {
  return folder_ / (hash.hex() + std::string(kSuffix));
}

std::optional<std::string> NetworkCache::find(const Sha256& hash) const {
  const fs::path file = path_of(hash);
  std::error_code ignored;
  if (!fs::is_regular_file(file, ignored)) return std::nullopt;
  try {
    std::string bytes = read_file(file, kMaxNetworkBytes);
    if (sha256(bytes) != hash) throw Error("{} is damaged (its hash is wrong)", file.string());
    fs::last_write_time(file, fs::file_time_type::clock::now(), ignored);
    return bytes;
  } catch (const Error& error) {
    log::warning("{}; fetching it again", error.what());
    fs::remove(file, ignored);
    return std::nullopt;
  }
}

void NetworkCache::store(std::string_view bytes) const {
  write_file_durably(path_of(sha256(bytes)), bytes);
}

void NetworkCache::trim(const std::set<Sha256>& in_use) const {
  std::vector<std::pair<fs::file_time_type, fs::path>> spare;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder_, ignored)) {
    const std::optional<Sha256> hash = hash_in_name(entry.path());
    if (hash && !in_use.contains(*hash) && entry.is_regular_file(ignored))
      spare.emplace_back(entry.last_write_time(ignored), entry.path());
  }
  std::sort(spare.rbegin(), spare.rend());
  for (std::size_t i = kSpareNetworks; i < spare.size(); ++i) fs::remove(spare[i].second, ignored);
}

}  // namespace rengo::client
