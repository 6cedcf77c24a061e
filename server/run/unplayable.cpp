#include "server/run/unplayable.h"

#include <map>

#include "common/log.h"
#include "engine/play/record.h"
#include "server/run/games.h"
#include "server/run/gate.h"
#include "server/run/matches.h"
#include "server/run/self_play_networks.h"

namespace rengo::server {
namespace {

std::optional<std::string> fault_of(const Context& context, const JobRow& job) {
  for (const int generation : {job.black, job.white}) {
    if (job.kind != JobKind::match || !context.damaged_networks.contains(generation)) continue;
    return fmt::format("network {} is missing or damaged", context.store.network(generation).name);
  }
  const std::string bytes = context.store.job_content(job.id);
  try {
    const GameRecord record = parse_record(bytes);
    if (record.job.search_version != kSearchVersion) {
      return fmt::format("search version {} is needed, and this Rengo has {}",
                         record.job.search_version, kSearchVersion);
    }
    replay(record);
  } catch (const Error& error) {
    return fmt::format("the record is not valid: {}", error.what());
  }
  return std::nullopt;
}

// The games played so far count for nothing: a few early wins must not promote.
void abandon(const Context& context, MatchRow& match, const std::string& fault) {
  log::warning("generation {}: its match is abandoned: {}", match.candidate, fault);
  close_match(context, match, {});
  if (match.kind != MatchKind::gate) return;
  const bool is_newest = match.candidate == context.run.generation;
  set_state(context.store, match.candidate,
            is_newest ? NetworkState::waiting : NetworkState::skipped);
}

}  // namespace

std::set<int> find_damaged_networks(const Context& context, const FileShelf& shelf) {
  Store& store = context.store;
  const RunRow& run = context.run;
  std::set<int> damaged;
  std::set<int> checked;
  const auto is_sound = [&](int generation) {
    try {
      if (checked.insert(generation).second) shelf.read(store.network(generation).sha256);
    } catch (const Error& error) {
      log::warning("no games are played with network {}: {}", store.network(generation).name,
                   error.what());
      damaged.insert(generation);
    }
    return !damaged.contains(generation);
  };
  is_sound(run.generation);
  for (const int generation : current_generations(store, context.settings)) is_sound(generation);
  for (const JobRow& job : store.open_jobs()) {
    if (job.kind != JobKind::match) continue;
    is_sound(job.black);
    is_sound(job.white);
  }
  // The next rating match's opponent.
  auto rated = store.newest_rated_network(run.generation);
  while (rated && !is_sound(rated->generation)) {
    rated = store.newest_rated_network(rated->generation - 1);
  }
  return damaged;
}

void withdraw_unplayable_jobs(const Context& context) {
  Store& store = context.store;
  std::map<std::string, int> cancelled;  // by cause
  std::optional<std::string> match_fault;
  for (JobRow& job : store.open_jobs()) {
    const auto fault = job.kind == JobKind::train ? std::nullopt : fault_of(context, job);
    if (!fault) continue;
    if (job.kind == JobKind::match) {
      match_fault = fault;
    } else {
      cancel_job(store, job);
      ++cancelled[*fault];
    }
  }
  for (const auto& [fault, count] : cancelled) {
    log::warning("self-play jobs cancelled: {}; {}", count, fault);
  }
  if (auto match = current_match(store); match && match_fault) {
    abandon(context, *match, *match_fault);
  }
  const int newest = context.run.generation;
  if (context.damaged_networks.contains(newest) &&
      store.network(newest).state == NetworkState::waiting) {
    log::warning("generation {}: {} rejected: its file is missing or damaged", newest,
                 set_state(store, newest, NetworkState::rejected).name);
  }
}

}  // namespace rengo::server
