#include "protocol/transport.h"

#include <dlfcn.h>
#include <gtest/gtest.h>
#include <netdb.h>

#include <atomic>
#include <future>

#include "tests/support/errors.h"
#include "tests/support/loopback.h"
#include "tests/support/scratch.h"

namespace {

std::atomic<int> lookups = 0;
std::atomic<bool> lookups_hang = false;

}  // namespace

// Takes the place of the C library's for libcurl, so that no name is ever really looked up.
extern "C" int getaddrinfo(const char* /*name*/, const char* /*service*/, const addrinfo* /*req*/,
                           addrinfo** /*pai*/) {
  ++lookups;
  lookups.notify_all();
  lookups_hang.wait(true);
  return EAI_NONAME;
}

namespace rengo::protocol {
namespace {

using namespace std::chrono_literals;
using ::testing::AllOf;
using ::testing::HasSubstr;
using testing::http_reply;
using testing::Listener;
using testing::LoopbackServer;
using ::testing::Not;
using testing::Peer;
using ::testing::StartsWith;

HttpRequest post(std::string_view body = "moves") {
  return {"POST", "/call", "text/plain", body, 1h, kMiB, 1h};
}

std::string redirect(const std::string& location, int status = 307) {
  return http_reply(status, "moved", "Location: " + location + "\r\n");
}

std::string failure_at(const std::string& url, const HttpRequest& request = post()) {
  return testing::error_of([&] { make_http_transport({url})->send(request, {}); });
}

// A request under way. Its deadline is an hour off, so a cancel that waits for it hangs the test.
class Call {
 public:
  explicit Call(std::unique_ptr<Transport> transport, const HttpRequest& request = post())
      : outcome_(std::async(std::launch::async, [&, request, own = std::move(transport)]() mutable {
          return testing::error_of(
              [&] { std::exchange(own, {})->send(request, stop_.get_token()); });
        })) {}

  // Returns the error, once the transport is destroyed.
  std::string cancel() {
    stop_.request_stop();
    return outcome_.get();
  }

 private:
  std::stop_source stop_;
  std::future<std::string> outcome_;
};

TEST(Transport, NamesALookupThatFailsAndLeavesOneThatHangs) {
  ASSERT_EQ(dlsym(RTLD_DEFAULT, "getaddrinfo"), reinterpret_cast<void*>(&getaddrinfo));
  // Direct, as the environment may name a proxy.
  const auto transport = [] { return make_direct_transport("rengo.invalid:1", "--server"); };
  EXPECT_ERROR(transport()->send(post(), {}), "looking up the name of rengo.invalid:1 failed");

  lookups = 0;
  lookups_hang = true;
  Call call(transport());
  lookups.wait(0);
  EXPECT_THAT(call.cancel(), StartsWith("looking up the name of rengo.invalid:1 failed: aborted"));
  lookups_hang = false;
  lookups_hang.notify_all();
}

TEST(Transport, NamesAConnectionThatFailsWithoutThePassword) {
  const Listener closed;
  closed.shut_down();
  EXPECT_THAT(failure_at("http://ann:hunter2@" + closed.address()),
              AllOf(StartsWith("connecting to " + closed.address() + " failed: "),
                    HasSubstr("that the server is running"), Not(HasSubstr("hunter2"))));
}

TEST(Transport, LeavesAConnectionThatIsNeverTaken) {
  const Listener full(0);
  const Peer filler = full.connect();
  HttpRequest brief = post();
  brief.timeout = 50ms;
  EXPECT_THAT(failure_at(full.address(), brief),
              StartsWith("connecting to " + full.address() + " failed: timed out after 0.05 s"));
  EXPECT_THAT(Call(make_http_transport({full.address()})).cancel(), HasSubstr("aborted"));
}

TEST(Transport, ACancelEndsEachLaterStep) {
  const std::string large(64 * kMiB, 'x');  // more than the sockets hold
  for (const auto& [scheme, body, step] : {std::tuple<std::string, std::string_view, std::string>{
                                               "https://", "", "the TLS handshake with "},
                                           {"http://", large, "sending to "},
                                           {"http://", "", "waiting for the reply from "}}) {
    const Listener silent;
    Call call(make_http_transport({scheme + silent.address()}), post(body));
    const Peer peer = silent.accept();
    peer.receive();
    EXPECT_THAT(call.cancel(), StartsWith(step + silent.address() + " failed: aborted"));
  }

  const Listener slow;
  std::promise<void> has_begun;
  HttpRequest request = post();
  request.take_piece = [&](const auto&...) { return has_begun.set_value(), true; };
  Call call(make_http_transport({slow.address()}), request);
  const Peer peer = slow.accept();
  peer.send("HTTP/1.1 200 X\r\nContent-Length: 2\r\n\r\nx");
  has_begun.get_future().wait();
  EXPECT_THAT(call.cancel(), StartsWith("receiving the reply from " + slow.address()));
}

TEST(Transport, TellsNoReplyFromABrokenOne) {
  const std::string reply = http_reply(200, "whole");
  const LoopbackServer server({"", reply.substr(0, reply.size() - 1), "SSH-2.0-OpenSSH\r\n",
                               http_reply(200, std::string(kMiB + 1, 'x'))});
  EXPECT_THAT(failure_at(server.address()), StartsWith("waiting for the reply from"));
  for (int i = 0; i < 3; ++i)
    EXPECT_THAT(failure_at(server.address()), StartsWith("receiving the reply from")) << i;
}

TEST(Transport, ARedirectKeepsTheMethodTheBodyAndWithinTheOriginTheToken) {
  for (const int status : {301, 302, 303, 307, 308}) {
    const LoopbackServer server(
        std::vector{redirect("../new?a=b", status), http_reply(200, "fine")});
    const auto transport = make_http_transport({server.address() + "/old/", " s3cret\r\n"});
    EXPECT_EQ(transport->send(post(), {}).body, "fine");
    const auto requests = server.requests();
    EXPECT_THAT(requests.at(0), StartsWith("POST /old/call "));
    EXPECT_THAT(requests.at(1), AllOf(StartsWith("POST /new?a=b "), ::testing::EndsWith("moves"),
                                      HasSubstr("\r\nAuthorization: Bearer s3cret\r\n")));
  }
}

TEST(Transport, NoSecretFollowsARedirectToAnotherPortOrBackFromIt) {
  for (const Connection& secret : {Connection{"", "s3cret"}, Connection{"ann:p%40ss@"}}) {
    std::promise<std::string> away;
    const LoopbackServer home([&](const std::string& request, const Peer& peer) {
      peer.send(request.starts_with("POST /call ") ? redirect(away.get_future().get())
                                                   : http_reply(401, ""));
    });
    const LoopbackServer other(std::vector{redirect("http://" + home.address() + "/back")});
    away.set_value("http://" + other.address());
    const HttpReply reply =
        make_http_transport({secret.url + home.address(), secret.token})->send(post(), {});
    EXPECT_THAT(home.requests().at(0),
                HasSubstr(secret.token.empty() ? "Basic YW5uOnBAc3M=" : "Bearer s3cret"));
    EXPECT_THAT(other.requests().at(0), Not(HasSubstr("Authorization")));
    EXPECT_THAT(home.requests().at(1), Not(HasSubstr("Authorization")));
    EXPECT_THAT(reply.detour, HasSubstr("no token or password is sent"));
  }
}

TEST(Transport, RedirectsAreBoundedAndStayWithHttp) {
  const LoopbackServer circle(std::vector{redirect("/again")});
  EXPECT_THAT(failure_at(circle.address()), HasSubstr("redirects more than 5 times"));
  EXPECT_EQ(circle.requests().size(), 6);
  const LoopbackServer odd(std::vector{redirect("ftp://" + circle.address())});
  EXPECT_THAT(failure_at(odd.address()), HasSubstr("not an HTTP address"));
  EXPECT_EQ(make_direct_transport(circle.address(), "--url")->send(post(), {}).status, 307);
  EXPECT_EQ(circle.requests().size(), 7);
}

TEST(Connection, WhatIsUnusableIsAUsageErrorThatShowsNoSecret) {
  const testing::ScratchFolder scratch;
  const auto file = [&](const char* name, std::string_view content) {
    write_file_durably(scratch.path() / name, content);
    return (scratch.path() / name).string();
  };
  const std::string url = "127.0.0.1:1";
  const std::vector<std::pair<Connection, std::string>> cases = {
      {{url, "hunter2\r\nX-More: 1"}, "--token"},
      {{url, std::string("hunter2\0x", 9)}, "--token"},
      {{url, "hunter2\x7f"}, "--token"},
      {{url, "hunter2 more"}, "--token"},
      {{url, "hunter2" + std::string(5000, 'x')}, "--token"},
      {{"ann:hunter2@" + url, "hunter2"}, "only one"},
      {{"ftp://ann:hunter2@" + url}, "--server"},
      {{"http://ann:hunter2@x@" + url}, "percent-encode"},
      {{"http://ann:12/hunter2@" + url}, "percent-encode"},
      {{"http://ann:hunter2#@" + url}, "percent-encode"},
      {{url, "", scratch.path() / "missing"}, "--ca-file: cannot read"},
      {{url, "", scratch.path()}, "--ca-file: cannot read"},
      {{url, "", file("empty", "")}, "not a PEM file"},
      {{url, "", file("text", "hunter2")}, "not a PEM file"},
      {{url, "", file("cut", "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n")},
       "not a PEM file"}};
  for (const auto& one : cases) {
    EXPECT_THAT(testing::error_of<UsageError>([&] { make_http_transport(one.first); }),
                AllOf(HasSubstr(one.second), Not(HasSubstr("hunter2"))));
  }
}

}  // namespace
}  // namespace rengo::protocol
