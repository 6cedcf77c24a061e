#include "engine/go/types.h"

#include <cmath>

#include "common/text.h"

namespace rengo {
namespace {

constexpr std::string_view kColumns = "ABCDEFGHJKLMNOPQRST";

}  // namespace

std::optional<Vertex> Vertex::parse(std::string_view text, int size) {
  const std::string word = upper_case(text);
  if (word == "PASS") return pass();
  if (word.size() < 2 || word[1] == '+') return std::nullopt;
  const auto column = kColumns.substr(0, size).find(word[0]);
  const auto row = parse_integer(word.substr(1));
  if (column == std::string_view::npos || !row || *row < 1 || *row > size) return std::nullopt;
  return Vertex(static_cast<int>(column), static_cast<int>(*row) - 1);
}

std::string Vertex::to_string() const {
  return is_pass() ? "pass" : kColumns[x()] + std::to_string(y() + 1);
}

std::optional<Points> Points::from(double points) {
  if (!(std::abs(points) <= 1000) || 2 * points != std::floor(2 * points)) return std::nullopt;
  return Points{static_cast<int>(2 * points)};
}

}  // namespace rengo
