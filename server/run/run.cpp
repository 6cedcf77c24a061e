#include "server/run/run.h"

#include "engine/network/architecture.h"
#include "engine/network/network_file.h"
#include "server/run/alarms.h"
#include "server/run/audits.h"
#include "server/run/games.h"
#include "server/run/gate.h"
#include "server/run/leases.h"
#include "server/run/names.h"
#include "server/run/ratings.h"
#include "server/run/refusal.h"
#include "server/run/signature.h"
#include "server/run/unplayable.h"
#include "server/run/uploads.h"

namespace rengo::server {
namespace {

using protocol::Receipt;

constexpr double kRetrySeconds = 1;
constexpr double kShardRetrySeconds = 0.2;

void create(Store& store, const RunDirectory& directory, const RunSettings& settings, WallTime now,
            std::optional<Network> imported) {
  RENGO_CHECK(imported.has_value() != settings.network.imported.empty());
  const RunRow run{.id = RunId::random(),
                   .secret = new_secret(settings.seed),
                   .created = now,
                   .preset = settings.preset,
                   .seed = settings.seed,
                   .board_size = settings.game.board_size,
                   .blocks = settings.network.blocks,
                   .channels = settings.network.channels,
                   .architecture = settings.network.architecture,
                   .imported = settings.network.imported};
  const Architecture architecture{run.architecture, run.blocks, run.channels};
  const std::string bytes = serialize_network(
      imported ? std::move(*imported)
               : random_network(architecture.graph(), secret_seed(run, "bootstrap", 0)));
  const Sha256 hash = directory.networks().put(bytes);
  Store::Transaction transaction(store);
  store.save(run);
  store.save(NetworkRow{.name = network_name(0, hash),
                        .sha256 = hash,
                        .size = std::ssize(bytes),
                        .state = NetworkState::bootstrap,
                        .created = now,
                        .rating = 0,
                        .rating_error = 0,
                        .promotion = 0,
                        .blocks = run.blocks,
                        .channels = run.channels});
  transaction.commit();
}

}  // namespace

void require_protocol(int version) {
  if (version != protocol::kVersion) {
    throw Refusal(protocol::kWrongVersion,
                  "this server speaks protocol {}, not {}; use the server's version of Rengo",
                  protocol::kVersion, version);
  }
}

Run::Run(RunDirectory directory, RunSettings settings, int generation_limit, WallTime now,
         std::optional<Network> imported)
    : directory_(std::move(directory)),
      generation_limit_(generation_limit),
      ledger_(directory_.database(), settings,
              [&](Store& store) {
                settings.validate();
                if (!store.run()) create(store, directory_, settings, now, std::move(imported));
              }),
      awake_since_(now) {
  ledger_.open(now, [&](const Context& context, std::set<int>& damaged_networks) {
    // No worker could play a job of a best network that is damaged.
    parse_network(directory_.networks().read(context.store.network(context.run.best).sha256));
    origin_ = context.run;
    context.run.training_failures = 0;
    context.run.training_halted = false;
    damaged_networks = find_damaged_networks(context, directory_.networks());
    withdraw_unplayable_jobs(context);
    restart_leases(context);
    advance_matches(context);
  });
}

protocol::RunInfo Run::info() const {
  return {.run = origin_.id, .name = ledger_.settings()->name};
}

Status Run::status(WallTime now) {
  return ledger_.read([&](Store& store) { return status_of(store, store.run().value(), now); });
}

std::filesystem::path Run::file(const Sha256& hash) const {
  for (const FileShelf& shelf :
       {directory_.networks(), directory_.training(), directory_.trainer_checkpoints()}) {
    if (shelf.has(hash)) return shelf.path(hash);
  }
  throw Refusal(protocol::kNotFound, "this run has no file {}", hash.hex());
}

void Run::require_sender(const protocol::Sender& sender) const {
  require_protocol(sender.protocol);
  if (sender.run != origin_.id) {
    throw Refusal(protocol::kWrongRun, "this server has run {}, not {}; check the address",
                  origin_.id.brief(), sender.run.brief());
  }
}

bool Run::is_at_limit(const RunRow& run) const {
  return generation_limit_ > 0 && run.generation >= generation_limit_;
}

StoredGame Run::read_game(const JobId& id) {
  return ledger_.read([&](Store& store) { return stored_game(store, id); });
}

std::vector<std::optional<InspectedProgress>> Run::inspect(const protocol::LeaseRequest& request) {
  std::vector<std::optional<InspectedProgress>> found(request.held.size());
  for (std::size_t i = 0; i < found.size(); ++i) {
    const protocol::HeldJob& held = request.held[i];
    if (held.progress) found[i] = inspect_progress(held.id, *held.progress, read_game(held.id));
  }
  return found;
}

// Nothing here is in the database, so neither a restart nor a restore brings an occasion back.
std::string Run::spare_occasion(const protocol::LeaseRequest& request, WallTime now) {
  return fmt::format("{} {} {} {}", request.sender.worker.hex(), request.sequence,
                     now.time_since_epoch().count(), spare_requests_++);
}

protocol::LeaseReply Run::lease(const protocol::LeaseRequest& request, WallTime now,
                                const Caller& caller) {
  require_sender(request.sender);
  validate(request);
  const bool is_trainer = request.role == protocol::Role::trainer;
  ledger_.require_space(now);
  if (ledger_.was_down()) forgive_downtime(now);  // before a stall is judged
  const auto progress = inspect(request);
  const int spares = std::min(request.spares_wanted.value_or(0), protocol::kMaxSparesPerReply);
  std::optional<RunRow> run_for_spares;
  protocol::LeaseReply answer = transact(now, [&](const Context& context) {
    const bool gives_jobs =
        !finished_ && !context.run.paused && !(is_trainer && is_at_limit(context.run));
    protocol::LeaseReply reply = renew_lease(context, request, caller, progress, gives_jobs);
    const bool waits = is_trainer && gives_jobs && request.wanted > 0 && needs_shards(context);
    shards_wanted_ = shards_wanted_ || waits;
    reply.retry_seconds = waits ? kShardRetrySeconds : kRetrySeconds;
    reply.run_finished = finished_;
    if (gives_jobs && !is_trainer && spares > 0) run_for_spares = context.run;
    return reply;
  });
  if (run_for_spares) {
    answer.spares = make_spares(*run_for_spares, *ledger_.settings(), answer.best.sha256,
                                spare_occasion(request, now), spares);
  }
  return answer;
}

protocol::UploadReply Run::upload(const protocol::Upload& upload, WallTime now,
                                  const Caller& caller) {
  require_sender(upload.sender);
  if (std::ssize(upload.games) > protocol::kMaxGamesPerUpload) {
    throw Refusal(protocol::kTooLarge, "an upload may have up to {} games; send fewer at once",
                  protocol::kMaxGamesPerUpload);
  }
  ledger_.require_space(now);
  std::vector<InspectedGame> games;
  games.reserve(upload.games.size());
  for (const auto& game : upload.games) games.emplace_back(game, read_game(game.id));
  return transact(now, [&](const Context& context) {
    const WorkerRow uploader = recognise_uploader(context, upload.sender.worker, caller, games);
    protocol::UploadReply reply;
    bool has_match_game = false;
    for (const InspectedGame& game : games) {
      const Receipt& receipt = reply.receipts.emplace_back(receive_game(context, uploader, game));
      has_match_game |= game.record && game.record->job.kind == GameKind::match;
      if (receipt.verdict == protocol::Verdict::refused)
        note_refusal(context, uploader, receipt.id, receipt.reason);
    }
    if (has_match_game) advance_matches(context);
    return reply;
  });
}

protocol::AuditReply Run::exchange_audits(const protocol::AuditRequest& request, WallTime now) {
  require_sender(request.sender);
  validate(request);
  const std::vector<LeasedAudit> leased = transact(now, [&](const Context& context) {
    for (const protocol::AuditResult& result : request.results) record_audit(context, result);
    return lease_audits(context, request.wanted);
  });
  return ledger_.read([&](Store& store) { return protocol::AuditReply{tasks_for(store, leased)}; });
}

std::vector<NetworkRow> Run::networks_to_lend(WallTime now) {
  return transact(now, server::networks_to_lend);
}

std::optional<GameJob> Run::lend_job(const LoanRequest& request, WallTime now) {
  return transact(now, [&](const Context& context) {
    const bool is_closed = finished_ || context.run.paused;
    return is_closed && !request.is_sample ? std::nullopt : server::lend_job(context, request);
  });
}

Receipt Run::upload_unaudited(const GameRecord& record, WallTime now) {
  ledger_.require_space(now);
  const std::string bytes = serialize_record(record);
  CheckedRecord checked;
  try {
    checked = check_record(bytes);
  } catch (const Error& error) {
    return {record.job.id, protocol::Verdict::refused, error.what()};
  }
  return transact(now, [&](const Context& context) {
    Receipt receipt = receive_unaudited_game(context, checked, bytes);
    if (record.job.kind == GameKind::match) advance_matches(context);
    return receipt;
  });
}

Sha256 Run::seal(std::string_view text) const {
  return seal_of(origin_, text);
}

void Run::tick(WallTime now) {
  if (ledger_.was_down()) forgive_downtime(now);
  transact(now, [&](const Context& context) {
    expire_leases(context);
    advance_matches(context);
    for (const MatchRow& match : context.store.open_matches()) copy_late_games(context, match);
    tend_audits(context);
    if (context.run.paused) awake_since_ = now;
    if (std::exchange(known_promotions_, context.run.promotions) != context.run.promotions)
      promoted_at_ = now;
    watch_for_standstill(context, awake_since_, promoted_at_);
  });
  // In a transaction of its own, so that files go only once the end of their job is on disk.
  ledger_.transact_alone(now, [&](const Context& context) { remove_spent_files(context); });
}

void Run::forgive_downtime(WallTime now) {
  ledger_.forget_downtime();
  transact(now, restart_leases);
}

std::optional<TargetMatch> Run::next_target_match(WallTime now) {
  return transact(now, server::next_target_match);
}

void Run::record_target_match(const TargetMatch& match, const MatchScore& score, int distinct_games,
                              WallTime now) {
  transact(now, [&](const Context& context) {
    server::record_target_match(context, match, score, distinct_games);
  });
}

std::optional<NetworkRow> Run::network_that_ends_run(WallTime now) {
  return transact(now, server::network_that_ends_run);
}

bool Run::has_reached_limit(WallTime now) {
  if (generation_limit_ == 0) return false;
  return transact(now, [&](const Context& context) {
    const RunRow& run = context.run;
    if (is_at_limit(run)) return is_gate_idle(context);
    if (!run.training_halted) return false;
    throw Error(
        "training has halted at generation {} of {}: {}; remove the cause and start the server "
        "again",
        run.generation, generation_limit_, run.last_failure);
  });
}

void Run::finish() {
  finished_ = true;
}

}  // namespace rengo::server
