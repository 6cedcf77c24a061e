#include <algorithm>

#include "client/cloud/metadata.h"
#include "common/json.h"

namespace rengo::client {
namespace {

// The first request for events switches the service on, which may take two minutes.
constexpr Duration kFirstTimeout = std::chrono::seconds{150};

struct Instance {
  struct Compute {
    std::string name;

    void fields(auto&& field) { field("name", name); }
  };
  Compute compute;

  void fields(auto&& field) { field("compute", compute); }
};

struct Schedule {
  // Optional, so that an odd event cannot hide the one beside it.
  struct Event {
    std::optional<std::string> type;
    std::optional<std::vector<std::string>> machines;

    void fields(auto&& field) {
      field("EventType", type);
      field("Resources", machines);
    }
  };
  std::vector<Event> events;

  void fields(auto&& field) { field("Events", events); }
};

// Only ever reads: a POST would approve an event early, for every VM that it names.
class Azure final : public Metadata {
 public:
  using Metadata::Metadata;

  std::optional<std::string> check(const std::stop_token& cancel) override {
    if (name_.empty()) {
      name_ =
          get<Instance>("/metadata/instance?api-version=2021-02-01", kTimeout, cancel).compute.name;
      if (name_.empty()) throw Error("it does not tell this VM's name");
    }
    const auto schedule = get<Schedule>("/metadata/scheduledevents?api-version=2020-07-01",
                                        has_answered_ ? kTimeout : kFirstTimeout, cancel);
    has_answered_ = true;
    for (const Schedule::Event& event : schedule.events) {
      if (!is_for_this_vm(event)) continue;
      // A Freeze is a pause. A Reboot or a Redeploy is minutes away, and may be cancelled.
      if (event.type == "Preempt") return "Azure is preempting this VM";
      if (event.type == "Terminate") return "Azure is about to delete this VM";
    }
    return std::nullopt;
  }

  Duration interval() const override { return std::chrono::seconds{1}; }

 private:
  template <typename Document>
  Document get(const char* path, Duration timeout, const std::stop_token& cancel) {
    const auto reply = ask("GET", path, {"Metadata: true"}, timeout, cancel);
    return json_as<Document>(parse_json(body_of(reply)));
  }

  bool is_for_this_vm(const Schedule::Event& event) const {
    return event.machines && std::ranges::any_of(*event.machines, [&](const std::string& name) {
             return lower_case(name) == lower_case(name_);
           });
  }

  std::string name_;
  bool has_answered_ = false;
};

}  // namespace

std::unique_ptr<Metadata> azure_metadata(std::unique_ptr<protocol::Transport> transport) {
  return std::make_unique<Azure>(std::move(transport));
}

}  // namespace rengo::client
