#pragma once

#include "server/run/settings.h"
#include "server/store/directory.h"

// A run's settings.toml.
namespace rengo::server {

// Loads what the database has fixed, and then the file. Warns if that is missing or empty.
void load_stored_settings(const RunDirectory& directory, const RunRow& run, Settings& settings);

// Leaves a file with the same values as it is, with its owner's comments. Otherwise keeps the keys
// that its owner has added.
void store_settings(const RunDirectory& directory, const RunSettings& settings);

}  // namespace rengo::server
