#include "server/cli/import.h"

#include "common/error.h"
#include "common/log.h"
#include "common/text.h"
#include "engine/network/network_file.h"

namespace rengo::server {
namespace {

constexpr std::string_view kOrigin = "network.import";
constexpr std::string_view kRateKey = "optimizer.learning_rate";
constexpr double kRateShare = 0.1;  // of the preset's, which is for random weights

bool is_chosen(const Setting& setting) {
  return setting.origin != "default" && !setting.origin.starts_with("preset ");
}

void follow(Settings& settings, std::string_view key, const std::string& value) {
  const Setting before = settings.find(key);
  const std::string wanted = before.value();
  settings.set(key, value, kOrigin);
  if (!is_chosen(before) || settings.find(key).value() == wanted) return;
  throw UsageError("{} is {} (from {}), but the imported network has {}; leave that setting out",
                   key, wanted, before.origin, value);
}

}  // namespace

Network import_network(const std::string& file, Settings& settings) {
  Network network = load_network(expand_home(file));
  const auto architecture = architecture_of(network.graph);
  if (!architecture) {
    throw UsageError(
        "cannot import {}: a run trains only the rengo, alphazero and leela-zero architectures, "
        "and this "
        "network, with {} inputs, has none of them; import another, or leave network.import out",
        file, info(network.graph.features).name);
  }
  if (architecture->blocks < 1 || architecture->blocks > kMaxBlocks) {
    throw UsageError("cannot import {}: it has {} blocks, and a run's network has 1 to {}", file,
                     architecture->blocks, kMaxBlocks);
  }
  follow(settings, "network.architecture", architecture->name);
  follow(settings, "network.blocks", std::to_string(architecture->blocks));
  follow(settings, "network.channels", std::to_string(architecture->channels));
  if (const Setting rate = settings.find(kRateKey); !is_chosen(rate)) {
    const double lower = kRateShare * parse_number(rate.value()).value();
    settings.set(kRateKey, fmt::format("{:g}", lower), kOrigin);
  }
  log::info("{} has the {} architecture, with {} blocks of {} channels", file, architecture->name,
            architecture->blocks, architecture->channels);
  return network;
}

}  // namespace rengo::server
