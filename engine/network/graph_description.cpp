#include "engine/network/graph_description.h"

#include <algorithm>

#include "common/error.h"
#include "common/text.h"
#include "engine/go/rules.h"

namespace rengo {
namespace {

constexpr std::size_t kMaxHeadParts = 16;

std::vector<std::string> names_of(const Graph& graph, const std::vector<int>& layers) {
  std::vector<std::string> names;
  names.reserve(layers.size());
  for (const int layer : layers) names.push_back(graph.layers[layer].name);
  return names;
}

std::vector<int> indices_of(const Graph& graph, const std::vector<std::string>& names) {
  if (names.size() > kMaxHeadParts) throw Error("it joins more than {} layers", kMaxHeadParts);
  std::vector<int> indices;
  for (const std::string& name : names) {
    const auto found = std::find_if(graph.layers.begin(), graph.layers.end(),
                                    [&](const Layer& layer) { return layer.name == name; });
    if (found == graph.layers.end()) throw Error("layer {} is used but not defined", excerpt(name));
    indices.push_back(static_cast<int>(found - graph.layers.begin()));
  }
  return indices;
}

}  // namespace

GraphDescription GraphDescription::of(const Graph& graph) {
  GraphDescription result{std::string(info(graph.features).name), graph.board_size,
                          graph.outcome_for_black};
  for (const Layer& layer : graph.layers) {
    LayerDescription& added = result.layers.emplace_back(LayerDescription{
        layer.name, layer.op, names_of(graph, layer.inputs), layer.shape.channels});
    if (layer.op == Op::conv) added.kernel = layer.kernel;
    if (layer.op == Op::conv || layer.op == Op::dense) added.bias = layer.has_bias;
    if (layer.op == Op::norm) added.epsilon = layer.epsilon;
  }
  for (const auto& [name, parts] : graph.heads) result.heads[name] = names_of(graph, parts);
  return result;
}

Graph GraphDescription::to_graph() const {
  const auto* set =
      std::find_if(kFeatureSets.begin(), kFeatureSets.end(),
                   [&](const FeatureSetInfo& known) { return known.name == features; });
  if (set == kFeatureSets.end()) {
    throw Error("its feature set {} is not known to this version, so update Rengo",
                excerpt(features));
  }
  if (board_size != 0) Rules{.size = board_size}.validate();
  Graph graph{set->id, board_size, outcome_for_black};
  for (const LayerDescription& layer : layers) {
    const bool is_linear = layer.op == Op::conv || layer.op == Op::dense;
    graph.append({layer.name,
                  layer.op,
                  indices_of(graph, layer.inputs),
                  {true, layer.channels},
                  layer.kernel.value_or(0),
                  is_linear && layer.bias.value_or(false),
                  layer.epsilon.value_or(0)});
  }
  for (const auto& [name, parts] : heads) graph.heads[name] = indices_of(graph, parts);
  return graph;
}

}  // namespace rengo
