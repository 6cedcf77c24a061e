#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace rengo::server {

class Run;

struct Request {
  std::string_view method;
  std::string_view target;  // the path and the query
  std::string_view body;
};

struct Response {
  int status = 200;
  std::string json;
  std::filesystem::path file;  // if not empty, it is the body instead
};

// Decides from the method and target alone, before the body is read, and returns the most bytes
// that it may have. Throws like respond.
std::size_t admit(Run& run, const Request& request);
// Throws a Refusal for a request at fault, and anything else for a failure of the server's own.
Response respond(Run& run, const Request& request);

// `code` is one of the protocol's, and gives the status.
Response problem(std::string_view code, std::string message);
Response problem(const std::exception& error);

}  // namespace rengo::server
