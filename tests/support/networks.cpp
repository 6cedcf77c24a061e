#include "tests/support/networks.h"

#include <cmath>
#include <limits>

#include "common/random.h"

namespace rengo::testing {

Network lively_network(Graph graph, std::uint64_t seed) {
  Random random(seed);
  Network network{std::move(graph), {}};
  for (const WeightSpec& spec : weight_specs(network.graph)) {
    const double fan_in = static_cast<double>(spec.count()) / spec.shape[0];
    const bool is_matrix = spec.name.ends_with(".weight");
    const bool is_factor = spec.name.ends_with(".scale") || spec.name.ends_with(".variance");
    std::vector<float>& values = network.weights[spec.name];
    values.resize(spec.count());
    for (float& value : values) {
      value = is_factor ? 0.5 + random.uniform()
                        : random.normal() * (is_matrix ? 0.8 / std::sqrt(fan_in) : 0.2);
    }
  }
  return network;
}

Graph pre_activation_graph(int channels) {
  Graph g;
  const auto activate = [&](const std::string& name, int x) {
    return g.apply(Op::relu, {g.norm(name, x)});
  };
  const int stem = g.conv("stem", g.planes(), channels, 5);
  const int context = g.dense("context", g.globals(), channels);
  int h = g.apply(Op::broadcast_add, {stem, context});

  const int inner = activate("a.norm2", g.conv("a.conv1", activate("a.norm1", h), channels, 3));
  h = g.apply(Op::add, {h, g.conv("a.conv2", inner, channels, 3)});

  const int shared = activate("b.norm1", h);
  const int regular = g.conv("b.regular", shared, channels + 2, 3);
  const int pooled = g.apply(Op::pool, {activate("b.norm_g", g.conv("b.global", shared, 3, 1))});
  const int biased = g.apply(Op::broadcast_add, {regular, g.dense("b.bias", pooled, channels + 2)});
  h = g.apply(Op::add, {g.conv("b.conv2", activate("b.norm2", biased), channels, 3), h});

  // `context` has a second reader here, so neither sum can fold it away.
  const int tip = activate("tip", g.apply(Op::broadcast_add, {g.apply(Op::add, {h, h}), context}));
  const int summary = g.apply(Op::value_pool, {tip});
  const int hidden = g.apply(Op::add, {g.dense("hidden", summary, channels), context});
  const int twice = g.apply(Op::add, {g.apply(Op::relu, {hidden}), hidden});
  g.heads["policy"] = {g.conv("points", tip, 1, 1, true), g.dense("pass", twice, 1)};
  g.heads["outcome"] = {g.dense("outcome", twice, 1)};
  g.heads["extra"] = {g.conv("extra", tip, 2, 3), summary};
  return g;
}

Graph flattening_graph(int channels, int board_size) {
  Graph g{.features = FeatureSet::leela_zero, .board_size = board_size};
  const auto unit = [&](const std::string& name, int x, int width, int kernel) {
    return g.apply(Op::relu, {g.norm(name + ".norm", g.conv(name, x, width, kernel, true))});
  };
  const int trunk = unit("second", unit("first", g.planes(), channels, 3), channels, 3);
  const int policy = g.apply(Op::flatten, {unit("policy", trunk, 2, 1)});
  const int value = g.apply(Op::flatten, {unit("value", trunk, 1, 1)});
  g.heads["policy"] = {g.dense("logits", policy, board_size * board_size + 1)};
  g.heads["outcome"] = {g.dense("outcome", g.apply(Op::relu, {g.dense("hidden", value, 37)}), 1)};
  return g;
}

std::vector<Input> random_inputs(FeatureSet features, int board_size, int count,
                                 std::uint64_t seed) {
  Random random(seed);
  std::vector<Input> inputs(count);
  for (Input& input : inputs) {
    for (int plane = 0; plane < info(features).planes; ++plane) {
      for (int point = 0; point < board_size * board_size; ++point) {
        if (random.below(3) == 0) input.set(plane, point);
      }
    }
    for (int i = 0; i < info(features).globals; ++i) input.globals[i] = 2 * random.uniform() - 1;
  }
  return inputs;
}

std::vector<std::string> all_heads(const Graph& graph) {
  std::vector<std::string> heads;
  heads.reserve(graph.heads.size());
  for (const auto& [name, layers] : graph.heads) heads.push_back(name);
  return heads;
}

std::vector<float> run_backend(Backend& backend, const Graph& graph, int board_size,
                               std::span<const Input> inputs) {
  std::size_t floats = 0;
  for (const std::string& head : all_heads(graph)) floats += graph.head_floats(head, board_size);
  std::vector<float> outputs(floats * inputs.size(), std::numeric_limits<float>::quiet_NaN());
  backend.evaluate(board_size, inputs, outputs);
  return outputs;
}

float largest_difference(const std::vector<float>& a, const std::vector<float>& b) {
  constexpr float kInfinite = std::numeric_limits<float>::infinity();
  if (a.size() != b.size()) return kInfinite;
  float largest = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    const float difference = std::abs(a[i] - b[i]);
    largest = std::isnan(difference) ? kInfinite : std::max(largest, difference);
  }
  return largest;
}

}  // namespace rengo::testing
