#pragma once

#include <cstdint>

#include "base/result.h"

namespace allot::cli::local {

// Whether a server could listen there on 127.0.0.1. Asking does not get in the way of one that is starting.
bool is_port_free(std::uint16_t port);

// At random, and outside the range that the kernel gives to outgoing connections, any of which could
// otherwise take the port while its controller is down.
Result<std::uint16_t> choose_port();

}  // namespace allot::cli::local
