#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"

// A frame is a four-byte big-endian length, then that many bytes, at most limits::kFrameBytes.
namespace allot {

void append_frame(std::string& out, std::string_view payload);

// Cuts a stream of bytes into frames. Memory grows with the bytes received, not with the length claimed.
class FrameDecoder {
 public:
  void feed(std::string_view bytes);

  // The next whole frame, valid until the next feed(); nothing if more bytes are needed.
  Result<std::optional<std::string_view>> next();

 private:
  std::string buffer_;
  std::size_t consumed_ = 0;
};

}  // namespace allot
