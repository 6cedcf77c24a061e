#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace rengo {

bool is_gzip(std::string_view bytes);
std::string gzip(std::string_view bytes);
// Throws an Error for damaged data, and as soon as the output passes `max_bytes`.
std::string gunzip(std::string_view bytes, std::size_t max_bytes);

// The CRC-32 that gzip uses.
std::uint32_t checksum(std::string_view bytes);

}  // namespace rengo
