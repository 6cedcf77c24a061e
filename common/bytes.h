#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>

// Binary data travels as std::string and std::string_view, and is little-endian.
namespace rengo {

static_assert(std::endian::native == std::endian::little);

template <typename T>
void append_bytes(std::string& out, const T& value) {
  static_assert(std::is_trivially_copyable_v<T>);
  out.append(reinterpret_cast<const char*>(&value), sizeof value);
}

// Reads values in order, and throws an Error past the end.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  bool empty() const { return rest_.empty(); }
  std::size_t remaining() const { return rest_.size(); }
  std::string_view take(std::size_t count);

  template <typename T>
  T read() {
    static_assert(std::is_trivially_copyable_v<T>);
    T value;
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
    return value;
  }

 private:
  std::string_view rest_;
};

// Bytes that JSON carries as base64.
struct Binary {
  std::string bytes;

  bool operator==(const Binary&) const = default;
};

std::string to_hex(std::string_view bytes);
std::string to_base64(std::string_view bytes);
// Both throw an Error for malformed text.
std::string from_hex(std::string_view text);
std::string from_base64(std::string_view text);

}  // namespace rengo
