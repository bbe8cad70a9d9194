#pragma once

#include <cstddef>

#include "http/message.h"

namespace allot::http {

// A request whose header has come. Its body is read only if the handler asks, so that a stranger's costs
// nothing.
class Call : public Response {
 public:
  virtual std::optional<std::uint64_t> declared_bytes()
      const = 0;  // Of the body. None if it comes in chunks.
  virtual Result<std::string> read_body(std::size_t most_bytes) = 0;
};

class Handler {
 public:
  virtual ~Handler() = default;

  // On a thread of the request's own, so it may block.
  virtual void serve(Request& request, Call& call) = 0;

  // Words the server's own refusal of what it cannot read or has no room for. It must not block.
  virtual void refuse(unsigned status, const Error& cause, Response& response) = 0;
};

}  // namespace allot::http
