#pragma once

#include <string_view>

namespace rengo {

std::string_view version();

}  // namespace rengo
