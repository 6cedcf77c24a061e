#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/settings.h"

namespace rengo::server {

std::vector<std::string> preset_names();

// `settings` has a RunSettings declared in it. Throws a UsageError for an unknown name.
void load_preset(Settings& settings, std::string_view name);

}  // namespace rengo::server
