#pragma once

#include "client/logic/events.h"
#include "tests/simulation/oracle.h"

namespace rengo::server {
class Run;
}

namespace rengo::simulation {

// One of a client's requests, with the event that each of its fates becomes.
struct Call {
  std::string summary;  // only for a trace
  std::size_t bytes = 0;
  Duration timeout = 60s;
  std::function<client::Event(server::Run& run, WallTime now)> serve;
  std::function<client::Event(client::Failure failure)> fail;
  // What the real protocol::Api makes of another's reply.
  std::function<client::Event(int status, std::string_view body)> read_page;
};

Call call_for(const client::action::FindRun& find, Scene& scene, Oracle& oracle);
Call call_for(const client::action::SendLease& send, Scene& scene, Oracle& oracle);
Call call_for(const client::action::SendUpload& send, Scene& scene, Oracle& oracle);
Call call_for(const client::action::LoadNetwork& load, Scene& scene, Oracle& oracle);

}  // namespace rengo::simulation
