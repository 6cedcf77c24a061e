#pragma once

#include <string_view>

#include "engine/network/graph.h"

namespace rengo {

constexpr int kMaxLeelaZeroBlocks = 256;

// Whether the bytes start as Leela Zero's weights do: text whose first line is one whole number.
bool looks_like_leela_zero(std::string_view bytes);

// Reads uncompressed Leela Zero weights, of version 1 or 2. Throws an Error that names the line at
// fault.
Network parse_leela_zero(std::string_view text);

}  // namespace rengo
