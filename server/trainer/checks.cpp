#include "server/trainer/checks.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "common/error.h"
#include "common/text.h"

namespace rengo::trainer {
namespace {

void check_optimizer(const protocol::Optimizer& o) {
  const auto require = [](bool condition, std::string_view name, std::string_view allowed) {
    if (!condition) throw Error("its optimizer's {} must be {}", name, allowed);
  };
  require(o.learning_rate >= 0, "learning_rate", "0 or more");
  require(o.warmup_steps >= 0, "warmup_steps", "0 or more");
  require(o.beta1 >= 0 && o.beta1 < 1, "beta1", "from 0 to below 1");
  require(o.beta2 >= 0 && o.beta2 < 1, "beta2", "from 0 to below 1");
  require(o.epsilon > 0, "epsilon", "above 0");
  require(o.weight_decay >= 0, "weight_decay", "0 or more");
  require(o.max_gradient_norm > 0, "max_gradient_norm", "above 0");
  require(o.norm_momentum >= 0 && o.norm_momentum <= 1, "norm_momentum", "from 0 to 1");
  require(o.average_decay >= 0 && o.average_decay <= 1, "average_decay", "from 0 to 1");
}

void check_target(const protocol::Shard& shard, const Graph& graph, const std::string& head) {
  const auto found = shard.targets.find(head);
  if (found == shard.targets.end()) throw Error("it has no target for head {}", excerpt(head));
  const auto& [width, values, weights] = found->second;
  if (const int wanted = graph.head_floats(head, shard.board_size); width != wanted) {
    throw Error("its target {} has {} values a row and the head {}", excerpt(head), width, wanted);
  }
  if (!std::all_of(values.begin(), values.end(), [](Half v) { return v.is_finite(); })) {
    throw Error("its target {} is not finite", excerpt(head));
  }
  if (!std::all_of(weights.begin(), weights.end(),
                   [](float w) { return std::isfinite(w) && w >= 0; })) {
    throw Error("its target {} has a row weight that is negative or not finite", excerpt(head));
  }
}

}  // namespace

void check_recipe(const Recipe& recipe) {
  if (recipe.batch_size < 1 || recipe.batch_size > kMaxBatchSize) {
    throw Error("its batch size is {}, not from 1 to {}", recipe.batch_size, kMaxBatchSize);
  }
  if (recipe.losses.empty()) throw Error("it has no loss");
  std::set<std::string_view> taken{kTotalLoss};
  for (const protocol::Loss& loss : recipe.losses) {
    // Any board size tells whether a head is there.
    if (recipe.graph.head_floats(loss.head, 1) == 0) {
      throw Error("it has a loss for head {}, which its graph lacks", excerpt(loss.head));
    }
    if (!taken.insert(loss.head).second) {
      throw Error("the name of its loss {} is taken", excerpt(loss.head));
    }
    if (loss.weight < 0 || (loss.kind == protocol::LossKind::huber && loss.delta <= 0)) {
      throw Error("its loss {} needs a weight of 0 or more and a delta above 0",
                  excerpt(loss.head));
    }
  }
  check_optimizer(recipe.optimizer);
}

void check_shard(const protocol::Shard& shard, const Recipe& recipe) {
  const Graph& graph = recipe.graph;
  const FeatureSetInfo& features = info(graph.features);
  if (shard.plane_count != features.planes || shard.global_count != features.globals) {
    throw Error("it has {} planes and {} globals, and the graph takes {} and {}", shard.plane_count,
                shard.global_count, features.planes, features.globals);
  }
  if (graph.board_size != 0 && shard.board_size != graph.board_size) {
    throw Error("it is for board size {} and the graph for {}", shard.board_size, graph.board_size);
  }
  if (shard.rows == 0) throw Error("it has no rows");
  if (!std::all_of(shard.globals.begin(), shard.globals.end(),
                   [](float v) { return std::isfinite(v); })) {
    throw Error("its globals are not finite");
  }
  for (const protocol::Loss& loss : recipe.losses) check_target(shard, graph, loss.head);
}

}  // namespace rengo::trainer
