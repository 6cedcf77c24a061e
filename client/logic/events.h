#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "common/clock.h"
#include "common/log.h"
#include "engine/play/record.h"
#include "protocol/messages.h"

// All that passes between the client's logic and the world.
namespace rengo::client {

// A call that did not get its answer.
struct Failure {
  std::string message;
  std::string code;  // of the server's Problem; empty if something else answered, or nothing did
  Duration retry_after{};
};

namespace event {

struct Tick {};
struct StopRequested {};
// This machine cannot go on: a device failed, or a network or a job cannot be used.
struct Fault {
  std::string message;
};

struct RunFound {
  protocol::RunInfo info;
};
struct RunNotFound {
  Failure failure;
};
struct Leased {
  std::int64_t sequence = 0;
  protocol::LeaseReply reply;
};
struct LeaseFailed {
  std::int64_t sequence = 0;
  Failure failure;
};
struct Uploaded {
  protocol::UploadReply reply;
};
struct UploadFailed {
  Failure failure;
};

struct NetworkLoaded {
  Sha256 network;
};
struct DownloadFailed {
  Sha256 network;
  Failure failure;
  bool wrong_hash = false;
};

struct GameFinished {
  GameRecord record;
};
// Every game that finished before it was taken has been reported already.
struct Snapshot {
  std::vector<GameRecord> games;
};

struct OutboxOpened {
  std::vector<protocol::FinishedGame> games;  // what earlier processes left
};
struct GamesSaved {};
struct SaveFailed {
  std::string message;
};

}  // namespace event

using Event = std::variant<event::Tick, event::StopRequested, event::Fault, event::RunFound,
                           event::RunNotFound, event::Leased, event::LeaseFailed, event::Uploaded,
                           event::UploadFailed, event::NetworkLoaded, event::DownloadFailed,
                           event::GameFinished, event::Snapshot, event::OutboxOpened,
                           event::GamesSaved, event::SaveFailed>;

// The comments name the events that answer. Any action may also end in a Fault.
namespace action {

struct FindRun {};  // RunFound or RunNotFound
// Leased or LeaseFailed. It replaces an earlier one that is still under way.
struct SendLease {
  protocol::LeaseRequest request;
  Duration timeout{};
};
struct SendUpload {  // Uploaded or UploadFailed
  protocol::Upload upload;
};

struct LoadNetwork {  // NetworkLoaded or DownloadFailed
  protocol::NetworkInfo network;
};
struct UnloadNetwork {
  Sha256 network;
};

struct StartGame {  // GameFinished, in time
  GameRecord record;
};
struct DropGame {
  JobId id;
};
struct TakeSnapshot {};  // Snapshot
struct StopPlaying {};   // Snapshot

// These four reach the disk in order.
struct OpenOutbox {  // OutboxOpened
  RunId run;
};
struct SaveGames {  // GamesSaved or SaveFailed
  std::vector<protocol::FinishedGame> games;
};
struct RemoveGame {
  JobId id;
};
struct SetGameAside {
  protocol::FinishedGame game;
  std::string reason;
};

struct Say {
  log::Level level = log::Level::info;
  std::string text;
};
struct Exit {  // the last action
  int status = 0;
};

}  // namespace action

using Action =
    std::variant<action::FindRun, action::SendLease, action::SendUpload, action::LoadNetwork,
                 action::UnloadNetwork, action::StartGame, action::DropGame, action::TakeSnapshot,
                 action::StopPlaying, action::OpenOutbox, action::SaveGames, action::RemoveGame,
                 action::SetGameAside, action::Say, action::Exit>;
using Actions = std::vector<Action>;

template <typename... Args>
void say(Actions& out, log::Level level, fmt::format_string<Args...> format, Args&&... args) {
  out.emplace_back(action::Say{level, fmt::format(format, std::forward<Args>(args)...)});
}

}  // namespace rengo::client
