#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "net/connection.h"

namespace allot::agent {

// The connections between this agent and others. A handshake costs more than the rest of a short step does,
// so a connection that has carried one route, an *edge*, is kept for a while to carry another.
//
// An edge also closes when the other agent falls silent, as when its machine dies. Silence does not count
// during a pause. Frames must be protobuf messages, and empty ones are dropped. Edges must not outlive this
// object.
class Edges {
 public:
  using Edge = std::unique_ptr<net::Connection>;  // To be started at once.

  Edges(net::EventLoop& loop, Duration beat, std::size_t most_kept)
      : loop_(loop), beat_(beat), most_kept_(most_kept) {}

  // Takes over a connection that this agent has made. Returns its first edge.
  Edge adopt_called(std::unique_ptr<net::Connection> connection, std::string peer);
  Edge reuse(const std::string& peer);  // Null if no connection to it is free.

  // Takes over a connection that another agent has made. `on_edge` gets its first edge now, and each later
  // one.
  void adopt_accepted(std::unique_ptr<net::Connection> connection, const std::function<void(Edge)>& on_edge);

  // Closes each connection that fails it, in use or kept. A new one is its maker's to check.
  using Screen = std::function<Result<>(const net::Connection&)>;
  void set_screen(Screen screen);
  Result<> check(const net::Connection& connection) const {
    return screen_ ? screen_(connection) : Result<>();
  }

 private:
  class Wire;
  class Lease;

  net::EventLoop& loop_;
  Duration beat_;
  std::size_t most_kept_;
  Screen screen_;
  std::set<Wire*> wires_;
  std::multimap<std::string, std::shared_ptr<Wire>> kept_;  // Those with no edge. Accepted ones have no name.
};

}  // namespace allot::agent
