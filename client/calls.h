#pragma once

#include "client/logic/events.h"
#include "protocol/api.h"

// The logic's calls to the server. Each blocks, and returns the event that answers.
namespace rengo::client {

Failure failure_of(const protocol::ApiError& error);

Event call(protocol::Api& api, const action::FindRun& find, const std::stop_token& cancel);
Event call(protocol::Api& api, const action::SendLease& send, const std::stop_token& cancel);
Event call(protocol::Api& api, const action::SendUpload& send, const std::stop_token& cancel);

}  // namespace rengo::client
