#include "protocol/api.h"

#include <gtest/gtest.h>

#include <atomic>
#include <thread>

#include "engine/network/architecture.h"
#include "tests/support/errors.h"
#include "tests/support/loopback.h"

namespace rengo::protocol {
namespace {

using namespace std::chrono_literals;

// Answers every request alike.
struct OneReply : testing::LoopbackServer {
  OneReply(int status, const std::string& body, const std::string& headers = "")
      : LoopbackServer(std::vector{testing::http_reply(status, body, headers)}) {}

  Api api() const { return Api(make_http_transport({address() + "/prefix/"})); }
};

ApiError upload_failure(const OneReply& server) {
  try {
    server.api().upload({});
  } catch (const ApiError& error) {
    return error;
  }
  return ApiError("it succeeded", "none");
}

TEST(Api, PostsJsonBelowThePrefixAndReadsTheReply) {
  const Receipt receipt{JobId::random(), Verdict::refused, "move 3 is illegal"};
  OneReply server(200, encode(UploadReply{{receipt}}));
  const Upload upload{{}, {{receipt.id, {std::string("\0\xff", 2)}}}};
  EXPECT_TRUE(server.api().upload(upload).receipts == std::vector{receipt});
  const std::string request = server.requests().at(0);
  EXPECT_TRUE(request.starts_with("POST /prefix/api/v1/games ")) << request;
  EXPECT_TRUE(decode<Upload>(request.substr(request.find('{'))).games[0].record ==
              upload.games[0].record);
}

TEST(Api, AProxysPageIsNeitherAReceiptNorARefusal) {
  for (const int status : {200, 404, 413, 502}) {
    EXPECT_TRUE(upload_failure(OneReply(status, "<html>Sorry</html>")).is_transient()) << status;
    const OneReply gateway(status, R"({"error": "not_found", "message": "no route"})");
    EXPECT_TRUE(upload_failure(gateway).is_transient()) << status;
  }
}

TEST(Api, ProblemsKeepTheirCodeAndRetryAfter) {
  const ApiError refusal =
      upload_failure(OneReply(409, encode(Problem{"wrong_run", "another\nrun"})));
  EXPECT_FALSE(refusal.is_transient());
  EXPECT_EQ(refusal.code(), kWrongRun);
  EXPECT_STREQ(refusal.what(), "another run");
  const ApiError busy =
      upload_failure(OneReply(503, encode(Problem{"unavailable"}), "Retry-After: 7\r\n"));
  EXPECT_TRUE(busy.is_transient());
  EXPECT_EQ(busy.retry_after(), 7s);
}

TEST(Api, DownloadsAreVerifiedAndBounded) {
  const FileInfo file{sha256("weights"), 7};
  EXPECT_EQ(OneReply(200, "weights").api().download(file), "weights");
  EXPECT_ERROR(OneReply(200, "wrights").api().download(file), "wrong hash");
  EXPECT_ERROR(OneReply(200, std::string(100000, 'w')).api().download(file), "limit");
}

TEST(Api, OnlyADownloadThatStallsIsCutOff) {
  const std::string bytes(30, 'w');
  const FileInfo file{sha256(bytes), std::ssize(bytes)};
  const std::string reply = testing::http_reply(200, bytes);
  const testing::LoopbackServer stalling([&](const auto&, const testing::Peer& peer) {
    peer.send(reply.substr(0, reply.size() - 1));
    peer.await_close();
  });
  EXPECT_ERROR(Api(make_http_transport({stalling.address()})).download(file, {.timeout = 50ms}),
               "stalled for 0.05 s");

  // The whole takes three timeouts. A busy machine can stall it in earnest, and then gets longer.
  for (Duration timeout = 200ms;; timeout *= 2) {
    std::atomic<bool> was_steady = true;
    std::string outcome;
    {
      SteadyTime last = steady_now();
      const testing::LoopbackServer slow([&](const auto&, const testing::Peer& peer) {
        peer.send(reply.substr(0, reply.size() - bytes.size()));
        for (const char byte : bytes) {
          std::this_thread::sleep_for(timeout / 10);
          peer.send({&byte, 1});
          const SteadyTime now = steady_now();
          if (now - std::exchange(last, now) > timeout / 2) was_steady = false;
        }
      });
      outcome = testing::error_of(
          [&] { Api(make_http_transport({slow.address()})).download(file, {.timeout = timeout}); });
    }
    if (!was_steady) continue;
    EXPECT_EQ(outcome, "(nothing was thrown)");
    return;
  }
}

TEST(Api, RefusesAnotherProtocolAndAddressesThatAreNotHttp) {
  EXPECT_ERROR(OneReply(200, encode(RunInfo{.protocol = 99})).api().run_info(), "protocol 99");
  for (const char* url :
       {"", "http:/127.0.0.1:1", "file:///tmp", "http://", "127.0.0.1:99999", "127.0.0.1/?a"}) {
    EXPECT_THROW(make_http_transport({url}), UsageError) << url;
  }
}

TEST(Messages, ATrainTaskCarriesItsGraph) {
  const Graph graph = rengo_graph(2, 8);
  const TrainTask task{.graph = GraphDescription::of(graph),
                       .losses = {{"score", LossKind::huber, 2, 3}}};
  const auto reply =
      decode<LeaseReply>(encode(LeaseReply{.jobs = {{.epoch = 4, .training = task}}}));
  EXPECT_FALSE(reply.jobs[0].record);
  EXPECT_TRUE(reply.jobs[0].training->graph.to_graph() == graph);
  EXPECT_EQ(reply.jobs[0].training->losses[0].kind, LossKind::huber);
}

}  // namespace
}  // namespace rengo::protocol
