#include "protocol/api.h"

#include <algorithm>

namespace rengo::protocol {
namespace {

constexpr std::size_t kSlowestBytesPerSecond = std::size_t{16} * 1024;
constexpr std::size_t kMaxErrorPageBytes = std::size_t{64} * 1024;

Duration time_for_file(const CallOptions& options, std::size_t bytes) {
  return options.timeout + std::chrono::seconds(bytes / kSlowestBytesPerSecond);
}

template <typename Reply>
Reply decode_reply(std::string_view body) {
  try {
    return decode<Reply>(body);
  } catch (const Error& error) {
    throw ApiError(
        fmt::format("the reply is not a Rengo server's ({}); check the address", error.what()));
  }
}

}  // namespace

std::string Api::send(const HttpRequest& request, const CallOptions& options) {
  HttpReply reply;
  try {
    reply = transport_->send(request, options.cancel);
  } catch (const Error& error) {
    throw ApiError(error.what());
  }
  if (reply.status == 200) return std::move(reply.body);
  Problem problem;
  try {
    problem = decode<Problem>(reply.body);
  } catch (const Error&) {
    problem.message = fmt::format(
        "HTTP status {} came from something other than a Rengo server; "
        "check the address",
        reply.status);
  }
  // A server's own failure is never a verdict on the request.
  if (reply.status >= 500 || reply.status == 429) problem.error = kUnavailable;
  throw ApiError(printable(problem.message.substr(0, 1000)), problem.error, reply.retry_after);
}

template <typename Reply, typename Request>
Reply Api::post(std::string_view path, const Request& request, const CallOptions& options) {
  return decode_reply<Reply>(send({"POST", std::string(path), "application/json", encode(request),
                                   options.timeout, kMaxMessageBytes},
                                  options));
}

RunInfo Api::run_info(const CallOptions& options) {
  auto info = decode_reply<RunInfo>(
      send({"GET", std::string(kRunPath), {}, {}, options.timeout, kMaxErrorPageBytes}, options));
  if (info.protocol != kVersion) {
    throw ApiError(
        fmt::format("the server speaks protocol {} and this program {}; use the server's "
                    "version of Rengo",
                    info.protocol, kVersion),
        std::string(kWrongVersion));
  }
  return info;
}

LeaseReply Api::lease(const LeaseRequest& request, const CallOptions& options) {
  return post<LeaseReply>(kLeasePath, request, options);
}

UploadReply Api::upload(const Upload& games, const CallOptions& options) {
  return post<UploadReply>(kGamesPath, games, options);
}

Receipt Api::report(const TrainReport& outcome, const CallOptions& options) {
  return post<Receipt>(kTrainingPath, outcome, options);
}

std::string Api::download(const FileInfo& file, const CallOptions& options) {
  const std::size_t size = std::clamp<std::int64_t>(file.size, 0, kMaxFileBytes);
  std::string bytes = send({"GET",
                            std::string(kFilesPath) + file.sha256.hex(),
                            {},
                            {},
                            time_for_file(options, size),
                            std::max(size, kMaxErrorPageBytes)},
                           options);
  if (const Sha256 actual = sha256(bytes); actual != file.sha256) {
    throw WrongHashError(
        fmt::format("the download of {} has the wrong hash ({}) and was discarded; if this "
                    "goes on, the operator should run 'rengo-server check'",
                    file.sha256.brief(), actual.brief()));
  }
  return bytes;
}

Sha256 Api::put_file(const JobId& job, int epoch, std::string_view bytes,
                     const CallOptions& options) {
  const Sha256 hash = sha256(bytes);
  const std::string path =
      fmt::format("{}{}?job={}&epoch={}", kFilesPath, hash.hex(), job.hex(), epoch);
  const auto receipt =
      decode_reply<Receipt>(send({"PUT", path, "application/octet-stream", bytes,
                                  time_for_file(options, bytes.size()), kMaxErrorPageBytes},
                                 options));
  if (receipt.id != job || receipt.verdict != Verdict::stored) {
    throw ApiError("the server did not store the file: " + printable(receipt.reason));
  }
  return hash;
}

}  // namespace rengo::protocol
