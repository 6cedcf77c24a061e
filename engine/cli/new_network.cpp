#include "engine/network/architecture.h"

#include "common/ids.h"
#include "common/json.h"
#include "engine/cli/commands.h"
#include "engine/go/types.h"
#include "engine/network/network_file.h"

namespace rengo {
namespace {

struct NewNetworkOptions {
  int size = kMaxBoardSize;
  int blocks = 4;
  int channels = 32;
  std::int64_t seed = 1;
  std::string output;
  bool json = false;
};

int write_new_network(const NewNetworkOptions& options) {
  Graph graph = rengo_graph(options.blocks, options.channels);
  std::int64_t weights = 0;
  for (const WeightSpec& spec : weight_specs(graph)) weights += spec.count();
  // The margin is for the file's header.
  if (weights * sizeof(float) > kMaxNetworkBytes - kMiB) {
    throw UsageError("that network would be over {} MiB; use fewer --blocks or --channels",
                     kMaxNetworkBytes / kMiB);
  }
  const std::string bytes = serialize_network(random_network(std::move(graph), options.seed));
  write_file_durably(options.output, bytes);
  const std::string hash = sha256(bytes).hex();
  if (options.json) {
    fmt::print("{}\n",
               dump_json({{"file", options.output}, {"weights", weights}, {"sha256", hash}}));
  } else {
    fmt::print("Wrote {}: {} blocks of {} channels, {} weights, SHA-256 {}\n", options.output,
               options.blocks, options.channels, weights, hash);
  }
  return kExitDone;
}

}  // namespace

void add_new_network_command(Command& program) {
  const auto options = std::make_shared<NewNetworkOptions>();
  program.subcommand("new-network", "Write a randomly initialised network")
      .option("--size", options->size, kMinBoardSize, kMaxBoardSize,
              "The board size in mind; it is only checked, since the network plays any size")
      .option("--blocks", options->blocks, 1, kMaxBlocks, "Residual blocks")
      .option("--channels", options->channels, 1, kMaxChannels, "Channels in each block")
      .option("--seed", options->seed, "The same seed gives the same file")
      .required("-o,--output", options->output, "The file to write")
      .flag("--json", options->json, "Print one JSON object")
      .action([options] { return write_new_network(*options); });
}

}  // namespace rengo
