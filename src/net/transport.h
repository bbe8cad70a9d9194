#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <utility>

#include "base/file.h"
#include "base/result.h"
#include "net/connection.h"
#include "net/readiness.h"

namespace allot::net {

// Bytes over a socket, without blocking.
class Transport {
 public:
  struct Progress {
    std::size_t bytes = 0;
    Direction awaits = Direction::read;  // What to wait for, if no bytes moved.
    bool has_more = false;               // After a read. If not, waiting for the socket misses nothing.
  };

  Transport(EventLoop& loop, Fd socket) : socket_(std::move(socket)), readiness_(loop, socket_.get()) {}
  virtual ~Transport() = default;

  virtual Result<Progress> read(std::span<char> into) = 0;  // The end of the stream is an error.
  virtual Result<Progress> write(std::string_view bytes) = 0;

  // Tells the peer that nothing follows. True if closing before the peer does could lose what was written.
  virtual bool end_output() = 0;

  virtual std::shared_ptr<const PublicKey> peer_key() const { return nullptr; }

  void await(Direction direction, Callback ready) { readiness_.await(direction, std::move(ready)); }
  int socket() const { return socket_.get(); }

 private:
  Fd socket_;
  Readiness readiness_;
};

inline Failed closed_by_peer() { return fail("the peer closed the connection"); }

std::unique_ptr<Connection> make_connection(EventLoop& loop, std::unique_ptr<Transport> transport);

}  // namespace allot::net
