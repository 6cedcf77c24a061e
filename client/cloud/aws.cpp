#include "client/cloud/metadata.h"
#include "common/json.h"

namespace rengo::client {
namespace {

// In a container, the reply can be dropped for its hop limit, and never comes.
constexpr Duration kTokenTimeout = std::chrono::seconds{2};

struct InstanceAction {
  std::string action;

  void fields(auto&& field) { field("action", action); }
};

class Aws final : public Metadata {
 public:
  using Metadata::Metadata;

  std::optional<std::string> check(const std::stop_token& cancel) override {
    const bool is_fresh = !token_;
    if (is_fresh) token_ = new_token(cancel);
    protocol::HttpReply reply = ask_for_action(cancel);
    if (reply.status == 401 && !is_fresh) {
      token_ = new_token(cancel);
      reply = ask_for_action(cancel);
    }
    if (reply.status == 404) return std::nullopt;
    if (reply.status == 401) {
      token_.reset();
      throw Error(
          "it gives no token that it accepts (in a container, raise the instance's metadata hop "
          "limit to 2)");
    }
    const std::string action = json_as<InstanceAction>(parse_json(body_of(reply))).action;
    if (action != "stop" && action != "terminate" && action != "hibernate")
      throw Error("it announces the unknown action {}", excerpt(action));
    return fmt::format("AWS is about to {} this instance", action);
  }

  Duration interval() const override { return std::chrono::seconds{5}; }

 private:
  // Empty if there is none to be had, which is fine where tokens are optional.
  std::string new_token(const std::stop_token& cancel) {
    try {
      const auto reply =
          ask("PUT", "/latest/api/token", {"X-aws-ec2-metadata-token-ttl-seconds: 21600"},
              kTokenTimeout, cancel);
      const std::string_view token = trim(body_of(reply));
      return protocol::is_header_word(token) ? std::string(token) : "";
    } catch (const Error&) {
      return {};
    }
  }

  protocol::HttpReply ask_for_action(const std::stop_token& cancel) {
    std::vector<std::string> headers;
    if (token_ && !token_->empty()) headers.push_back("X-aws-ec2-metadata-token: " + *token_);
    return ask("GET", "/latest/meta-data/spot/instance-action", headers, kTimeout, cancel);
  }

  std::optional<std::string> token_;  // once it has been asked for
};

}  // namespace

std::unique_ptr<Metadata> aws_metadata(std::unique_ptr<protocol::Transport> transport) {
  return std::make_unique<Aws>(std::move(transport));
}

}  // namespace rengo::client
