#pragma once

#include <filesystem>
#include <optional>

#include "client/logic/events.h"

// Orders from another terminal. Each is an empty file in the state directory, which the client
// removes as it takes the order, so whoever may write there may steer it.
namespace rengo::client {

// Waits until the client has taken it. Throws an Error if none does.
void give_order(const std::filesystem::path& state_folder, Order order);

std::optional<Order> take_order(const std::filesystem::path& state_folder);

}  // namespace rengo::client
