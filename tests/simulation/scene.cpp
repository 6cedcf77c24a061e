#include "tests/simulation/scene.h"

namespace rengo::simulation {

void Scene::run_for(Duration span) {
  const Duration end = now_ + span;
  while (!agenda_.empty() && agenda_.begin()->first <= end) {
    const auto next = agenda_.extract(agenda_.begin());
    now_ = next.key();
    next.mapped()();
  }
  now_ = end;
}

std::string Scene::garbage(std::size_t size) {
  std::string bytes(size, '\0');
  if (chance(0.5)) return bytes;
  for (char& byte : bytes) byte = static_cast<char>(random_.next());
  return bytes;
}

void Scene::count(Fault fault, std::string_view where) {
  const auto index = static_cast<std::size_t>(fault);
  ++totals_.faults[index];
  trace("{}: FAULT: {}", where, kFaultNames[index]);
}

void Scene::print(std::string_view line) const {
  fmt::print(stderr, "{:9.3f} {}\n", Seconds(now_).count(), line);
}

}  // namespace rengo::simulation
