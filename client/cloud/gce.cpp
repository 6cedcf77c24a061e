#include "client/cloud/metadata.h"
#include "common/text.h"

namespace rengo::client {
namespace {

using std::chrono::seconds;

constexpr std::string_view kPath = "/computeMetadata/v1/instance/preempted";
// Short enough that a connection which died in silence does not hide a whole notice of 30 s.
constexpr seconds kWait{15};
// With no ETag, a change between two waits shows only when the second one ends.
constexpr seconds kWaitWithoutEtag{2};
constexpr std::size_t kMaxEtagBytes = 256;

std::string percent_encoded(std::string_view text) {
  std::string encoded;
  for (const unsigned char c : text) {
    const bool is_plain =
        (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
    encoded += is_plain ? std::string(1, static_cast<char>(c)) : fmt::format("%{:02X}", c);
  }
  return encoded;
}

class Gce final : public Metadata {
 public:
  using Metadata::Metadata;

  std::optional<std::string> check(const std::stop_token& cancel) override {
    // A wait would miss a change that came before it, so after any failure comes a plain read.
    const std::optional<std::string> etag = std::exchange(etag_, std::nullopt);
    std::string path(kPath);
    seconds wait{0};
    if (etag) {
      wait = etag->empty() ? kWaitWithoutEtag : kWait;
      path += fmt::format("?wait_for_change=true&timeout_sec={}", wait.count());
      if (!etag->empty()) path += "&last_etag=" + percent_encoded(*etag);
    }
    const auto reply = ask("GET", path, {"Metadata-Flavor: Google"}, wait + kTimeout, cancel);
    const std::string_view value = trim(body_of(reply));
    if (value == "TRUE") return "Google Cloud is preempting this VM";
    if (value != "FALSE") throw Error("it answers {}, not TRUE or FALSE", excerpt(value));
    etag_ = reply.etag.size() <= kMaxEtagBytes ? reply.etag : "";
    return std::nullopt;
  }

  // Matters only if the service does not hold the request.
  Duration interval() const override { return seconds{1}; }

 private:
  std::optional<std::string> etag_;  // of the last answer, if it was FALSE
};

}  // namespace

std::unique_ptr<Metadata> gce_metadata(std::unique_ptr<protocol::Transport> transport) {
  return std::make_unique<Gce>(std::move(transport));
}

}  // namespace rengo::client
