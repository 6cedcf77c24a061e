#include "protocol/transport.h"

#include <curl/curl.h>

#include <array>

#include "common/text.h"
#include "common/version.h"

namespace rengo::protocol {
namespace {

constexpr long kConnectTimeoutSeconds = 20;
constexpr long kStallSeconds = 120;
constexpr long kMaxRedirects = 5;

template <typename T, auto Free>
struct Deleter {
  void operator()(T* pointer) const { Free(pointer); }
};
template <typename T, auto Free>
using Owned = std::unique_ptr<T, Deleter<T, Free>>;

struct BaseUrl {
  std::string text;  // without a slash at its end
  bool is_loopback = false;
};

BaseUrl parse_base_url(std::string_view given) {
  std::string text(trim(given));
  if (text.find(":/") == std::string::npos) text.insert(0, "http://");
  const Owned<CURLU, curl_url_cleanup> url(curl_url());
  const bool parsed = curl_url_set(url.get(), CURLUPART_URL, text.c_str(), 0) == CURLUE_OK;
  const auto part = [&](CURLUPart which) {
    char* value = nullptr;
    curl_url_get(url.get(), which, &value, 0);
    const Owned<char, curl_free> owner(value);
    return lower_case(value == nullptr ? "" : value);
  };
  if (!parsed || text.find("://") == std::string::npos ||
      (part(CURLUPART_SCHEME) != "http" && part(CURLUPART_SCHEME) != "https") ||
      text.find_first_of("?#") != std::string::npos) {
    throw UsageError("{} is not a server's address; write it like http://127.0.0.1:8650",
                     excerpt(given));
  }
  while (text.ends_with('/')) text.pop_back();
  const std::string host = part(CURLUPART_HOST);
  return {text,
          host == "localhost" || host == "[::1]" ||
              (host.starts_with("127.") && host.find_first_not_of("0123456789.") == host.npos)};
}

struct Sink {
  std::string body;
  std::size_t max_bytes = 0;
  bool overflowed = false;

  static std::size_t write(char* data, std::size_t /*one*/, std::size_t count, void* self) {
    Sink& sink = *static_cast<Sink*>(self);
    sink.overflowed = sink.body.size() + count > sink.max_bytes;
    if (sink.overflowed) return 0;
    sink.body.append(data, count);
    return count;
  }
};

class CurlTransport final : public Transport {
 public:
  explicit CurlTransport(const std::string& base_url) : base_(parse_base_url(base_url)) {
    RENGO_CHECK(easy_ && multi_);
  }

  HttpReply send(const HttpRequest& request, std::stop_token cancel) override {
    // "Expect:" turns off the round trip that curl would make before a large body.
    const Owned<curl_slist, curl_slist_free_all> headers(curl_slist_append(
        curl_slist_append(nullptr, "Expect:"), ("Content-Type: " + request.content_type).c_str()));
    Sink sink{.max_bytes = request.max_reply_bytes};
    std::array<char, CURL_ERROR_SIZE> detail{};
    configure(request);
    set(CURLOPT_HTTPHEADER, headers.get());
    set(CURLOPT_WRITEFUNCTION, &Sink::write);
    set(CURLOPT_WRITEDATA, &sink);
    set(CURLOPT_ERRORBUFFER, detail.data());

    const CURLcode code = perform(cancel);
    long status = 0;
    curl_off_t retry_after = 0;
    curl_easy_getinfo(easy_.get(), CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(easy_.get(), CURLINFO_RETRY_AFTER, &retry_after);
    // Forgets the pointers into this frame; the connection stays open in multi_.
    curl_easy_reset(easy_.get());
    if (sink.overflowed) throw Error("the reply is over the limit of {} bytes", sink.max_bytes);
    if (code != CURLE_OK)
      throw Error("{}", detail[0] != 0 ? detail.data() : curl_easy_strerror(code));
    return {static_cast<int>(status), std::move(sink.body),
            std::chrono::seconds(std::min<curl_off_t>(retry_after, 86400))};
  }

 private:
  template <typename T>
  void set(CURLoption option, T value) {
    curl_easy_setopt(easy_.get(), option, value);
  }

  void configure(const HttpRequest& request) {
    set(CURLOPT_URL, (base_.text + request.path).c_str());
    set(CURLOPT_USERAGENT, fmt::format("rengo/{}", version()).c_str());
    set(CURLOPT_PROTOCOLS_STR, "http,https");
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_TIMEOUT_MS, std::max<long>(request.timeout.count(), 1));
    set(CURLOPT_CONNECTTIMEOUT, kConnectTimeoutSeconds);
    set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(CURLOPT_LOW_SPEED_TIME, kStallSeconds);
    set(CURLOPT_FOLLOWLOCATION, 1L);
    set(CURLOPT_MAXREDIRS, kMaxRedirects);
    set(CURLOPT_POSTREDIR, static_cast<long>(CURL_REDIR_POST_ALL));
    // A proxy from the environment would reach its own loopback, not ours.
    if (base_.is_loopback) set(CURLOPT_NOPROXY, "*");
    if (request.method == "GET") return;
    set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
    set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
    set(CURLOPT_POSTFIELDS, request.body.empty() ? "" : request.body.data());
  }

  // The multi interface, because only it can be woken at once.
  CURLcode perform(const std::stop_token& cancel) {
    const std::stop_callback wake(cancel, [this] { curl_multi_wakeup(multi_.get()); });
    curl_multi_add_handle(multi_.get(), easy_.get());
    int running = 1;
    while (!cancel.stop_requested() && curl_multi_perform(multi_.get(), &running) == CURLM_OK &&
           running > 0) {
      curl_multi_poll(multi_.get(), nullptr, 0, 1000, nullptr);
    }
    int queued = 0;
    const CURLMsg* done = curl_multi_info_read(multi_.get(), &queued);
    const CURLcode code = done != nullptr ? done->data.result : CURLE_ABORTED_BY_CALLBACK;
    curl_multi_remove_handle(multi_.get(), easy_.get());
    return code;
  }

  BaseUrl base_;
  Owned<CURLM, curl_multi_cleanup> multi_{curl_multi_init()};
  Owned<CURL, curl_easy_cleanup> easy_{curl_easy_init()};
};

}  // namespace

std::unique_ptr<Transport> make_http_transport(const std::string& base_url) {
  static const CURLcode initialised = curl_global_init(CURL_GLOBAL_DEFAULT);
  RENGO_CHECK(initialised == CURLE_OK);
  return std::make_unique<CurlTransport>(base_url);
}

}  // namespace rengo::protocol
