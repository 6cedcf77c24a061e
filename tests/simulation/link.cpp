#include "tests/simulation/link.h"

namespace rengo::simulation {
namespace {

constexpr double kShareDisturbed = 0.6;   // of a storm's requests
constexpr Duration kLongestDelay = 150s;  // more than any lease

struct Page {
  int status;
  std::string_view body;
};
constexpr Page kTooLarge{413, "<html>Request Entity Too Large</html>"};
constexpr std::array kPages = {
    Page{200, "<html>Sign in to use this network</html>"}, Page{200, "{}"},
    Page{401, R"({"error": "unauthorized", "message": "a gateway's own"})"}, Page{404, "Not Found"},
    Page{502, "<html>Bad Gateway</html>"}};

}  // namespace

void Link::strike() {
  weather_ = scene_.chance(0.7)   ? Weather::storm
             : scene_.chance(0.6) ? Weather::outage
                                  : Weather::size_limit;
  weather_ends_ = scene_.now() + scene_.between(10s, 150s);
  size_limit_ = scene_.between(500, 4000);
  if (weather_ == Weather::outage) scene_.count(Fault::link_outage, name_);
}

void Link::send(Call call, Answer answer) {
  scene_.trace("{}: sends {}", name_, call.summary);
  const auto exchange = std::make_shared<Exchange>(Exchange{std::move(call), std::move(answer)});
  if (has(Weather::outage)) {
    fail(exchange, latency(), exchange->call.fail({"no route to the host"}));
  } else if (has(Weather::size_limit) && exchange->call.bytes > size_limit_) {
    scene_.count(Fault::too_large, name_);
    fail(exchange, latency(), exchange->call.read_page(kTooLarge.status, kTooLarge.body));
  } else if (has(Weather::storm) && scene_.chance(kShareDisturbed)) {
    disturb(exchange);
  } else {
    const Duration way_there = latency();
    deliver(exchange, way_there, latency());
  }
}

void Link::disturb(const Pending& exchange) {
  constexpr std::array kFaults = {Fault::lost_request,       Fault::lost_reply,
                                  Fault::duplicated_request, Fault::delayed_request,
                                  Fault::delayed_reply,      Fault::proxy_page};
  const Fault fault = kFaults[scene_.random().below(kFaults.size())];
  scene_.count(fault, name_);
  const Call& call = exchange->call;
  const Duration soon = latency();
  const Duration late = scene_.between(0s, scene_.chance(0.7) ? 10s : kLongestDelay);
  if (fault == Fault::duplicated_request) {
    deliver(exchange, soon, soon);
    return deliver(exchange, late, std::nullopt);
  }
  if (fault == Fault::proxy_page) {
    const Page& page = kPages[scene_.random().below(kPages.size())];
    if (scene_.chance(0.5)) deliver(exchange, late, std::nullopt);
    return fail(exchange, soon, call.read_page(page.status, page.body));
  }
  if (fault == Fault::lost_reply) deliver(exchange, soon, std::nullopt);
  if (fault == Fault::delayed_request) deliver(exchange, late, soon);
  if (fault == Fault::delayed_reply) deliver(exchange, soon, late);
  fail(exchange, scene_.chance(0.3) ? call.timeout : scene_.between(0s, 3s),
       call.fail({"no reply came"}));
}

void Link::deliver(const Pending& exchange, Duration way_there, std::optional<Duration> way_back) {
  scene_.after(way_there, [this, exchange, way_back] {
    scene_.trace("server: gets {}", exchange->call.summary);
    client::Event event;
    const auto failure = host_.serve(
        [&](server::Run& run, WallTime now) { event = exchange->call.serve(run, now); });
    if (failure) scene_.trace("server: {}", failure->message);
    if (!way_back) return;
    failure ? fail(exchange, *way_back, exchange->call.fail(*failure))
            : reply(exchange, *way_back, std::move(event));
  });
}

void Link::reply(const Pending& exchange, Duration delay, client::Event event) {
  scene_.after(delay, [exchange, event = std::move(event)]() mutable {
    if (const Answer answer = std::exchange(exchange->answer, {})) answer(std::move(event));
  });
}

void Link::fail(const Pending& exchange, Duration delay, client::Event event) {
  health_.troubled_until(scene_.now() + delay);
  reply(exchange, delay, std::move(event));
}

}  // namespace rengo::simulation
