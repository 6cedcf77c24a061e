#pragma once

#include <set>

#include "server/run/context.h"
#include "server/store/directory.h"

// A job that no client can play would stay first in the queue and end every client that got it.
// An upgrade or a damaged file leaves such jobs, so the server looks for them when it starts.
namespace rengo::server {

// The generations whose files are missing or damaged, among those that a game could be told to use.
std::set<int> find_damaged_networks(const Context& context, const FileShelf& shelf);

// Cancels such self-play jobs; one that only lacks its network goes on with the best. A match that
// has one ends without a verdict or a rating, and is played anew if it can be. A damaged candidate
// is rejected.
void withdraw_unplayable_jobs(const Context& context);

}  // namespace rengo::server
