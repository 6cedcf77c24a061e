#include <gtest/gtest.h>

#include <deque>
#include <future>

#include "client/cloud/metadata.h"
#include "client/cloud/watcher.h"
#include "common/text.h"
#include "tests/support/errors.h"
#include "tests/support/loopback.h"

namespace rengo::client {
namespace {

using namespace std::chrono_literals;
using protocol::HttpReply;
using protocol::HttpRequest;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

const HttpReply kSilence;

// A metadata service that is no more than a list of replies.
struct Service : ::testing::Test {
  struct Wire final : protocol::Transport {
    explicit Wire(Service& owner) : service(owner) {}
    HttpReply send(const HttpRequest& request, std::stop_token /*cancel*/) override {
      service.asked.push_back(
          fmt::format("{} {} [{}]", request.method, request.path, join(request.headers, ", ")));
      service.patience = std::min(request.timeout, request.stall_timeout);
      RENGO_CHECK(!service.replies.empty());
      HttpReply reply = service.replies.front();
      service.replies.pop_front();
      if (reply.status == 0) throw Error("timed out");
      return reply;
    }
    Service& service;
  };

  // The notice, "quiet", or the error.
  std::string check(std::deque<HttpReply> script) {
    replies = std::move(script);
    asked.clear();
    try {
      return metadata->check({}).value_or("quiet");
    } catch (const Error& error) {
      return fmt::format("error: {}", error.what());
    }
  }

  std::unique_ptr<Metadata> metadata;
  std::deque<HttpReply> replies;
  std::vector<std::string> asked;  // in the last check
  Duration patience{};             // of the last request
};

TEST_F(Service, GceReadsThenWaitsAndBelievesOnlyTheBody) {
  metadata = gce_metadata(std::make_unique<Wire>(*this));
  const auto request = [](const std::string& query) {
    return ElementsAre("GET /computeMetadata/v1/instance/preempted" + query +
                       " [Metadata-Flavor: Google]");
  };
  EXPECT_EQ(check({{.status = 200, .body = "FALSE", .etag = "a1&b"}}), "quiet");
  EXPECT_THAT(asked, request(""));
  EXPECT_EQ(check({{200, "FALSE\n"}}), "quiet");
  EXPECT_THAT(asked, request("?wait_for_change=true&timeout_sec=15&last_etag=a1%26b"));
  EXPECT_GT(patience, 15s);
  EXPECT_EQ(check({{503, "TRUE"}}), "error: it answers with HTTP status 503");
  EXPECT_THAT(asked, request("?wait_for_change=true&timeout_sec=2"));
  EXPECT_THAT(check({{200, "<p>TRUE"}}), HasSubstr("not TRUE or FALSE"));
  EXPECT_THAT(asked, request(""));
  EXPECT_EQ(check({{200, "TRUE"}}), "Google Cloud is preempting this VM");
}

const std::string kAwsPut = "PUT /latest/api/token [X-aws-ec2-metadata-token-ttl-seconds: 21600]";

std::string aws_get(const std::string& token) {
  return fmt::format("GET /latest/meta-data/spot/instance-action [{}]",
                     token.empty() ? "" : "X-aws-ec2-metadata-token: " + token);
}

TEST_F(Service, AwsKeepsItsTokenUntilItIsRefused) {
  metadata = aws_metadata(std::make_unique<Wire>(*this));
  EXPECT_EQ(check({{200, "one\n"}, {404}}), "quiet");
  EXPECT_THAT(asked, ElementsAre(kAwsPut, aws_get("one")));
  EXPECT_EQ(check({{401}, {200, "two"}, {404}}), "quiet");
  EXPECT_THAT(asked, ElementsAre(aws_get("one"), kAwsPut, aws_get("two")));
  for (const char* body : {"", "<html>", "{}", "[]", R"({"action": "none"})", R"({"action": 1})"})
    EXPECT_THAT(check({{200, body}}), HasSubstr("error: ")) << body;
  for (const std::string action : {"stop", "terminate", "hibernate"}) {
    EXPECT_EQ(check({{200, R"({"time": "2030-01-01T00:00:00Z", "action": ")" + action + "\"}"}}),
              "AWS is about to " + action + " this instance");
  }
}

TEST_F(Service, AwsDoesWithoutATokenWhereItMay) {
  for (const HttpReply& no_token : {kSilence, HttpReply{403}, HttpReply{200, "a\r\nB: c"}}) {
    metadata = aws_metadata(std::make_unique<Wire>(*this));
    EXPECT_EQ(check({no_token, {404}}), "quiet");
    EXPECT_THAT(asked, ElementsAre(kAwsPut, aws_get("")));
    EXPECT_THAT(check({{401}, no_token, {401}}), HasSubstr("hop limit"));
    EXPECT_EQ(check({{200, "late"}, {404}}), "quiet");
    EXPECT_THAT(asked, ElementsAre(kAwsPut, aws_get("late")));
  }
}

HttpReply azure_events(const std::string& type, const std::string& machine) {
  return {200, fmt::format(R"({{"DocumentIncarnation": 2, "Events": [{{}}, {{"EventType": "{}",
                               "Resources": ["other", "{}"], "NotBefore": ""}}]}})",
                           type, machine)};
}

TEST_F(Service, AzureStopsOnlyForTheEndOfThisVm) {
  metadata = azure_metadata(std::make_unique<Wire>(*this));
  EXPECT_THAT(check({{200, R"({"compute": {"name": ""}})"}}), HasSubstr("this VM's name"));
  EXPECT_EQ(check({{200, R"({"compute": {"name": "Set_1"}})"}, kSilence}), "error: timed out");
  EXPECT_THAT(asked,
              ElementsAre("GET /metadata/instance?api-version=2021-02-01 [Metadata: true]",
                          "GET /metadata/scheduledevents?api-version=2020-07-01 [Metadata: true]"));
  EXPECT_EQ(check({{200, R"({"DocumentIncarnation": 1, "Events": []})"}}), "quiet");
  EXPECT_GT(patience, 2min);
  for (const char* type : {"Freeze", "Reboot", "Redeploy", "Newer"})
    EXPECT_EQ(check({azure_events(type, "Set_1")}), "quiet") << type;
  EXPECT_LT(patience, 30s);
  EXPECT_EQ(check({azure_events("Preempt", "Set_10")}), "quiet");
  EXPECT_THAT(check({{200, "{}"}}), HasSubstr("error: "));
  EXPECT_EQ(check({azure_events("Preempt", "set_1")}), "Azure is preempting this VM");
  EXPECT_EQ(check({azure_events("Terminate", "Set_1")}), "Azure is about to delete this VM");
}

// As text only: no watcher in a test is ever without a loopback URL.
TEST(CloudSettings, OnlyANamedCloudHasAnAddress) {
  EXPECT_EQ(CloudSettings{}.metadata_url(), "");
  EXPECT_EQ((CloudSettings{"off", "http://127.0.0.1:1"}.metadata_url()), "");
  EXPECT_EQ((CloudSettings{"aws", "http://127.0.0.1:1"}.metadata_url()), "http://127.0.0.1:1");
  EXPECT_EQ(CloudSettings{"gce"}.metadata_url(), "http://metadata.google.internal");
  EXPECT_EQ(CloudSettings{"aws"}.metadata_url(), "http://169.254.169.254");
  EXPECT_EQ(CloudSettings{"azure"}.metadata_url(), "http://169.254.169.254");
}

TEST(PreemptionWatcher, WarnsOnceFollowsNoRedirectAndGivesOneNotice) {
  const testing::LoopbackServer mock(std::vector{
      testing::http_reply(302, "", "Location: /elsewhere\r\n"),
      testing::http_reply(200, "TRUE" + std::string(kMiB, ' ')), testing::http_reply(200, "TRUE")});
  std::promise<std::string> notice;  // a second one would throw
  ::testing::internal::CaptureStderr();
  {
    const PreemptionWatcher watcher({"gce", mock.address()},
                                    [&](const std::string& what) { notice.set_value(what); });
    EXPECT_EQ(notice.get_future().get(), "Google Cloud is preempting this VM");
  }
  const std::string log = ::testing::internal::GetCapturedStderr();
  EXPECT_THAT(log, HasSubstr("HTTP status 302"));
  EXPECT_EQ(std::ranges::count(log, '\n'), 1) << log;
  EXPECT_THAT(mock.requests(), ::testing::Each(HasSubstr("/preempted HTTP")));
  EXPECT_EQ(mock.requests().size(), 3);
}

TEST(PreemptionWatcher, EndsInSilenceInTheMiddleOfARequest) {
  for (const char* cloud : {"gce", "aws", "azure"}) {
    const testing::Listener mock;
    std::optional<PreemptionWatcher> watcher;
    ::testing::internal::CaptureStderr();
    watcher.emplace(CloudSettings{cloud, mock.address()}, [](const auto&) { ADD_FAILURE(); });
    const testing::Peer peer = mock.accept();
    peer.receive();
    watcher.reset();
    EXPECT_THAT(::testing::internal::GetCapturedStderr(), ::testing::Not(HasSubstr("aborted")));
  }
}

}  // namespace
}  // namespace rengo::client
