#pragma once

#include <memory>

#include "client/logic/events.h"
#include "tests/simulation/oracle.h"
#include "tests/simulation/server_disk.h"

namespace rengo::server {
class Run;
}

namespace rengo::simulation {

// The server's machine: a real run on a fake disk, which starts again after each death.
class Host {
 public:
  using Request = std::function<void(server::Run& run, WallTime now)>;

  Host(Scene& scene, Oracle& oracle, std::filesystem::path folder);
  ~Host();

  // Returns the failure as a client would get it, which has no code if no answer came.
  std::optional<client::Failure> serve(const Request& request);
  RunId run_id() const { return run_id_; }

  void strike();
  // The server is up when this returns, and stays so.
  void heal();
  // Compares the status and `verify_run` with the oracle.
  void verify();

 private:
  void start();
  void stop();
  void tick();
  void fill_disk();

  Scene& scene_;
  Oracle& oracle_;
  std::filesystem::path folder_;
  std::uint64_t settings_seed_;
  ServerDisk disk_;
  std::unique_ptr<server::Run> run_;
  RunId run_id_;
  Fault cause_of_death_ = Fault::server_kill;  // of the next one
};

}  // namespace rengo::simulation
