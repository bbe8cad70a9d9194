#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"

// A request and its response, as a handler sees them.
namespace allot::http {

using Fields = std::vector<std::pair<std::string, std::string>>;

struct Request {
  std::string method;
  std::vector<std::string> path;  // Its segments, decoded, without the empty ones.
  Fields query;                   // Decoded.
  Fields headers;
  std::string body;

  std::optional<std::string_view> header(std::string_view name) const;  // In any case.
};

// Fills in `path` and `query` from a target such as /a/b?c=d.
Result<> read_target(std::string_view target, Request& request);

// What is written is kept until there is much of it, or until flush(), and from then on the body is streamed.
// Nothing is done to the response once the handler has returned.
class Response {
 public:
  virtual ~Response() = default;

  // These three only while nothing has been sent. The status is 200 unless it is set.
  virtual void set_status(unsigned status) = 0;
  virtual void set_header(std::string_view name, std::string_view value) = 0;
  virtual void discard_body() = 0;

  // These block while the client is behind, and fail once it has gone or is too slow.
  virtual Result<> write(std::string_view text) = 0;
  virtual Result<> flush() = 0;

  virtual bool has_begun() const = 0;
  virtual void abort() = 0;  // Closes the connection, so that the client can tell that the body is not whole.
};

}  // namespace allot::http
