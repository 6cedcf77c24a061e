#include "engine/go/area.h"

#include <algorithm>
#include <utility>

namespace rengo {
namespace {

// Splits the points that are `inside` into connected regions, and calls `visit` with each. The
// spans lie in `storage`.
template <typename Inside, typename Visit>
void for_each_region(const Board& board, std::array<Vertex, kMaxArea>& storage, Inside inside,
                     Visit visit) {
  PointMap<bool> open;
  for (const Vertex vertex : board.points()) open[vertex] = inside(board.at(vertex));
  Vertex* end = storage.data();
  for (const Vertex start : board.points()) {
    if (!open[start]) continue;
    Vertex* const begin = end;
    open[start] = false;
    *end++ = start;
    for (const Vertex* point = begin; point != end; ++point) {
      for (const Vertex next : point->neighbours()) {
        if (std::exchange(open[next], false)) *end++ = next;
      }
    }
    visit(std::span<const Vertex>(begin, end));
  }
}

// Benson's algorithm for one colour. A region is a connected set of points that are not its stones.
class Benson {
 public:
  Benson(const Board& board, Color color) : board_(board), color_(color) {
    for_each_region(
        board, storage_, [&](Cell cell) { return cell != stone(color); },
        [&](std::span<const Vertex> points) { regions_[count_++] = describe(points); });
    while (drop_weak_chains()) {
    }
  }

  void mark(Ownership& area) const {
    if (!any_alive_) return;
    const auto owner = static_cast<std::int8_t>(sign(color_));
    for (const Vertex vertex : board_.points()) {
      if (is_ours(vertex) && is_alive(vertex)) area[vertex] = owner;
    }
    for (const Region& region : std::span(regions_).first(count_)) {
      // With at most one point away from our stones, the opponent cannot make two eyes inside.
      const auto inner = std::count_if(region.points.begin(), region.points.end(), [&](Vertex v) {
        return !any_neighbour(v, [&](Vertex next) { return is_ours(next); });
      });
      if (inner > 1 || touches_weak_chain(region)) continue;
      for (const Vertex vertex : region.points) area[vertex] = owner;
    }
  }

 private:
  struct Region {
    std::span<const Vertex> points;
    // The chains that have all its empty points as liberties; a pass fills the unused places.
    std::array<Vertex, 4> vital_to;
  };

  template <typename Test>
  static bool any_neighbour(Vertex vertex, Test test) {
    const auto neighbours = vertex.neighbours();
    return std::any_of(neighbours.begin(), neighbours.end(), test);
  }

  bool is_ours(Vertex vertex) const { return board_.at(vertex) == stone(color_); }
  bool is_alive(Vertex our_stone) const { return vital_count_[board_.chain(our_stone)] >= 2; }

  Region describe(std::span<const Vertex> points) const {
    Region region{points, {}};
    auto end = region.vital_to.begin();
    bool first = true;
    for (const Vertex vertex : points) {
      if (board_.at(vertex) != Cell::empty) continue;
      if (std::exchange(first, false)) {
        for (const Vertex next : vertex.neighbours()) {
          if (is_ours(next) && std::find(region.vital_to.begin(), end, board_.chain(next)) == end) {
            *end++ = board_.chain(next);
          }
        }
      } else {
        end = std::remove_if(region.vital_to.begin(), end, [&](Vertex head) {
          return !any_neighbour(vertex,
                                [&](Vertex n) { return is_ours(n) && board_.chain(n) == head; });
        });
      }
      if (end == region.vital_to.begin()) break;
    }
    std::fill(end, region.vital_to.end(), Vertex::pass());
    return region;
  }

  bool touches_weak_chain(const Region& region) const {
    return std::any_of(region.points.begin(), region.points.end(), [&](Vertex vertex) {
      return any_neighbour(vertex, [&](Vertex next) { return is_ours(next) && !is_alive(next); });
    });
  }

  // Counts each chain's vital regions, and stops counting those beside a chain with fewer than two.
  // Returns whether that changed anything.
  bool drop_weak_chains() {
    const auto regions = std::span(regions_).first(count_);
    vital_count_ = {};
    any_alive_ = false;
    for (const Region& region : regions) {
      for (const Vertex head : region.vital_to) {
        if (!head.is_pass() && ++vital_count_[head] >= 2) any_alive_ = true;
      }
    }
    if (!any_alive_) return false;
    bool changed = false;
    for (Region& region : regions) {
      if (region.vital_to[0].is_pass() || !touches_weak_chain(region)) continue;
      region.vital_to = {};
      changed = true;
    }
    return changed;
  }

  const Board& board_;
  Color color_;
  std::array<Vertex, kMaxArea> storage_;
  std::array<Region, kMaxArea / 2 + 1> regions_;
  int count_ = 0;
  PointMap<std::uint8_t> vital_count_;  // by chain
  bool any_alive_ = false;
};

}  // namespace

Ownership pass_alive_area(const Board& board) {
  Ownership area;
  for (const Color color : {Color::black, Color::white}) Benson(board, color).mark(area);
  return area;
}

Ownership tromp_taylor_area(const Board& board) {
  Ownership area;
  for (const Vertex vertex : board.points()) {
    if (board.has_stone(vertex)) area[vertex] = board.at(vertex) == Cell::black ? 1 : -1;
  }
  std::array<Vertex, kMaxArea> storage;
  for_each_region(
      board, storage, [](Cell cell) { return cell == Cell::empty; },
      [&](std::span<const Vertex> points) {
        bool black = false;
        bool white = false;
        for (const Vertex vertex : points) {
          for (const Vertex next : vertex.neighbours()) {
            black = black || board.at(next) == Cell::black;
            white = white || board.at(next) == Cell::white;
          }
        }
        for (const Vertex vertex : points) area[vertex] = black == white ? 0 : black ? 1 : -1;
      });
  return area;
}

}  // namespace rengo
