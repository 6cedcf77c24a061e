// The linker sends two of the product's calls here, so the product needs no hook.

#include "tests/simulation/system_calls.h"

#include <optional>

#include "common/random.h"

namespace rengo::simulation {
namespace {

std::optional<Random> ids;

}  // namespace

SeededIds::SeededIds(std::uint64_t seed) {
  ids.emplace(seed);
}

SeededIds::~SeededIds() {
  ids.reset();
}

extern "C" int __real_RAND_bytes(unsigned char* out, int count);

extern "C" int __wrap_RAND_bytes(unsigned char* out, int count) {
  if (!ids) return __real_RAND_bytes(out, count);
  for (int i = 0; i < count; ++i) out[i] = ids->below(256);
  return 1;
}

// Networks and shards are real files, which no fault touches. Waiting for them would be most of
// the simulation's time.
extern "C" int __wrap_fsync(int /*file*/) {
  return 0;
}

}  // namespace rengo::simulation
