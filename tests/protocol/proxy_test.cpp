#include "protocol/proxy.h"

#include <gtest/gtest.h>

#include <map>

#include "tests/support/errors.h"

namespace rengo::protocol {
namespace {

using ::testing::HasSubstr;

// Only text is compared here; nothing connects.
std::string choice(const std::string& url, std::map<std::string, std::string> variables) {
  const auto proxy = proxy_for(Url::parse_base(url, "--server"),
                               [&](const auto& name) { return variables[name]; });
  return proxy ? proxy->variable + " " + proxy->url.origin() : "direct";
}

TEST(Url, HasAllItsParts) {
  const Url url = Url::parse_base(" HTTPS://ann:p%40ss@Rengo.Invalid/@ann/Go// ", "--server");
  EXPECT_EQ(url.text(), "https://rengo.invalid:443/@ann/Go");
  EXPECT_EQ(percent_decoded(url.login), "ann:p@ss");
  EXPECT_EQ(Url::parse_base("[fe80::1%25eth0]:8650", "").text(), "http://[fe80::1%25eth0]:8650");
}

TEST(Proxy, TheSchemesOwnVariableComesFirstAndLowerCaseBeforeUpper) {
  std::map<std::string, std::string> set = {
      {"http_proxy", "a.invalid:1"},        {"HTTP_PROXY", "http://b.invalid/"},
      {"https_proxy", "https://c.invalid"}, {"HTTPS_PROXY", "d.invalid:4"},
      {"all_proxy", "socks5h://e.invalid"}, {"ALL_PROXY", "f.invalid:6"}};
  const auto take = [&](const char* url) {
    std::string chosen = choice(url, set);
    set[chosen.substr(0, chosen.find(' '))] = " ";
    return chosen;
  };
  EXPECT_EQ(take("https://rengo.invalid"), "https_proxy https://c.invalid:443");
  EXPECT_EQ(take("https://rengo.invalid"), "HTTPS_PROXY http://d.invalid:4");
  EXPECT_EQ(take("https://rengo.invalid"), "all_proxy socks5h://e.invalid:1080");
  EXPECT_EQ(take("http://rengo.invalid"), "http_proxy http://a.invalid:1");
  EXPECT_EQ(take("http://rengo.invalid"), "HTTP_PROXY http://b.invalid:80");
  EXPECT_EQ(take("http://rengo.invalid"), "ALL_PROXY http://f.invalid:6");
  EXPECT_EQ(take("http://rengo.invalid"), "direct");
}

TEST(Proxy, LoopbackAndWhatNoProxyListsAreReachedDirectly) {
  const std::vector<std::tuple<const char*, const char*, bool>> cases = {
      {"localhost:1", "", true},
      {"127.3.2.1", "", true},
      {"[::1]", "", true},
      {"127.rengo.invalid", "", false},
      {"go.rengo.invalid", "*", true},
      {"go.rengo.invalid", "a.invalid, RENGO.invalid", true},
      {"go.rengo.invalid", ".rengo.invalid", true},
      {"go.rengo.invalid", "*.rengo.invalid", true},
      {"go.rengo.invalid", "engo.invalid,,.", false},
      {"rengo.invalid:8650", "rengo.invalid:8650", true},
      {"rengo.invalid:8650", "rengo.invalid:80", false},
      {"192.0.2.7", "192.0.2.7", true},
      {"192.0.2.7", "192.0.2.0/29", true},
      {"192.0.2.8", "192.0.2.0/29", false},
      {"192.0.2.7", "2.7 192.0.2.7/33 ::/0", false},
      {"[2001:db8::80]", "2001:DB8::80", true},
      {"[2001:db8::7]:1", "[2001:db8::7]:1", true},
      {"[2001:db8::7]", "2001:db8::/32", true}};
  for (const auto& [url, list, is_direct] : cases) {
    for (const char* name : {"no_proxy", "NO_PROXY"}) {
      EXPECT_EQ(choice(url, {{"all_proxy", "proxy.invalid"}, {name, list}}) == "direct", is_direct)
          << url << " with " << list;
    }
  }
}

TEST(Proxy, AMalformedOneIsNamedWithoutItsPassword) {
  for (const char* value : {"ftp://ann:hunter2@a.invalid", "http://ann:1/hunter2@a.invalid",
                            "http://ann:1#hunter2@a.invalid", "ann:hunter2@a.invalid:port"}) {
    EXPECT_THAT(testing::error_of<UsageError>([&] {
                  choice("rengo.invalid", {{"HTTP_PROXY", value}});
                }),
                ::testing::AllOf(HasSubstr("HTTP_PROXY"), ::testing::Not(HasSubstr("hunter2"))));
  }
}

}  // namespace
}  // namespace rengo::protocol
