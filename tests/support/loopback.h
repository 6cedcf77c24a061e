#pragma once

#include <functional>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "common/files.h"

namespace rengo::testing {

// `headers` are whole lines.
std::string http_reply(int status, std::string_view body, std::string_view headers = "");

// The other end of a connection.
struct Peer {
  void send(std::string_view bytes) const;
  // Empty once it has closed.
  std::string receive() const;
  void await_close() const;

  Descriptor socket;
};

// A port on 127.0.0.1.
class Listener {
 public:
  explicit Listener(int backlog = 16);

  std::string address() const;  // HOST:PORT
  Peer accept() const;          // without a socket after shut_down()
  Peer connect() const;
  void shut_down() const;

 private:
  Descriptor socket_;
  int port_ = 0;
};

// Reads one HTTP request from each connection in turn, answers it, and closes.
class LoopbackServer {
 public:
  using Handler = std::function<void(const std::string& request, const Peer&)>;

  explicit LoopbackServer(Handler handler);
  // Sends these in turn, and then the last again.
  explicit LoopbackServer(std::vector<std::string> replies);
  ~LoopbackServer() { listener_.shut_down(); }

  std::string address() const { return listener_.address(); }
  std::vector<std::string> requests() const;

 private:
  Listener listener_;
  mutable std::mutex mutex_;
  std::vector<std::string> requests_;
  std::jthread thread_;
};

}  // namespace rengo::testing
