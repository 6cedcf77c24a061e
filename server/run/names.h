#pragma once

#include <string>

#include "common/ids.h"

namespace rengo::server {

// Such as "000012-heron". The bird comes from the hash, which tells most runs' twelfths apart.
std::string network_name(int generation, const Sha256& hash);

}  // namespace rengo::server
