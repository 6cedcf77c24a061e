#include "tests/simulation/calls.h"

#include "protocol/api.h"
#include "server/run/run.h"

namespace rengo::simulation {
namespace {

namespace event = client::event;
using client::Event;
using client::Failure;

class Proxy final : public protocol::Transport {
 public:
  explicit Proxy(protocol::HttpReply page) : page_(std::move(page)) {}

  protocol::HttpReply send(const protocol::HttpRequest& /*request*/,
                           std::stop_token /*cancel*/) override {
    return page_;
  }

 private:
  protocol::HttpReply page_;
};

Call with_pages(Call call, std::function<Event(protocol::Api&)> ask) {
  call.read_page = [ask = std::move(ask), fail = call.fail](int status, std::string_view body) {
    protocol::Api api(std::make_unique<Proxy>(protocol::HttpReply{
        .status = status, .body = std::string(body), .content_type = "text/html"}));
    try {
      return ask(api);
    } catch (const protocol::ApiError& error) {
      return fail({error.what(), error.code(), error.retry_after()});
    }
  };
  return call;
}

std::string describe(const protocol::LeaseRequest& request) {
  std::string text = fmt::format("{} lease #{} wants {}:", request.sender.worker.brief(),
                                 request.sequence, request.wanted);
  for (const protocol::HeldJob& held : request.held) {
    text +=
        fmt::format(" {}/{}", held.id.brief(), held.claim ? "claim" : std::to_string(held.epoch));
    if (held.progress)
      text += fmt::format("@{}+{}", held.progress->base_size, held.progress->segments.bytes.size());
    if (held.hand_back) text += "(back)";
  }
  return text;
}

std::string describe(const protocol::LeaseReply& reply) {
  std::string text;
  for (const protocol::HeldReply& held : reply.held)
    text += fmt::format(" {}", enum_names(held.standing)[static_cast<int>(held.standing)]);
  for (const protocol::LeasedJob& job : reply.jobs) {
    text += fmt::format(" +{}/{}@{}", job.id.brief(), job.epoch, job.record.value().bytes.size());
  }
  return text;
}

}  // namespace

Call call_for(const client::action::FindRun& /*find*/, Scene& /*scene*/, Oracle& /*oracle*/) {
  return with_pages(
      {.summary = "run",
       .serve = [](server::Run& run, WallTime /*now*/) { return event::RunFound{run.info()}; },
       .fail = [](Failure failure) { return event::RunNotFound{std::move(failure)}; }},
      [](protocol::Api& api) { return event::RunFound{api.run_info()}; });
}

Call call_for(const client::action::SendLease& send, Scene& scene, Oracle& oracle) {
  const auto request = std::make_shared<protocol::LeaseRequest>(send.request);
  Call call{.summary = scene.is_tracing() ? describe(*request) : "", .timeout = send.timeout};
  for (protocol::HeldJob& held : request->held) {
    if (scene.has(Bug::dropped_moves) && !held.claim && !held.hand_back) held.progress.reset();
    if (held.progress) call.bytes += held.progress->segments.bytes.size();
  }
  call.serve = [request, &scene, &oracle](server::Run& run, WallTime now) {
    protocol::LeaseReply reply = run.lease(*request, now);
    if (scene.is_tracing()) scene.trace("server:{}", describe(reply));
    oracle.on_lease(*request, reply);
    return event::Leased{request->sequence, std::move(reply)};
  };
  call.fail = [request](Failure failure) {
    return event::LeaseFailed{request->sequence, std::move(failure)};
  };
  return with_pages(std::move(call), [request](protocol::Api& api) {
    return event::Leased{request->sequence, api.lease(*request)};
  });
}

Call call_for(const client::action::SendUpload& send, Scene& scene, Oracle& oracle) {
  const auto upload = std::make_shared<protocol::Upload>(send.upload);
  Call call{.summary = upload->sender.worker.brief() + " upload"};
  for (const auto& [id, record] : upload->games) {
    call.summary += " " + id.brief();
    call.bytes += record.bytes.size();
  }
  call.serve = [upload, &oracle](server::Run& run, WallTime now) {
    protocol::UploadReply reply = run.upload(*upload, now);
    oracle.on_upload(*upload, reply);
    return event::Uploaded{std::move(reply)};
  };
  call.fail = [upload, &scene](Failure failure) -> Event {
    if (!scene.has(Bug::false_receipts)) return event::UploadFailed{std::move(failure)};
    return event::Uploaded{{.receipts = {{upload->games.at(0).id}}}};
  };
  return with_pages(std::move(call),
                    [upload](protocol::Api& api) { return event::Uploaded{api.upload(*upload)}; });
}

Call call_for(const client::action::LoadNetwork& load, Scene& /*scene*/, Oracle& /*oracle*/) {
  const Sha256 hash = load.network.sha256;
  Call call{.summary = "download " + hash.brief()};
  call.serve = [hash](server::Run& run, WallTime /*now*/) {
    run.file(hash);
    return event::NetworkLoaded{hash};
  };
  call.fail = [hash](Failure failure) { return event::DownloadFailed{hash, std::move(failure)}; };
  return with_pages(std::move(call), [hash, size = load.network.size](protocol::Api& api) {
    api.download({hash, size});
    return event::NetworkLoaded{hash};
  });
}

}  // namespace rengo::simulation
