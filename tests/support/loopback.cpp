#include "tests/support/loopback.h"

#include <netinet/in.h>
#include <sys/socket.h>

#include "common/error.h"

namespace rengo::testing {
namespace {

sockaddr_in loopback_port(int port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

bool is_whole(const std::string& request) {
  constexpr std::string_view kLength = "Content-Length: ";
  const auto end = request.find("\r\n\r\n");
  if (end == std::string::npos) return false;
  const auto length = request.rfind(kLength, end);
  return length == std::string::npos ||
         request.size() >= end + 4 + std::stoul(request.substr(length + kLength.size(), 20));
}

}  // namespace

std::string http_reply(int status, std::string_view body, std::string_view headers) {
  return fmt::format("HTTP/1.1 {} X\r\nConnection: close\r\nContent-Length: {}\r\n{}\r\n{}", status,
                     body.size(), headers, body);
}

void Peer::send(std::string_view bytes) const {
  ::send(socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
}

std::string Peer::receive() const {
  std::string bytes(4096, '\0');
  bytes.resize(std::max<ssize_t>(recv(socket.get(), bytes.data(), bytes.size(), 0), 0));
  return bytes;
}

void Peer::await_close() const {
  while (!receive().empty()) continue;
}

Listener::Listener(int backlog) : socket_(socket(AF_INET, SOCK_STREAM, 0)) {
  sockaddr_in address = loopback_port(0);
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  RENGO_CHECK(bind(socket_.get(), generic, size) == 0 && listen(socket_.get(), backlog) == 0 &&
              getsockname(socket_.get(), generic, &size) == 0);
  port_ = ntohs(address.sin_port);
}

std::string Listener::address() const {
  return fmt::format("127.0.0.1:{}", port_);
}

Peer Listener::accept() const {
  return {Descriptor(::accept(socket_.get(), nullptr, nullptr))};
}

Peer Listener::connect() const {
  Peer peer{Descriptor(socket(AF_INET, SOCK_STREAM, 0))};
  sockaddr_in address = loopback_port(port_);
  RENGO_CHECK(::connect(peer.socket.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) ==
              0);
  return peer;
}

void Listener::shut_down() const {
  shutdown(socket_.get(), SHUT_RDWR);
}

LoopbackServer::LoopbackServer(Handler handler)
    : thread_([this, handler = std::move(handler)] {
        for (Peer peer = listener_.accept(); peer.socket; peer = listener_.accept()) {
          std::string request;
          for (std::string piece; !is_whole(request) && !(piece = peer.receive()).empty();)
            request += piece;
          {
            const std::lock_guard lock(mutex_);
            requests_.push_back(request);
          }
          handler(request, peer);
          peer.socket = Descriptor();
        }
      }) {}

LoopbackServer::LoopbackServer(std::vector<std::string> replies)
    : LoopbackServer([replies = std::move(replies), count = std::size_t{0}](
                         const std::string& /*request*/, const Peer& peer) mutable {
        peer.send(replies[std::min(count++, replies.size() - 1)]);
      }) {}

std::vector<std::string> LoopbackServer::requests() const {
  const std::lock_guard lock(mutex_);
  return requests_;
}

}  // namespace rengo::testing
