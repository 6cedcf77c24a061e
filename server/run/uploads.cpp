#include "server/run/uploads.h"

namespace rengo::server {

using protocol::Receipt;
using protocol::Verdict;

GameRecord checked_record(std::string_view bytes) {
  GameRecord record = parse_record(bytes);
  for (const Segment& segment : record.segments) {
    if (segment.author.networks != record.job.networks) {
      throw Error("it was played with another network than its job names");
    }
  }
  replay(record);
  return record;
}

InspectedGame::InspectedGame(const protocol::FinishedGame& upload) : sent(&upload) {
  try {
    GameRecord checked = checked_record(upload.record.bytes);
    if (checked.job.id != upload.id) throw Error("it is the record of another job");
    if (!checked.result) throw Error("the game is not finished");
    record = std::move(checked);
  } catch (const Error& error) {
    fault = error.what();
  }
}

Receipt receive_game(const Context& context, const WorkerId& uploader, const InspectedGame& game) {
  const JobId& id = game.sent->id;
  const std::string& bytes = game.sent->record.bytes;
  if (!game.record) return {id, Verdict::refused, "the record is not valid: " + game.fault};
  if (const auto stored = context.store.game(id)) {
    if (stored->sha256 == sha256(bytes)) return {id};
    return {id, Verdict::superseded, "another record of this game came first"};
  }
  const auto job = context.store.job(id);
  if (!job || job->kind == JobKind::train) {
    return {id, Verdict::refused, "this run has issued no such game"};
  }
  if (!job->is_open() && job->state != JobState::shelved) {
    return {id, Verdict::superseded, "the game is no longer wanted"};
  }
  if (parse_record(context.store.job_content(id)).job != game.record->job) {
    return {id, Verdict::refused, "the record's job is not the one that was issued"};
  }
  store_game(context, *job, uploader, *game.record, bytes);
  return {id};
}

void store_game(const Context& context, const JobRow& job, const WorkerId& uploader,
                const GameRecord& record, const std::string& bytes) {
  RENGO_CHECK(record.result.has_value());
  const GameRow game{.id = job.id,
                     .number = job.number,
                     .match_id = job.match_id,
                     .black = job.black,
                     .white = job.white,
                     .holdout = job.holdout,
                     .moves = record.move_count(),
                     .targets = record.target_count(),
                     .authors = record.worker_count(),
                     .black_points = record.result->points_for(Color::black),
                     .uploader = uploader,
                     .finished = context.now,
                     .sha256 = sha256(bytes)};
  context.store.add_game(game, bytes);
  if (job.kind != JobKind::self_play) return;
  ++context.run.games;
  if (game.authors > 1) ++context.run.games_resumed;
  if (!game.holdout) context.run.targets += game.targets;
}

}  // namespace rengo::server
