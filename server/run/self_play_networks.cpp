#include "server/run/self_play_networks.h"

#include <algorithm>
#include <map>

namespace rengo::server {
namespace {

std::map<Sha256, int> moves_by_network(const CheckedRecord& record) {
  std::map<Sha256, int> moves;
  for (const auto& stint : record.stints) moves[stint.network] += stint.moves;
  return moves;
}

int generation_of(const Context& context, const Sha256& network) {
  return context.store.generation_as_best(network).value_or(context.run.best);
}

}  // namespace

bool has_allowed_networks(Store& store, const CheckedRecord& record) {
  if (record.job.kind == GameKind::match) return true;  // check_record has seen to these
  return std::ranges::all_of(moves_by_network(record), [&](const auto& entry) {
    return entry.first == record.job.networks[0] || store.generation_as_best(entry.first);
  });
}

int last_generation(const Context& context, const CheckedRecord& record) {
  return generation_of(
      context, record.stints.empty() ? record.job.networks[0] : record.stints.back().network);
}

int median_generation(const Context& context, const CheckedRecord& record) {
  std::map<int, int, std::greater<>> newest_first;
  for (const auto& [network, moves] : moves_by_network(record)) {
    newest_first[generation_of(context, network)] += moves;
  }
  int counted = 0;
  for (const auto& [generation, moves] : newest_first) {
    counted += moves;
    if (2 * counted >= record.moves) return generation;
  }
  return last_generation(context, record);
}

std::vector<int> current_generations(Store& store, const RunSettings& settings) {
  return store.newest_bests(settings.lease.max_network_age + 1);
}

}  // namespace rengo::server
