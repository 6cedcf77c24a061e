#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "protocol/messages.h"

namespace rengo::testing {

// The server's side of the protocol, for 5x5 games, in memory, and open to a test's meddling.
struct FakeServer {
  struct Job {
    std::string record;
    int epoch = 0;
    std::optional<WorkerId> holder;
  };

  protocol::LeaseReply lease(const protocol::LeaseRequest& request);
  protocol::UploadReply upload(const protocol::Upload& upload);
  void promote();
  // As when every lease runs out.
  void expire();
  int leased() const;

  protocol::NetworkInfo best{"0-first", sha256("0"), 100};
  std::vector<protocol::NetworkInfo> networks{best};
  double lease_seconds = 120;
  bool has_jobs = true;
  bool run_finished = false;
  bool refuses_games = false;

  std::map<JobId, Job> open;
  std::map<JobId, std::string> games;
  std::map<WorkerId, std::int64_t> sequences;
  int issued = 0;
  int spares_issued = 0;
  int conflicts = 0;

 private:
  void consider_claim(const protocol::HeldJob& held, const protocol::LeaseRequest& request);
  protocol::HeldReply review(const protocol::HeldJob& held, const WorkerId& worker);
};

}  // namespace rengo::testing
