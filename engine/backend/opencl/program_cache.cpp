#include "engine/backend/opencl/program_cache.h"

#include "common/files.h"
#include "common/log.h"

namespace rengo::opencl {
namespace {

// A file is this line, the key, the SHA-256 of the binary, and the binary.
constexpr std::string_view kFormat = "rengo-opencl-program 1\n";
constexpr std::size_t kHeaderBytes = kFormat.size() + 2 * sizeof(Sha256);
constexpr std::size_t kMaxFileBytes = 64 * kMiB;

std::string header_for(const Sha256& key, std::string_view binary) {
  return fmt::format("{}{}{}", kFormat, key.bytes(), sha256(binary).bytes());
}

}  // namespace

Sha256 ProgramKey::digest() const {
  std::string parts;
  for (const std::string* part : {&source, &options, &device, &driver}) {
    parts += sha256(*part).bytes();
  }
  return sha256(parts);
}

std::optional<std::string> ProgramCache::find(const Sha256& key) const {
  std::error_code ignored;
  if (folder_.empty() || !std::filesystem::is_regular_file(path_of(key), ignored)) return {};
  try {
    const std::string bytes = read_file(path_of(key), kMaxFileBytes);
    if (bytes.size() > kHeaderBytes) {
      std::string binary = bytes.substr(kHeaderBytes);
      if (bytes.starts_with(header_for(key, binary))) return binary;
    }
    log::info("{} is damaged or out of date; compiling again", path_of(key).string());
  } catch (const Error& error) {
    log::info("{}; compiling again", error.what());
  }
  return {};
}

void ProgramCache::store(const Sha256& key, std::string_view binary) {
  if (!is_writable() || binary.empty()) return;
  try {
    write_file_durably(path_of(key), header_for(key, binary).append(binary));
  } catch (const std::runtime_error& error) {
    write_failed_ = true;
    log::warning("OpenCL programs will be compiled at every start: {}", error.what());
  }
}

std::filesystem::path ProgramCache::path_of(const Sha256& key) const {
  return folder_ / (key.hex() + ".clbin");
}

}  // namespace rengo::opencl
