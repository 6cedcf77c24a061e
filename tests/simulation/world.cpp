#include "tests/simulation/world.h"

#include "tests/simulation/machine.h"
#include "tests/simulation/system_calls.h"
#include "tests/simulation/trainer.h"
#include "tests/support/scratch.h"

namespace rengo::simulation {
namespace {

constexpr Duration kStep = 10s;
// Three devices may hang one after another, each unnoticed for a quarter of an hour.
constexpr Duration kLongestRecovery = 55min;
constexpr log::Level kNoLog{static_cast<int>(log::Level::error) + 1};

class World {
 public:
  World(Scene& scene, const std::filesystem::path& folder)
      : scene_(scene), oracle_(scene), host_(scene, oracle_, folder) {
    for (int left = scene.between(2, 4); left > 0; --left)
      machines_.emplace_back(scene, oracle_, host_, fmt::format("machine {}", machines_.size()));
  }

  Sha256 play() {
    suffer();
    recover();
    shut_down();
    host_.verify();
    return oracle_.digest();
  }

 private:
  Machine& any_machine() { return machines_[scene_.random().below(machines_.size())]; }

  void suffer() {
    const Duration end = scene_.between(3min, 7min);
    const Duration mean_gap = scene_.between(3s, 15s);
    while (scene_.now() < end) {
      // Faults come in bursts too.
      scene_.run_for(scene_.between(0s, scene_.chance(0.2) ? 500ms : 2 * mean_gap));
      any_machine().audit();
      strike();
      if (scene_.chance(Seconds(mean_gap) / 70s)) train_once(scene_, host_);
    }
  }

  void strike() {
    if (scene_.chance(0.15)) return host_.strike();
    Machine& machine = any_machine();
    const Machine& other = any_machine();
    &machine != &other&& scene_.chance(0.06) ? machine.become_copy_of(other) : machine.strike();
  }

  void recover() {
    // Most hangs end in a kill long before the client notices them.
    if (scene_.chance(0.04)) any_machine().strike(Fault::hung_device);
    scene_.trace("the faults end");
    host_.heal();
    std::set<JobId> open = oracle_.issued_games();
    for (Machine& machine : machines_) {
      machine.heal();
      machine.add_games(open);
    }
    const Duration end = scene_.now() + kLongestRecovery;
    for (; !open.empty() || !is_calm(); oracle_.drop_settled(open)) {
      if (scene_.now() > end) {
        throw Violation("{} is never finished",
                        open.empty() ? "an upload" : "game " + open.begin()->brief());
      }
      scene_.run_for(kStep);
      any_machine().audit();
    }
  }

  bool is_calm() {
    return std::ranges::all_of(machines_, [](Machine& machine) { return machine.is_calm(); });
  }

  void shut_down() {
    for (Machine& machine : machines_) machine.retire();
    scene_.run_for(kStep);
    for (const Machine& machine : machines_) {
      if (!machine.has_empty_outbox()) throw Violation("an outbox is not emptied");
    }
  }

  Scene& scene_;
  Oracle oracle_;
  Host host_;
  std::deque<Machine> machines_;
};

}  // namespace

Outcome simulate(const Options& options, Totals& totals) {
  log::set_level(options.prints_trace ? log::Level::info : kNoLog);
  const testing::ScratchFolder folder;  // before the ids are seeded, so that its name is its own
  const SeededIds ids(derive_seed(options.seed, 0));
  Scene scene(options, totals);
  try {
    return {.digest = World(scene, folder.path()).play()};
  } catch (const std::exception& error) {
    return {fmt::format("at {:.3f} s: {}", Seconds(scene.now()).count(), error.what())};
  }
}

}  // namespace rengo::simulation
