#include "engine/search/search.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "common/error.h"

namespace rengo {
namespace {

constexpr double kConfidenceDeviations = 3;
constexpr double kMinVisitShare = 0.15;  // of the most visited move's

// A lower confidence bound on the node's utility. One imagined sample of the widest spread keeps a
// few like visits from looking certain.
double lower_bound(const Tree& tree, const Node& node) {
  const double spread = node.utility_square_sum - node.utility_sum * node.utility();
  const double variance = (std::max(spread, 0.0) + std::pow(tree.utility_bound(), 2)) / node.visits;
  return node.utility() - kConfidenceDeviations * std::sqrt(variance / node.visits);
}

int most_trusted_edge(const Tree& tree) {
  const auto edges = tree.edges(kRoot);
  int most = 0;
  for (const Edge& edge : edges) most = std::max(most, tree.visits(edge));
  const auto merit = [&](const Edge& edge) {
    const bool trusted = tree.visits(edge) > kMinVisitShare * most;
    return std::tuple(trusted, trusted ? lower_bound(tree, tree.node(edge.child)) : 0, edge.prior);
  };
  const auto best = std::max_element(edges.begin(), edges.end(), [&](const Edge& a, const Edge& b) {
    return merit(a) < merit(b);
  });
  return static_cast<int>(best - edges.begin());
}

std::vector<float> visit_shares(const Tree& tree) {
  const auto total = static_cast<float>(tree.node(kRoot).visits - 1);
  std::vector<float> shares;
  for (const Edge& edge : tree.edges(kRoot)) {
    shares.push_back(total > 0 ? static_cast<float>(tree.visits(edge)) / total : edge.prior);
  }
  return shares;
}

}  // namespace

Search::Search(const Game& root, const SearchSettings& settings, std::uint64_t seed)
    : root_(root), settings_(settings), seed_(seed), tree_(settings) {}

std::span<const Game> Search::select(int count) {
  RENGO_CHECK(pending_.empty() && count > 0);
  if (tree_.node(kRoot).state == Node::State::pending) {
    leaves_.assign(1, root_);
    pending_.push_back(kRoot);
    tree_.add_in_flight(kRoot, 1);
    return leaves_;
  }
  while (std::ssize(pending_) < count && started_visits_ < settings_.visits) {
    const std::optional<int> edge = gumbel_ ? gumbel_->peek(tree_) : tree_.best_edge(kRoot);
    if (!edge) break;
    if (leaves_.size() == pending_.size()) leaves_.push_back(root_);
    if (!descend(*edge, leaves_[pending_.size()] = root_)) break;
    ++started_visits_;
    if (gumbel_) gumbel_->advance();
  }
  return std::span(leaves_).first(pending_.size());
}

// Plays `game` down to a leaf. A finished game is backed up at once, and any other leaf becomes
// pending. Returns false, having changed nothing in the tree, if the leaf is pending already.
bool Search::descend(int root_edge, Game& game) {
  NodeIndex node = kRoot;
  for (int edge = root_edge;; edge = tree_.best_edge(node)) {
    const Edge followed = tree_.edges(node)[edge];
    game.play(followed.move);
    if (followed.child == kNoNode) {
      node = tree_.add_child(node, edge);
      if (const auto result = game.result()) tree_.finish(node, game, *result);
      break;
    }
    node = followed.child;
    if (tree_.node(node).state == Node::State::pending) return false;
    if (tree_.node(node).state == Node::State::finished) break;
  }
  if (tree_.node(node).state == Node::State::finished) {
    tree_.back_up(node);
  } else {
    pending_.push_back(node);
    tree_.add_in_flight(node, 1);
  }
  return true;
}

void Search::apply(std::span<const Evaluation> evaluations) {
  RENGO_CHECK(evaluations.size() == pending_.size());
  for (std::size_t i = 0; i < pending_.size(); ++i) {
    tree_.add_in_flight(pending_[i], -1);
    tree_.expand(pending_[i], leaves_[i], evaluations[i]);
    tree_.back_up(pending_[i]);
    if (pending_[i] != kRoot) continue;
    raw_win_rate_ = evaluations[i].win_rate;
    raw_score_ = evaluations[i].score;
    if (settings_.root == RootSearch::gumbel) gumbel_.emplace(tree_, settings_, seed_);
  }
  pending_.clear();
}

SearchResult Search::result() const {
  RENGO_CHECK(tree_.node(kRoot).state == Node::State::expanded);
  const auto edges = tree_.edges(kRoot);
  const std::vector<float> target = gumbel_ ? gumbel_->target(tree_) : visit_shares(tree_);
  SearchResult result{edges[gumbel_ ? gumbel_->choose(tree_) : most_trusted_edge(tree_)].move,
                      {},
                      raw_win_rate_,
                      raw_score_};
  // A plain mean over visits would count the bad moves that halving has to try.
  for (std::size_t i = 0; i < edges.size(); ++i) {
    const int visits = tree_.visits(edges[i]);
    const Node* child = visits > 0 ? &tree_.node(edges[i].child) : nullptr;
    result.children.push_back({edges[i].move, edges[i].prior, visits,
                               child != nullptr ? child->utility() : 0, target[i]});
    result.win_rate += target[i] * (child != nullptr ? (child->outcome() + 1) / 2 : raw_win_rate_);
  }
  result.win_rate = std::clamp(result.win_rate, 0.0F, 1.0F);
  return result;
}

}  // namespace rengo
