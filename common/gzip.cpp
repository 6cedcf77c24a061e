#include "common/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

#include <limits>
#include <memory>

#include "common/error.h"

namespace rengo {
namespace {

constexpr int kGzipWindowBits = 15 + 16;

using StreamGuard = std::unique_ptr<z_stream, int (*)(z_stream*)>;

z_stream stream_over(std::string_view bytes) {
  RENGO_CHECK(bytes.size() <= std::numeric_limits<uInt>::max());
  z_stream stream{};
  stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream.avail_in = static_cast<uInt>(bytes.size());
  return stream;
}

void aim_at(z_stream& stream, std::string& buffer) {
  stream.next_out = reinterpret_cast<Bytef*>(buffer.data());
  stream.avail_out = static_cast<uInt>(buffer.size());
}

}  // namespace

bool is_gzip(std::string_view bytes) {
  return bytes.starts_with("\x1f\x8b");
}

std::string gzip(std::string_view bytes) {
  z_stream stream = stream_over(bytes);
  RENGO_CHECK(deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, kGzipWindowBits, 8,
                           Z_DEFAULT_STRATEGY) == Z_OK);
  const StreamGuard guard(&stream, deflateEnd);
  std::string packed(deflateBound(&stream, bytes.size()), '\0');
  aim_at(stream, packed);
  RENGO_CHECK(deflate(&stream, Z_FINISH) == Z_STREAM_END);
  packed.resize(stream.total_out);
  return packed;
}

std::string gunzip(std::string_view bytes, std::size_t max_bytes) {
  z_stream stream = stream_over(bytes);
  RENGO_CHECK(inflateInit2(&stream, kGzipWindowBits) == Z_OK);
  const StreamGuard guard(&stream, inflateEnd);
  std::string plain;
  std::string buffer(std::size_t{1} << 16, '\0');
  while (true) {
    aim_at(stream, buffer);
    const int status = inflate(&stream, Z_NO_FLUSH);
    if (status == Z_BUF_ERROR) throw Error("its gzip data is truncated");
    if (status != Z_OK && status != Z_STREAM_END) throw Error("its gzip data is damaged");
    plain.append(buffer, 0, buffer.size() - stream.avail_out);
    if (plain.size() > max_bytes)
      throw Error("it unpacks to over the limit of {} bytes", max_bytes);
    if (status != Z_STREAM_END) continue;
    // Parallel compressors write several members, one after another.
    if (!is_gzip(bytes.substr(bytes.size() - stream.avail_in))) return plain;
    inflateReset(&stream);
  }
}

std::uint32_t checksum(std::string_view bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

}  // namespace rengo
