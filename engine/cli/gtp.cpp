#include <iostream>

#include "engine/cli/commands.h"
#include "engine/cli/engine_settings.h"
#include "engine/gtp/engine.h"
#include "engine/network/network_file.h"

namespace rengo {
namespace {

PlayStyle play_style(const EngineSettings& settings, const Graph& graph) {
  const bool as_in_training = settings.rules == "auto" ? graph.features == FeatureSet::rengo_1
                                                       : settings.rules == "training";
  return as_in_training ? PlayStyle::training : PlayStyle::tromp_taylor;
}

int run_gtp(const EngineSettings& settings) {
  const Network network = load_network(settings.weights);
  const auto device = choose_device(settings.device, settings.device.thread_count());
  const Evaluator evaluator(*device, network, {.cache_bytes = settings.cache_mib * kMiB});
  SearchPlayer player(
      evaluator, search_for_visits(settings.visits, settings.leaves, device->info().batch_size),
      settings.seed);
  GtpEngine engine(player, play_style(settings, network.graph));
  serve_gtp(std::cin, std::cout, [&](const GtpRequest& request) { return engine.answer(request); });
  return kExitDone;
}

}  // namespace

void add_gtp_command(Command& program) {
  const auto settings = std::make_shared<EngineSettings>();
  Command& command = program.subcommand("gtp", "Play Go over the Go Text Protocol");
  settings->declare(command, EngineSettings::Flags::device_and_search);
  command.action([settings] { return run_gtp(*settings); });
}

}  // namespace rengo
