#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "common/gzip.h"
#include "engine/network/architecture.h"
#include "engine/network/features.h"
#include "engine/network/graph_description.h"
#include "engine/network/network_file.h"
#include "engine/network/plan.h"
#include "tests/support/boards.h"
#include "tests/support/errors.h"
#include "tests/support/networks.h"

namespace rengo {
namespace {

using ::testing::ElementsAre;

std::vector<std::string> marked(const Input& input, int plane, int size) {
  std::vector<std::string> points;
  for (int i = 0; i < size * size; ++i) {
    if (input.get(plane, i)) points.push_back(Vertex::from_index(i, size).to_string());
  }
  return points;
}

TEST(Features, MeanWhatTheFormatSays) {
  const Game game = testing::played(testing::drawn_game(R"(. O X . . . .
                                                           O X . . . . .
                                                           . . . . . . .
                                                           . . . . . . .
                                                           . . . . . . .
                                                           . . . O O O O
                                                           . . . O . O .)"),
                                    "G7 pass A7");
  const Input input = encode_position(FeatureSet::rengo_1, game, {});
  const auto plane = [&](int number) { return marked(input, number, 7); };
  EXPECT_EQ(plane(0).size(), 49U);
  EXPECT_THAT(plane(1), ElementsAre("D1", "F1", "D2", "E2", "F2", "G2", "A6"));
  EXPECT_THAT(plane(2), ElementsAre("B6", "A7", "C7", "G7"));
  EXPECT_THAT(plane(3), ElementsAre("A6", "A7"));
  EXPECT_THAT(plane(4), ElementsAre("G7"));
  EXPECT_THAT(plane(5), ElementsAre("B6", "C7"));
  EXPECT_THAT(plane(6), ElementsAre("B7"));
  EXPECT_THAT(plane(7), ElementsAre("A7"));
  EXPECT_THAT(plane(8), ElementsAre());
  EXPECT_THAT(plane(9), ElementsAre("G7"));
  EXPECT_EQ(plane(12).size(), 8U);
  EXPECT_THAT(plane(13), ElementsAre());
  EXPECT_THAT(std::vector(input.globals.begin(), input.globals.begin() + 4),
              ElementsAre(7.5F / 20, 0, 1, 0.5));
}

TEST(Features, TurningTheGameEqualsTurningTheInput) {
  for (int s = 0; s < Symmetry::kCount; ++s) {
    const Game game = testing::random_game({.size = 9}, 70 + 5 * s, s);
    Game turned(game.rules());
    for (const Move move : game.moves()) turned.play(Symmetry(s).apply(move.vertex, 9));
    for (const FeatureSetInfo& set : kFeatureSets) {
      EXPECT_TRUE(encode_position(set.id, game, Symmetry(s)) ==
                  encode_position(set.id, turned, {}));
    }
  }
}

TEST(Features, SwappingColoursAndNegatingKomiChangesNothing) {
  for (int seed = 0; seed < 20; ++seed) {
    const Game game = testing::random_game({.size = 7, .komi = {seed - 5}}, 41 + seed, seed);
    Game swapped({.size = 7, .komi = {5 - seed}}, {}, Color::white);
    for (const Move move : game.moves()) swapped.play(move.vertex);
    EXPECT_TRUE(encode_position(FeatureSet::rengo_1, game, {}) ==
                encode_position(FeatureSet::rengo_1, swapped, {}));
  }
}

TEST(NetworkFile, RoundTripsPlainAndGzipped) {
  for (const Graph& graph :
       {rengo_graph(3, 5), testing::pre_activation_graph(3), testing::flattening_graph(2, 5)}) {
    const Network network = testing::lively_network(graph, 1);
    const std::string bytes = serialize_network(network);
    for (const Network& read : {parse_network(bytes), parse_network(gzip(bytes))}) {
      EXPECT_TRUE(read.graph == network.graph);
      EXPECT_TRUE(read.weights == network.weights);
    }
  }
}

TEST(NetworkFile, RefusesWhatCannotBeRun) {
  Network network = random_network(rengo_graph(1, 4), 1);
  const std::string bytes = serialize_network(network);
  EXPECT_ERROR(parse_network(bytes.substr(0, bytes.size() - 1)), "truncated");
  EXPECT_ERROR(parse_network(bytes.substr(0, 100)), "truncated");
  EXPECT_ERROR(parse_network(""), "empty");
  EXPECT_ERROR(parse_network("<html>Not found</html>"), "neither");
  network.weights["outcome.bias"][0] = NAN;
  EXPECT_ERROR(parse_network(serialize_network(network)), "'outcome.bias' is not finite");
  network.graph.heads["policy"].pop_back();
  EXPECT_ERROR(parse_network(serialize_network(network)),
               "policy head has 25 values instead of 26");
}

TEST(Graph, RefusesLayersThatDoNotFit) {
  const auto changed = [](auto change) {
    GraphDescription description = GraphDescription::of(rengo_graph(1, 4));
    change(description);
    return description.to_graph();
  };
  EXPECT_ERROR(changed([](auto& d) { d.layers[1].inputs = {"later"}; }), "not defined");
  EXPECT_ERROR(changed([](auto& d) { d.layers[1].kernel = 7; }), "kernel");
  EXPECT_ERROR(changed([](auto& d) { d.layers[1].channels = 1 << 30; }), "channels");
  EXPECT_ERROR(changed([](auto& d) { d.layers[1].channels = 5; }), "as wide as");
  EXPECT_ERROR(changed([](auto& d) { d.features = "future"; }), "update Rengo");
}

// The back ends' tests show that fusion keeps the results; these show that it happens.
TEST(Fusion, LeavesOnlyProductsAndPoolsOfTheWantedHeads) {
  const Plan plan = fuse(random_network(rengo_graph(4, 8), 1), {"outcome"});
  const auto count = [&](Step::Kind kind) {
    return std::count_if(plan.steps.begin(), plan.steps.end(),
                         [&](auto& s) { return s.kind == kind; });
  };
  EXPECT_EQ(count(Step::Kind::affine), 0);
  EXPECT_EQ(count(Step::Kind::conv), 1 + 8 + 1);
  EXPECT_EQ(count(Step::Kind::pool), 1);
}

TEST(Fusion, FoldsPreActivationsIntoConvolutions) {
  const Plan plan = fuse(testing::lively_network(testing::pre_activation_graph(4), 1), {"policy"});
  EXPECT_EQ(std::count_if(plan.steps.begin(), plan.steps.end(),
                          [](const Step& step) { return !step.pre_scale.empty(); }),
            3);
}

}  // namespace
}  // namespace rengo
