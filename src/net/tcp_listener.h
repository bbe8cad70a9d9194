#pragma once

#include "net/connection.h"

namespace allot::net {

// A non-blocking socket that listens at the first of the endpoint's addresses that it can. It may block.
Result<Fd> open_tcp_listener(const Endpoint& endpoint);

}  // namespace allot::net
