#include <gtest/gtest.h>

#include <thread>

#include "protocol/api.h"
#include "server/http/server.h"
#include "tests/server/run/harness.h"

namespace rengo::server {
namespace {

// The workers' own HTTP client against the server, over loopback.
struct Http : ::testing::Test, Harness {
  Api connect() { return Api(make_http_transport({server.url()})); }

  template <typename Call>
  static std::string code_of(Call call) {
    try {
      call();
    } catch (const ApiError& error) {
      return error.code();
    }
    return "(no error)";
  }

  HttpServer server{"127.0.0.1:0"};
  HttpServer::Service service{server, *run};
  Api api = connect();
};

TEST_F(Http, SeveralClientsAtOnceHaveEachGameStoredOnce) {
  constexpr int kClients = 6;
  constexpr int kRounds = 5;
  std::vector<std::jthread> clients(kClients);
  for (std::jthread& thread : clients) {
    thread = std::jthread([&] {
      Api own = connect();
      const Sender from{kVersion, own.run_info().run, WorkerId::random()};
      for (int round = 0; round < kRounds; ++round) {
        const LeaseReply reply = own.lease({from, Role::player, round, {}, 2});
        parse_network(own.download({reply.best.sha256, reply.best.size}));
        Upload games{from};
        for (const LeasedJob& job : reply.jobs) {
          games.games.push_back(
              {job.id, {serialize_record(testing::extended(record_of(job), from.worker, round))}});
        }
        const auto receipts = own.upload(games).receipts;
        EXPECT_EQ(own.upload(games).receipts, receipts);
      }
    });
  }
  clients.clear();
  EXPECT_EQ(status().games, kClients * kRounds * 2);
}

TEST_F(Http, ATrainersFilesTravelBothWays) {
  self_play(4);
  const LeasedJob job = train_job().value();
  std::string state(5 * kMiB, '\0');
  for (std::size_t i = 0; i < state.size(); ++i) state[i] = static_cast<char>(i % 251);
  EXPECT_EQ(code_of([&] { api.put_file(job.id, job.epoch + 1, state); }), kLeaseLost);
  const TrainResult result{api.put_file(job.id, job.epoch, serialize_network(fresh_network())),
                           api.put_file(job.id, job.epoch, state)};
  EXPECT_EQ(api.report({sender(trainer), job.id, job.epoch, result}).verdict, Verdict::stored);
  EXPECT_TRUE(api.download({result.state, std::ssize(state)}) == state);
  EXPECT_EQ(status().best.sha256, result.network);
}

TEST_F(Http, RefusalsKeepTheirCodes) {
  EXPECT_EQ(code_of([&] { api.download({sha256("nothing"), 7}); }), kNotFound);
  EXPECT_EQ(code_of([&] { api.lease({}); }), kWrongRun);
  const Upload flood{sender({}), std::vector<FinishedGame>(kMaxGamesPerUpload + 1)};
  EXPECT_EQ(code_of([&] { api.upload(flood); }), kTooLarge);
}

}  // namespace
}  // namespace rengo::server
