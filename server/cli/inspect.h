#pragma once

#include <string>

// The commands that only read a run, and so work beside its server. Each returns the exit status.
namespace rengo::server {

int show_status(const std::string& directory, bool json);
// `which` is a network's name, its generation, or "best".
int export_network(const std::string& directory, const std::string& which,
                   const std::string& output, bool json);
int export_games(const std::string& directory, const std::string& output, bool json);
int check_run(const std::string& directory, bool json);

}  // namespace rengo::server
