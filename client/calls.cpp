#include "client/calls.h"

namespace rengo::client {

Failure failure_of(const protocol::ApiError& error) {
  return {error.what(), error.code(), error.retry_after()};
}

Event call(protocol::Api& api, const action::FindRun& /*find*/, const std::stop_token& cancel) {
  try {
    return event::RunFound{api.run_info({cancel})};
  } catch (const protocol::ApiError& error) {
    return event::RunNotFound{failure_of(error)};
  }
}

Event call(protocol::Api& api, const action::SendLease& send, const std::stop_token& cancel) {
  const std::int64_t sequence = send.request.sequence;
  try {
    return event::Leased{sequence, api.lease(send.request, {cancel, send.timeout})};
  } catch (const protocol::ApiError& error) {
    return event::LeaseFailed{sequence, failure_of(error)};
  }
}

Event call(protocol::Api& api, const action::SendUpload& send, const std::stop_token& cancel) {
  try {
    return event::Uploaded{api.upload(send.upload, {cancel})};
  } catch (const protocol::ApiError& error) {
    return event::UploadFailed{failure_of(error)};
  }
}

}  // namespace rengo::client
