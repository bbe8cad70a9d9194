#pragma once

#include <memory>

#include "net/connection.h"

namespace allot::agent {

// Makes a connection between two agents close when the other falls silent, as when its machine dies. Each
// side sends an empty frame every `beat`, and no empty frame is delivered. Silence does not count during a
// pause.
std::unique_ptr<net::Connection> make_edge(net::EventLoop& loop, std::unique_ptr<net::Connection> connection,
                                           Duration beat);

}  // namespace allot::agent
