#pragma once

#include <memory>

#include "tests/simulation/calls.h"
#include "tests/simulation/host.h"

namespace rengo::simulation {

// The way from one machine to the server. A request may outlive its sender.
class Link {
 public:
  using Answer = std::function<void(client::Event)>;

  Link(Scene& scene, Host& host, std::string name)
      : scene_(scene), host_(host), name_(std::move(name)) {}

  // Answers once, within the call's timeout.
  void send(Call call, Answer answer);

  // Starts a spell of bad weather.
  void strike();
  void heal() { weather_ends_ = {}; }
  Health& health() { return health_; }

 private:
  enum class Weather { storm, outage, size_limit };
  struct Exchange {
    Call call;
    Answer answer;  // empty once it has been used
  };
  using Pending = std::shared_ptr<Exchange>;

  bool has(Weather weather) const { return weather_ == weather && scene_.now() < weather_ends_; }
  Duration latency() { return scene_.between(2ms, 200ms); }
  void disturb(const Pending& exchange);
  // Without a `way_back` the reply is lost.
  void deliver(const Pending& exchange, Duration way_there, std::optional<Duration> way_back);
  void reply(const Pending& exchange, Duration delay, client::Event event);
  void fail(const Pending& exchange, Duration delay, client::Event event);

  Scene& scene_;
  Host& host_;
  std::string name_;
  Weather weather_ = Weather::storm;
  Duration weather_ends_{};
  std::size_t size_limit_ = 0;
  Health health_;
};

}  // namespace rengo::simulation
