#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>

#include "common/bytes.h"
#include "common/error.h"
#include "common/text.h"

namespace rengo {

// Fills `out` from the operating system's generator.
void secure_random(std::span<std::uint8_t> out);

// N opaque bytes, written in hexadecimal. Each Tag makes a distinct type.
template <typename Tag, std::size_t N>
struct Id {
  std::array<std::uint8_t, N> data{};

  static Id random() {
    Id id;
    secure_random(id.data);
    return id;
  }
  static Id from_bytes(std::string_view bytes) {
    if (bytes.size() != N) throw Error("an id has {} bytes instead of {}", bytes.size(), N);
    return ByteReader(bytes).read<Id>();
  }
  static Id parse(std::string_view text) {
    if (text.size() != 2 * N) throw Error("{} is not {} hexadecimal digits", excerpt(text), 2 * N);
    return from_bytes(from_hex(text));
  }

  std::string_view bytes() const { return {reinterpret_cast<const char*>(data.data()), N}; }
  std::string hex() const { return to_hex(bytes()); }
  // Enough to tell ids apart in a log.
  std::string brief() const { return to_hex(bytes().substr(0, 4)); }

  bool operator==(const Id&) const = default;
  bool operator<(const Id& other) const { return data < other.data; }
};

using Sha256 = Id<struct Sha256Tag, 32>;
using JobId = Id<struct JobTag, 16>;        // a game has the id of its job
using WorkerId = Id<struct WorkerTag, 16>;  // one life of one client or trainer process
using RunId = Id<struct RunTag, 16>;

Sha256 sha256(std::string_view bytes);

}  // namespace rengo
