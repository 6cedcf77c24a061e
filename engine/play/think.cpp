#include "engine/play/think.h"

#include "common/random.h"

namespace rengo {

Symmetry symmetry_for(std::uint64_t seed, const Game& game) {
  const std::uint64_t draw = derive_seed(~seed, game.board().hash() + index(game.to_move()));
  return Symmetry(static_cast<int>(draw % Symmetry::kCount));
}

Search start_search(const Game& game, const SearchSettings& settings, std::uint64_t seed) {
  return {game, settings, derive_seed(seed, game.move_count())};
}

SearchResult think(const Evaluator& evaluator, const Game& game, const SearchSettings& settings,
                   std::uint64_t seed) {
  Search search = start_search(game, settings, seed);
  std::vector<Evaluator::Request> requests;
  std::vector<Evaluation> evaluations;
  while (true) {
    requests.clear();
    for (const Game& leaf : search.select(settings.leaves)) {
      requests.push_back({&leaf, symmetry_for(seed, leaf)});
    }
    if (requests.empty()) return search.result();
    evaluations.resize(requests.size());
    evaluator.evaluate(requests, evaluations);
    search.apply(evaluations);
  }
}

}  // namespace rengo
