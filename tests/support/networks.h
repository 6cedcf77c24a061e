#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "engine/backend/backend.h"

namespace rengo::testing {

// Random weights with no trivial norm or bias, and outputs of order 1, so that no mistake hides.
Network lively_network(Graph graph, std::uint64_t seed);

// Pre-activation blocks, a 5x5 stem, and sums that cannot be folded, for any board size.
Graph pre_activation_graph(int channels);
// Flatten and wide dense layers, no global inputs, and one board size.
Graph flattening_graph(int channels, int board_size);

std::vector<Input> random_inputs(FeatureSet features, int board_size, int count,
                                 std::uint64_t seed);

std::vector<std::string> all_heads(const Graph& graph);
// The results for `inputs` from a back end loaded with all_heads(graph).
std::vector<float> run_backend(Backend& backend, const Graph& graph, int board_size,
                               std::span<const Input> inputs);
// Infinite if the lengths differ or a value is not a number.
float largest_difference(const std::vector<float>& a, const std::vector<float>& b);

}  // namespace rengo::testing
