#pragma once

#include <atomic>
#include <cstdint>

#include "engine/backend/backend.h"

namespace rengo {

// Remembers recent results of `inner`, in up to `max_bytes` for each board size in use. The key is
// a 128-bit hash of every input, so the cache changes no result.
std::unique_ptr<Backend> make_cached_backend(std::unique_ptr<Backend> inner, std::size_t max_bytes);

// Adds the number of positions that pass through to `count`, which must outlive the result.
std::unique_ptr<Backend> make_counting_backend(std::unique_ptr<Backend> inner,
                                               std::atomic<std::int64_t>& count);

}  // namespace rengo
