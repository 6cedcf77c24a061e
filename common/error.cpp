#include "common/error.h"

#include <cstdio>
#include <cstdlib>

namespace rengo {

void broken_invariant(const char* condition, const char* file, int line) {
  std::fprintf(stderr, "%s:%d: internal error, please report it: %s\n", file, line, condition);
  std::abort();
}

}  // namespace rengo
