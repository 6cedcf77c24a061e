#include "common/version.h"

namespace rengo {

std::string_view version() {
  return RENGO_VERSION;
}

}  // namespace rengo
