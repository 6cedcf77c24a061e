#include "server/run/controls.h"

#include <algorithm>
#include <thread>

#include "engine/network/network_file.h"
#include "server/run/accounts.h"
#include "server/run/candidate.h"
#include "server/run/contributions.h"
#include "server/run/games.h"
#include "server/run/gate.h"
#include "server/run/history.h"
#include "server/run/names.h"
#include "server/run/training.h"

namespace rengo::server {
namespace {

constexpr int kMaxOpenMatches = 16;

void require_fit_to_play(const Network& network, const RunSettings& settings, bool is_guest) {
  const auto architecture = architecture_of(network.graph);
  if (settings.network.architecture == kLeelaZeroArchitecture) {
    if (settings.compat.autogtp &&
        (!architecture || architecture->name != kLeelaZeroArchitecture)) {
      throw Error("autogtp could not play this network; submit one of Leela Zero's architecture");
    }
  } else if (network.graph.board_size != 0) {
    throw Error(
        "this network plays only {0}x{0}, and so only a run of the leela-zero architecture takes "
        "it; submit another",
        network.graph.board_size);
  }
  try {
    check_soundness(network, settings.game.board_size,
                    is_guest ? 1 : settings.train.max_pass_share);
  } catch (const Error& error) {
    throw Error("the network is unsound: {}", error.what());
  }
}

bool has_state(const NetworkRow& network, const FileShelf& shelf) {
  return network.trainer_state && shelf.has(*network.trainer_state);
}

[[noreturn]] void refuse_for_lost_state(Store& store, const NetworkRow& network) {
  std::vector<NetworkRow> kept = store.networks_with_states();
  std::erase_if(kept,
                [&](const NetworkRow& other) { return other.generation == network.generation; });
  const auto nearest = std::ranges::min_element(kept, {}, [&](const NetworkRow& other) {
    return std::abs(other.generation - network.generation);
  });
  throw Error(
      "the optimizer's state for {} is no longer kept; give --fresh-optimizer{}", network.name,
      nearest == kept.end() ? ""
                            : fmt::format(", or roll back to {}, which has one", nearest->name));
}

// Brings back those of its ancestors that an earlier roll-back discarded, and returns them all.
std::set<int> restore_line(Store& store, NetworkRow network) {
  std::set<int> line{network.generation};
  while (network.parent) {
    network = store.network(*network.parent);
    line.insert(network.generation);
    if (network.state != NetworkState::rolled_back) continue;
    network.state = network.promotion ? NetworkState::promoted : NetworkState::skipped;
    network.set_aside = false;
    store.save(network);
  }
  return line;
}

// The later ones, and the trained ones of any other line.
void discard_networks(const Context& context, const NetworkRow& kept, bool keeps_games) {
  Store& store = context.store;
  const std::set<int> line = restore_line(store, kept);
  const auto is_discarded = [&](int generation) {
    return generation > kept.generation ||
           (generation > *line.begin() && !line.contains(generation) &&
            store.network(generation).parent);
  };
  for (MatchRow& match : store.open_matches()) {
    if (is_discarded(match.candidate) || is_discarded(match.opponent))
      abandon_match(context, match, "the run is rolled back");
  }
  for (NetworkRow& network : store.networks_after(*line.begin())) {
    if (network.state == NetworkState::guest || !is_discarded(network.generation)) continue;
    network.set_aside =
        !keeps_games || (network.set_aside && network.state != NetworkState::rolled_back);
    network.state = NetworkState::rolled_back;
    store.save(network);
  }
}

}  // namespace

Controls::Controls(RunDirectory directory, WallTime now)
    : directory_(std::move(directory)),
      now_(now),
      store_(directory_.database(), Access::read_write) {}

template <typename Action>
auto Controls::transact(Action action) {
  Store::Transaction transaction(store_);
  RunRow run = store_.run().value();
  const RunSettings settings = recorded_settings(store_, run);
  const std::set<int> none_damaged;
  auto result = action(Context{store_, settings, run, now_, none_damaged});
  store_.save(run);
  transaction.commit();
  return result;
}

NetworkRow Controls::sound_network(const Context& context, std::string_view name) const {
  NetworkRow network = named_network(context.store, context.run, name);
  directory_.networks().read(network.sha256);
  return network;
}

bool Controls::pause() {
  return transact([](const Context& context) {
    if (std::exchange(context.run.paused, true)) return false;
    record_command(context, "pause");
    return true;
  });
}

bool Controls::resume() {
  return transact([](const Context& context) {
    RunRow& run = context.run;
    if (!run.paused && !run.training_halted) return false;
    if (std::exchange(run.paused, false)) run.clock_at = context.now;
    run.training_halted = false;
    run.training_failures = 0;
    record_command(context, "resume");
    return true;
  });
}

std::vector<ChangeRow> Controls::change_settings(const std::function<RunSettings()>& settle) {
  return transact([&](const Context& context) { return record_settings(context, settle()); });
}

NetworkRow Controls::submit(const Network& network, bool is_guest) {
  require_fit_to_play(network, transact([](const Context& context) { return context.settings; }),
                      is_guest);
  const std::string bytes = serialize_network(network);
  const Sha256 hash = directory_.networks().put(bytes);
  const Architecture shape = architecture_of(network.graph).value_or(Architecture{{}, 0, 0});
  return transact([&](const Context& context) {
    if (const auto known = store_.find_network(hash); known && !known->removed) {
      throw Error("the run has this network already, as {}; promote that, or request a match",
                  known->name);
    }
    NetworkRow added =
        add_network(context, {.sha256 = hash,
                              .size = std::ssize(bytes),
                              .state = is_guest ? NetworkState::guest : NetworkState::waiting,
                              .submitted = true,
                              .blocks = shape.blocks,
                              .channels = shape.channels});
    record_command(context, "submit", added.name);
    return added;
  });
}

MatchRow Controls::request_match(std::string_view first, std::string_view second,
                                 std::optional<int> games, std::optional<int> visits) {
  return transact([&](const Context& context) {
    const NetworkRow candidate = sound_network(context, first);
    const NetworkRow opponent = sound_network(context, second);
    if (candidate.generation == opponent.generation) {
      throw UsageError("both players are {}; name two networks", candidate.name);
    }
    if (std::ssize(store_.open_matches()) >= kMaxOpenMatches) {
      throw Error("{} matches are open already; wait until one has ended", kMaxOpenMatches);
    }
    const RunSettings::Rating& usual = context.settings.rating;
    record_command(context, "match", fmt::format("{} against {}", candidate.name, opponent.name));
    return open_match(context,
                      {.kind = MatchKind::requested,
                       .candidate = candidate.generation,
                       .opponent = opponent.generation,
                       .games = games.value_or(usual.games)},
                      visits.value_or(usual.visits));
  });
}

NetworkRow Controls::promote(std::string_view name) {
  return transact([&](const Context& context) {
    NetworkRow network = sound_network(context, name);
    if (network.generation == context.run.best) return network;
    record_command(context, "promote", network.name);
    return server::promote(context, network.generation);
  });
}

NetworkRow Controls::roll_back(std::string_view name, const RollBack& options) {
  return transact([&](const Context& context) {
    NetworkRow network = sound_network(context, name);
    if (network.blocks == 0) {
      throw Error("no run can train {}, since it has another architecture; promote it instead",
                  network.name);
    }
    const bool was_trained = network.generation > 0 && !network.submitted;
    if (was_trained && !has_state(network, directory_.training()) &&
        !options.allows_fresh_optimizer) {
      refuse_for_lost_state(store_, network);
    }
    RunRow& run = context.run;
    cancel_train_job(store_);
    run.head = network.generation;
    run.growth.reset();
    run.alarms = {};
    run.rejections = 0;
    run.training_halted = false;
    run.training_failures = 0;
    record_command(context, "rollback", network.name);
    discard_networks(context, network, options.keeps_games);
    return network.generation == run.best ? network : server::promote(context, network.generation);
  });
}

std::string Controls::issue_token(const std::string& name, std::optional<AccountRole> role) {
  return transact([&](const Context& context) {
    std::string token = server::issue_token(context, name, role);
    record_command(context, "token", named_account(store_, name).label());
    return token;
  });
}

std::string Controls::issue_invitation(int uses) {
  return transact(
      [&](const Context& /*context*/) { return server::issue_invitation(store_, uses); });
}

std::string Controls::revoke(std::string_view name) {
  return transact([&](const Context& context) {
    AccountRow account = named_account(store_, name);
    if (!account.name)
      throw Error("{} has no token, and could come back as another; quarantine it instead",
                  account.label());
    account.token.reset();
    store_.save(account);
    record_command(context, "revoke", account.label());
    return account.label();
  });
}

std::string Controls::vouch(std::string_view name, bool undo) {
  return transact([&](const Context& context) {
    AccountRow account = named_account(store_, name);
    const bool has_passed = account.passed_positions >= context.settings.audit.probation;
    account.trust = !undo ? Trust::vouched : has_passed ? Trust::established : Trust::probation;
    store_.save(account);
    store_.review_machines_of(account.id);
    review_games(context);
    record_command(context, undo ? "vouch --undo" : "vouch", account.label());
    return account.label();
  });
}

QuarantineReport Controls::quarantine(const QuarantineOrder& order) {
  constexpr Duration kServersTurn{10};
  return carry_out(order, [&](const auto& action) {
    transact([&](const Context& context) {
      action(context);
      return true;
    });
    std::this_thread::sleep_for(kServersTurn);
  });
}

void Controls::branch_off(std::int64_t seed) {
  transact([&](const Context& context) {
    RunRow& run = context.run;
    for (MatchRow& match : store_.open_matches())
      abandon_match(context, match, "it was the earlier run's");
    for (JobRow& job : store_.open_jobs()) cancel_job(store_, job);
    record_command(context, "start", fmt::format("from a checkpoint of run {}", run.id.brief()));
    // A checkpoint may be a stranger's, who would keep a way in.
    store_.revoke_tokens_and_invitations();
    store_.forget_publications();
    store_.drop_target_matches();
    store_.drop_run();
    run.backed_up_at.reset();
    run.id = RunId::random();
    run.seed = seed;
    run.secret = new_secret(seed);
    run.paused = false;
    run.trainer_contact = context.now;
    return run.id;
  });
}

}  // namespace rengo::server
