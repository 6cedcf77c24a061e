#include "tests/client/world.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "tests/support/boards.h"
#include "tests/support/records.h"

namespace rengo::testing {

namespace action = client::action;
namespace event = client::event;
using client::Event;
using client::Failure;
using protocol::Standing;
using protocol::Verdict;

protocol::HeldReply FakeServer::review(const protocol::HeldJob& held, const WorkerId& worker) {
  const auto found = open.find(held.id);
  if (found == open.end()) return {held.id, Standing::released};
  Job& job = found->second;
  if (job.holder != worker || job.epoch != held.epoch) return {held.id, Standing::released};
  bool agrees = true;
  if (held.progress) {
    const std::string base = job.record.substr(0, held.progress->base_size);
    const std::string whole = base + held.progress->segments.bytes;
    agrees = sha256(base) == held.progress->base_sha256 &&
             (whole.starts_with(job.record) || job.record.starts_with(whole));
    if (agrees && whole.size() > job.record.size()) job.record = whole;
    replay(parse_record(job.record));
  }
  if (held.hand_back) {
    job.holder.reset();
    return {held.id, Standing::released};
  }
  if (agrees) return {held.id, Standing::kept};
  ++conflicts;
  return {held.id, Standing::conflict, Binary{job.record}};
}

protocol::LeaseReply FakeServer::lease(const protocol::LeaseRequest& request) {
  const WorkerId& worker = request.sender.worker;
  protocol::LeaseReply reply{.networks = networks,
                             .best = best,
                             .lease_seconds = lease_seconds,
                             .retry_seconds = 10,
                             .run_finished = run_finished};
  EXPECT_NE(request.sequence, sequences[worker]);
  if (request.sequence < sequences[worker]) return reply;  // nobody waits for it any more
  sequences[worker] = request.sequence;
  std::set<JobId> kept;
  for (const protocol::HeldJob& held : request.held) {
    reply.held.push_back(review(held, worker));
    if (reply.held.back().standing != Standing::released) kept.insert(held.id);
  }
  const auto has_room = [&] {
    return has_jobs && !run_finished && std::ssize(reply.jobs) < request.wanted;
  };
  const auto give = [&](const JobId& id, Job& job) {
    job.holder = worker;
    reply.jobs.push_back({id, ++job.epoch, Binary{job.record}});
  };
  for (auto& [id, job] : open) {
    if (job.holder == worker && !kept.contains(id)) job.holder.reset();
    if (!job.holder && has_room()) give(id, job);
  }
  while (has_room()) {
    const GameJob job = sample_job(5, ++issued, best.sha256);
    give(job.id, open[job.id] = {serialize_record({job})});
  }
  return reply;
}

protocol::UploadReply FakeServer::upload(const protocol::Upload& upload) {
  protocol::UploadReply reply;
  for (const auto& [id, record] : upload.games) {
    EXPECT_TRUE(replay(parse_record(record.bytes)).result());
    if (refuses_games) {
      reply.receipts.push_back({id, Verdict::refused, "an illegal move"});
      continue;
    }
    open.erase(id);
    const bool is_first = games.emplace(id, record.bytes).first->second == record.bytes;
    reply.receipts.push_back({id, is_first ? Verdict::stored : Verdict::superseded});
  }
  return reply;
}

void FakeServer::promote() {
  const std::string number = std::to_string(networks.size());
  best = networks.emplace_back(protocol::NetworkInfo{number + "-next", sha256(number), 1});
}

void FakeServer::expire() {
  for (auto& [id, job] : open) job.holder.reset();
}

int FakeServer::leased() const {
  return static_cast<int>(std::count_if(
      open.begin(), open.end(), [](const auto& job) { return job.second.holder.has_value(); }));
}

void World::start(int games, std::int64_t max_games) {
  const std::string name = std::to_string(random_.next());
  options_ = {WorkerId::from_bytes(sha256(name).bytes().substr(0, 16)), games, max_games,
              random_.next()};
  client_.emplace(options_);
  agenda_.clear();
  playing.clear();
  order_.clear();
  loaded.clear();
  exit_status.reset();
  stopped_ = false;
  later({}, [this] { tick(); });
  later(move_time, [this] { play_moves(); });
}

void World::send(const Event& event) {
  for (const client::Action& next : client_->handle(event, now)) {
    EXPECT_FALSE(exit_status) << "an action after Exit";
    std::visit([this](const auto& which) { perform(which); }, next);
  }
}

void World::run_for(Duration span) {
  const SteadyTime end = now + span;
  while (!exit_status && agenda_.begin()->first <= end) {
    const auto next = agenda_.extract(agenda_.begin());
    now = next.key();
    next.mapped()();
  }
  if (!exit_status) now = end;
}

int World::run_to_exit(Duration limit) {
  run_for(limit);
  return exit_status.value_or(-1);
}

int World::times_said(std::string_view part) const {
  return static_cast<int>(std::count_if(said_.begin(), said_.end(), [&](const std::string& line) {
    return line.find(part) != std::string::npos;
  }));
}

void World::later(Duration delay, std::function<void()> task) {
  agenda_.emplace(now + delay, std::move(task));
}

// Not at once, so that other events can come between, but in order.
void World::post(Event event) {
  later(Duration(30), [this, event = std::move(event)] { send(event); });
}

void World::call(const Answer& answer, const std::function<Event(Failure)>& fail) {
  ++calls;
  if (hangs) return later(std::chrono::seconds{30}, [=, this] { send(fail({"timed out"})); });
  later(Duration(random_.below(latency.count())), [=, this] {
    if (failure) return post(fail(*failure));
    if (random_.uniform() < loss) return post(fail({"the request was lost"}));
    const Event reply = answer();
    later(Duration(random_.below(latency.count())),
          [=, this] { post(random_.uniform() < loss ? fail({"the reply was lost"}) : reply); });
  });
}

void World::tick() {
  later(Duration(100), [this] { tick(); });
  send(event::Tick{});
}

void World::play_moves() {
  if (stopped_) return;
  later(move_time, [this] { play_moves(); });
  std::erase_if(order_, [&](const JobId& id) { return !playing.contains(id); });
  if (std::ssize(order_) < options_.games) ++starved_moves;
  for (int i = 0; i < std::min<int>(options_.games, std::ssize(order_)); ++i) {
    GameRecord& game = playing.at(order_[i]);
    Game& board = boards_.at(order_[i]);
    const Vertex vertex = random_move(board, random_);
    board.play(vertex);
    game.segments.push_back({{options_.worker, game.job.networks, "cpu", "fp32"},
                             {{.vertex = vertex,
                               .policy = {{vertex, Share::from(1)}},
                               .children = {{vertex, 1, {}}}}}});
    game.result = board.result();
    if (!game.result) continue;
    post(event::GameFinished{game});
    playing.erase(order_[i]);
  }
}

void World::perform(const action::FindRun& /*find*/) {
  call([] { return event::RunFound{{.name = "test"}}; },
       [](Failure why) { return event::RunNotFound{std::move(why)}; });
}

void World::perform(const action::SendLease& lease) {
  const protocol::LeaseRequest& request = requests.emplace_back(lease.request);
  const std::int64_t sequence = request.sequence;
  call(
      [=, this] {
        return event::Leased{sequence, server.lease(request)};
      },
      [=](Failure why) {
        return event::LeaseFailed{sequence, std::move(why)};
      });
}

void World::perform(const action::SendUpload& upload) {
  call(
      [=, this]() -> Event {
        if (uploads_fail || upload.upload.games.size() > max_upload_games)
          return event::UploadFailed{{"a proxy's page"}};
        if (receipts_are_empty) return event::Uploaded{};
        return event::Uploaded{server.upload(upload.upload)};
      },
      [](Failure why) { return event::UploadFailed{std::move(why)}; });
}

void World::perform(const action::LoadNetwork& load) {
  const Sha256 hash = load.network.sha256;
  EXPECT_FALSE(loaded.contains(hash));
  ++loads;
  call(
      [=, this]() -> Event {
        if (wrong_hashes) return event::DownloadFailed{hash, {"wrong hash"}, true};
        loaded.insert(hash);
        return event::NetworkLoaded{hash};
      },
      [=, this](Failure why) {
        loaded.erase(hash);
        return event::DownloadFailed{hash, std::move(why)};
      });
}

void World::perform(const action::UnloadNetwork& unload) {
  EXPECT_EQ(loaded.erase(unload.network), 1);
  for (const auto& [id, game] : playing) EXPECT_NE(game.job.networks[0], unload.network);
}

void World::perform(const action::StartGame& start) {
  const GameJob& job = start.record.job;
  EXPECT_TRUE(loaded.contains(job.networks[0]));
  EXPECT_TRUE(playing.emplace(job.id, start.record).second) << "a game was started twice";
  boards_.insert_or_assign(job.id, replay(start.record));
  std::erase(order_, job.id);
  order_.push_back(job.id);
}

void World::perform(const action::DropGame& drop) {
  playing.erase(drop.id);
}

void World::perform(const action::TakeSnapshot& /*take*/) {
  ++snapshots;
  event::Snapshot snapshot;
  for (const auto& [id, game] : playing) snapshot.games.push_back(game);
  post(std::move(snapshot));
}

void World::perform(const action::StopPlaying& /*stop*/) {
  stopped_ = true;
  perform(action::TakeSnapshot{});
}

void World::perform(const action::OpenOutbox& /*open*/) {
  event::OutboxOpened opened;
  for (const auto& [id, bytes] : outbox) opened.games.push_back({id, {bytes}});
  post(std::move(opened));
}

void World::perform(const action::SaveGames& save) {
  if (disk_full) return post(event::SaveFailed{"no space left"});
  for (const auto& [id, record] : save.games) {
    outbox[id] = record.bytes;
    saved.insert(id);
  }
  post(event::GamesSaved{});
}

void World::perform(const action::RemoveGame& remove) {
  EXPECT_TRUE(server.games.contains(remove.id)) << "a game left the outbox without a receipt";
  outbox.erase(remove.id);
}

void World::perform(const action::SetGameAside& aside) {
  outbox.erase(aside.game.id);
  set_aside[aside.game.id] = aside.reason;
}

}  // namespace rengo::testing
