#include "protocol/url.h"

#include <curl/curl.h>

#include "common/error.h"
#include "common/text.h"
#include "protocol/owned.h"

namespace rengo::protocol {
namespace {

// In "http://ann:12/34@host" the password has a bare slash, and would pass for a port and a path.
bool has_stray_login(std::string_view target) {
  const auto at = target.rfind('@');
  return at != target.npos && !target.substr(0, at).ends_with('/');
}

}  // namespace

std::optional<Url> Url::parse(std::string_view given) {
  std::string text(trim(given));
  if (text.find(":/") == std::string::npos) text.insert(0, "http://");
  const Owned<CURLU, curl_url_cleanup> parsed(curl_url());
  if (text.find("://") == std::string::npos || text.find('\0') != std::string::npos ||
      curl_url_set(parsed.get(), CURLUPART_URL, text.c_str(), CURLU_NON_SUPPORT_SCHEME) !=
          CURLUE_OK) {
    return std::nullopt;
  }
  const auto part = [&](CURLUPart which, const std::string& before = {}) {
    char* value = nullptr;
    curl_url_get(parsed.get(), which, &value, 0);
    const Owned<char, curl_free> owner(value);
    return value == nullptr ? std::string() : before + value;
  };
  Url url{lower_case(part(CURLUPART_SCHEME)), lower_case(part(CURLUPART_HOST)),
          part(CURLUPART_PORT), part(CURLUPART_PATH) + part(CURLUPART_QUERY, "?"),
          part(CURLUPART_USER) + part(CURLUPART_PASSWORD, ":")};
  if (url.host.empty()) return std::nullopt;
  // A link-local IPv6 address names its interface.
  url.host.insert(url.host.size() - 1, part(CURLUPART_ZONEID, "%25"));
  if (url.port.empty()) url.port = url.scheme == "https" ? "443" : url.is_http() ? "80" : "1080";
  return url;
}

Url Url::parse_base(std::string_view text, std::string_view flag) {
  std::optional<Url> url = parse(text);
  if (!url || !url->is_http() || text.find_first_of("?#") != text.npos ||
      has_stray_login(url->target)) {
    throw UsageError("{}: {} is not a server's address; write it like http://127.0.0.1:8650{}",
                     flag, excerpt_of_url(text),
                     text.find('@') == text.npos ? "" : ", and percent-encode a password");
  }
  while (url->target.ends_with('/')) url->target.pop_back();
  return *url;
}

bool Url::is_loopback() const {
  return host == "localhost" || host.ends_with(".localhost") || host == "[::1]" ||
         (host.starts_with("127.") && host.find_first_not_of("0123456789.") == host.npos);
}

std::string percent_decoded(const std::string& text) {
  int size = 0;
  const Owned<char, curl_free> decoded(curl_easy_unescape(nullptr, text.c_str(), 0, &size));
  return {decoded.get(), static_cast<std::size_t>(size)};
}

std::string excerpt_of_url(std::string_view text) {
  const auto at = text.rfind('@');
  return at == text.npos ? excerpt(text) : excerpt("..." + std::string(text.substr(at)));
}

}  // namespace rengo::protocol
