#include "base/frame.h"

#include <cstdint>

#include "base/limits.h"

namespace allot {
namespace {

constexpr std::size_t kLengthBytes = 4;

}  // namespace

void append_frame(std::string& out, std::string_view payload) {
  for (std::size_t byte = kLengthBytes; byte-- > 0;) out += static_cast<char>(payload.size() >> (8 * byte));
  out += payload;
}

void FrameDecoder::feed(std::string_view bytes) {
  const bool was_large = consumed_ > limits::kMiB;
  buffer_.erase(0, consumed_);
  consumed_ = 0;
  if (was_large) buffer_.shrink_to_fit();
  buffer_ += bytes;
}

Result<std::optional<std::string_view>> FrameDecoder::next() {
  const std::string_view unread = std::string_view(buffer_).substr(consumed_);
  if (unread.size() < kLengthBytes) return std::nullopt;
  std::size_t length = 0;
  for (const char byte : unread.substr(0, kLengthBytes))
    length = length << 8 | static_cast<std::uint8_t>(byte);
  if (length > limits::kFrameBytes) {
    return fail(Fault::too_large, "a message of {} bytes is over the limit of {}", length,
                limits::kFrameBytes);
  }
  if (unread.size() < kLengthBytes + length) return std::nullopt;
  consumed_ += kLengthBytes + length;
  return unread.substr(kLengthBytes, length);
}

}  // namespace allot
