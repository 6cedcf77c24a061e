#include "protocol/proxy.h"

#include <arpa/inet.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "common/error.h"
#include "common/text.h"

namespace rengo::protocol {
namespace {

constexpr std::array<std::string_view, 6> kSchemes = {"http",    "https",  "socks4",
                                                      "socks4a", "socks5", "socks5h"};

// The 32 or 128 bits of a numeric address, as '0' and '1'; empty for a name.
std::string bits_of(std::string_view host) {
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  const bool is_v6 = host.find(':') != host.npos;
  std::array<unsigned char, 16> bytes{};
  if (inet_pton(is_v6 ? AF_INET6 : AF_INET, std::string(host).c_str(), bytes.data()) != 1)
    return {};
  std::string bits;
  for (int i = 0; i < (is_v6 ? 16 : 4); ++i) bits += fmt::format("{:08b}", bytes[i]);
  return bits;
}

bool is_in_range(const std::string& bits, std::string_view range) {
  const auto slash = range.find('/');
  const std::string first = bits_of(range.substr(0, slash));
  const std::int64_t length =
      slash == range.npos ? std::ssize(bits) : parse_integer(range.substr(slash + 1)).value_or(-1);
  return first.size() == bits.size() && length >= 0 && length <= std::ssize(bits) &&
         bits.starts_with(first.substr(0, length));
}

// An entry of no_proxy is "*", a domain, an address or a range of them, with or without a port.
bool covers(std::string_view entry, const Url& target) {
  if (entry == "*") return true;
  if (entry.ends_with(":" + target.port) && bits_of(entry).empty())
    entry.remove_suffix(target.port.size() + 1);
  if (const std::string bits = bits_of(target.host); !bits.empty()) return is_in_range(bits, entry);
  entry.remove_prefix(std::min(entry.find_first_not_of("*."), entry.size()));
  return ("." + target.host).ends_with("." + std::string(entry));
}

bool is_exempt(const Url& target, const Environment& environment) {
  std::string list = environment("no_proxy");
  if (trim(list).empty()) list = environment("NO_PROXY");
  list = lower_case(list);
  std::ranges::replace(list, ',', ' ');
  return std::ranges::any_of(split_words(list), [&](auto entry) { return covers(entry, target); });
}

}  // namespace

std::string process_environment(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value == nullptr ? "" : value;
}

std::optional<Proxy> proxy_for(const Url& target, const Environment& environment) {
  // A proxy would reach its own loopback, not ours.
  if (target.is_loopback() || is_exempt(target, environment)) return std::nullopt;
  const std::string own = target.scheme + "_proxy";
  for (const std::string& name :
       std::array<std::string, 4>{own, upper_case(own), "all_proxy", "ALL_PROXY"}) {
    const std::string value = environment(name);
    if (trim(value).empty()) continue;
    const std::optional<Url> url = Url::parse(value);
    if (!url || std::ranges::count(kSchemes, url->scheme) == 0 || url->target != "/" ||
        value.find('#') != value.npos) {
      throw UsageError(
          "{}: {} is not a proxy's address; write it like http://USER:PASSWORD@HOST:3128, with "
          "the password percent-encoded",
          name, excerpt_of_url(value));
    }
    return Proxy{*url, name};
  }
  return std::nullopt;
}

}  // namespace rengo::protocol
