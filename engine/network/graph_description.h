#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/network/graph.h"

// A graph as JSON holds it (see common/json.h), in network files and train jobs.
namespace rengo {

constexpr auto enum_names(Op /*tag*/) {
  return std::to_array<std::string_view>({"planes", "globals", "conv", "norm", "relu", "add",
                                          "broadcast_add", "pool", "value_pool", "flatten",
                                          "dense"});
}

struct LayerDescription {
  std::string name;
  Op op = Op::relu;
  std::vector<std::string> inputs;
  int channels = 0;
  std::optional<int> kernel;
  std::optional<bool> bias;
  std::optional<float> epsilon;

  void fields(auto&& field) {
    field("name", name);
    field("op", op);
    field("inputs", inputs);
    field("channels", channels);
    field("kernel", kernel);
    field("bias", bias);
    field("epsilon", epsilon);
  }
};

struct GraphDescription {
  static GraphDescription of(const Graph& graph);
  // Throws an Error if the layers do not fit together.
  Graph to_graph() const;

  std::string features;
  int board_size = 0;
  bool outcome_for_black = false;
  std::vector<LayerDescription> layers;
  std::map<std::string, std::vector<std::string>> heads;

  void fields(auto&& field) {
    field("features", features);
    field("board_size", board_size);
    field("outcome_for_black", outcome_for_black);
    field("layers", layers);
    field("heads", heads);
  }
};

}  // namespace rengo
