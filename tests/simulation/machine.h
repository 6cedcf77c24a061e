#pragma once

#include "tests/simulation/process.h"

namespace rengo::simulation {

// A volunteer's machine: a disk, a link, and a client that is started again whenever it ends.
class Machine {
 public:
  Machine(Scene& scene, Oracle& oracle, Host& host, std::string name);

  // One random fault.
  void strike();
  void strike(Fault fault);
  // This machine vanishes, and its successor boots from an image of the other's disk.
  void become_copy_of(const Machine& other);
  // Ends every fault but a suspension and a hung device, which the client gets over by itself.
  void heal();
  // Signals the client, and starts no other.
  void retire();
  // The client runs, and has got over every fault.
  bool is_calm();

  // Checks what a kill, and a vanished disk, would cost at this moment.
  void audit();
  // Every game that is in the client's care or on its disk, or was ever in the outbox.
  void add_games(std::set<JobId>& ids) const;
  bool has_empty_outbox() const { return read_disk().outbox.empty(); }

 private:
  void start();
  void end();
  void on_exit();
  void die(Fault fault);
  void vanish();
  void strike_process(Fault fault);
  void strike_disk(Fault fault);
  client::event::StateOpened read_disk() const;
  bool has_sound_link() { return oracle_.sees_server() && link_.health().is_sound(scene_.now()); }

  Scene& scene_;
  Oracle& oracle_;
  RunId run_;
  std::string name_;
  ClientDisk disk_;
  std::set<JobId> saved_;  // have been in this disk's outbox
  Link link_;
  std::shared_ptr<Process> process_;
  bool is_healed_ = false;
  bool is_retired_ = false;
};

}  // namespace rengo::simulation
