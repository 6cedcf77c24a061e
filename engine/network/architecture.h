#pragma once

#include <cstdint>

#include "engine/network/graph.h"

namespace rengo {

// Heads of Rengo's own network that only training uses.
constexpr std::string_view kReplyHead = "reply";                 // the opponent's next policy
constexpr std::string_view kShortOutcomeHead = "short_outcome";  // the outlook a few moves ahead

constexpr int kMaxBlocks = 80;

// Rengo's own network: a residual tower with global pooling, for any board size.
Graph rengo_graph(int blocks, int channels);

// Weights to start training from: the policy is close to uniform and the outcome close to even.
Network random_network(Graph graph, std::uint64_t seed);

}  // namespace rengo
