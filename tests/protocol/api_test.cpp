#include "protocol/api.h"

#include <gtest/gtest.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <thread>

#include "engine/network/architecture.h"
#include "tests/support/errors.h"

namespace rengo::protocol {
namespace {

using namespace std::chrono_literals;

// A loopback server that answers one request with fixed bytes, or with silence.
class OneReply {
 public:
  explicit OneReply(std::string reply) : listener_(socket(AF_INET, SOCK_STREAM, 0)) {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    RENGO_CHECK(bind(listener_.get(), generic, size) == 0 && listen(listener_.get(), 1) == 0 &&
                getsockname(listener_.get(), generic, &size) == 0);
    port_ = ntohs(address.sin_port);
    thread_ = std::jthread([this, reply = std::move(reply)] {
      const Descriptor peer(accept(listener_.get(), nullptr, nullptr));
      send(peer.get(), reply.data(), reply.size(), MSG_NOSIGNAL);
      for (char byte = 0; recv(peer.get(), &byte, 1, 0) == 1;) request_ += byte;
    });
  }
  OneReply(int status, const std::string& body, const std::string& headers = "")
      : OneReply(fmt::format("HTTP/1.1 {} X\r\nContent-Length: {}\r\n{}\r\n{}", status, body.size(),
                             headers, body)) {}
  ~OneReply() { shutdown(listener_.get(), SHUT_RDWR); }

  Api api() const { return Api(make_http_transport({fmt::format("127.0.0.1:{}/prefix/", port_)})); }
  const std::string& request() {
    thread_.join();
    return request_;
  }

 private:
  Descriptor listener_;
  int port_ = 0;
  std::string request_;
  std::jthread thread_;
};

ApiError upload_failure(const OneReply& server, const CallOptions& options = {}) {
  try {
    server.api().upload({}, options);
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
  const std::string& request = server.request();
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

TEST(Api, ASilentServerMeetsTheDeadlineOrTheCancel) {
  EXPECT_THAT(upload_failure(OneReply(""), {.timeout = 50ms}).what(),
              ::testing::HasSubstr("timed out"));
  std::stop_source source;
  const std::jthread canceller([&] {
    std::this_thread::sleep_for(50ms);
    source.request_stop();
  });
  EXPECT_THAT(upload_failure(OneReply(""), {source.get_token(), 1h}).what(),
              ::testing::HasSubstr("aborted"));
}

TEST(Api, DownloadsAreVerifiedAndBounded) {
  const FileInfo file{sha256("weights"), 7};
  EXPECT_EQ(OneReply(200, "weights").api().download(file), "weights");
  EXPECT_ERROR(OneReply(200, "wrights").api().download(file), "wrong hash");
  EXPECT_ERROR(OneReply(200, std::string(100000, 'w')).api().download(file), "limit");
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
