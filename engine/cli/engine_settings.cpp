#include "engine/cli/engine_settings.h"

#include <limits>

#include "engine/search/settings.h"

namespace rengo {

void EngineSettings::declare(Command& command, Flags flags) {
  const auto search_flag = [&](const char* names) {
    return flags == Flags::device_and_search ? names : "";
  };
  device.declare(declared, "engine");
  declared.add("engine.opencl_device", device.opencl_device, -1, 255,
               "The number of the OpenCL device; -1 for the first GPU");
  declared
      .add_choice("engine.precision", precision, {"auto", "fp32"},
                  "The arithmetic; every back end has only fp32, so auto is fp32")
      .with_flag("--precision");
  declared
      .add("engine.visits", visits, 1, kMaxVisits,
           "Visits a move, the root's own included; 1 plays the raw policy")
      .with_flag(search_flag("-v,--visits"));
  declared.add("engine.leaves", leaves, 0, 1024,
               "Positions that a search evaluates at once; 0 follows the visits and the device");
  declared.add("engine.cache_mib", cache_mib, 0, 1 << 16,
               "MiB of remembered evaluations for each board size; 0 for none");
  declared
      .add("engine.seed", seed, 0, std::numeric_limits<std::int64_t>::max(),
           "Chooses the symmetry under which each position is evaluated")
      .with_flag(search_flag("--seed"));
  declared
      .add_choice("engine.rules", rules, {"auto", "training", "tromp-taylor"},
                  "How the engine plays and counts; auto is training for Rengo's own networks")
      .with_flag(search_flag("--rules"));
  command.required("-w,--weights", weights, "A Rengo network or Leela Zero weights");
  command.settings(declared);
}

}  // namespace rengo
