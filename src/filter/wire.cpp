#include "filter/wire.h"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>

#include "base/limits.h"

namespace allot::filter {

Result<> Wire::await(short events, Deadline deadline) {
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
  if (left.count() <= 0) return fail(Fault::outcome_unknown);
  pollfd watched{socket_.get(), events, 0};
  poll(&watched, 1, static_cast<int>(std::min<std::int64_t>(left.count(), INT32_MAX)));
  return {};
}

Result<> Wire::send(const google::protobuf::MessageLite& message, Deadline deadline) {
  if (message.ByteSizeLong() > limits::kFrameBytes)
    return fail(Fault::too_large, "what passes through job_submit.lua is limited to {} bytes",
                limits::kFrameBytes);
  std::string bytes;
  append_frame(bytes, message.SerializeAsString());
  for (std::string_view rest = bytes; !rest.empty();) {
    const ssize_t count = ::send(socket_.get(), rest.data(), rest.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count < 0 && errno != EAGAIN && errno != EINTR) return fail(Fault::unreachable);
    if (count > 0) rest.remove_prefix(static_cast<std::size_t>(count));
    if (!rest.empty()) ALLOT_TRY(await(POLLOUT, deadline));
  }
  return {};
}

Result<> Wire::receive(google::protobuf::MessageLite& message, Deadline deadline) {
  std::array<char, 65536> chunk;
  while (true) {
    ALLOT_ASSIGN(const auto frame, decoder_.next());
    if (frame && message.ParseFromArray(frame->data(), static_cast<int>(frame->size()))) return {};
    if (frame) return fail("a message cannot be decoded");
    ALLOT_TRY(await(POLLIN, deadline));
    const ssize_t count = recv(socket_.get(), chunk.data(), chunk.size(), MSG_DONTWAIT);
    if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR)) return fail(Fault::unreachable);
    if (count > 0) decoder_.feed({chunk.data(), static_cast<std::size_t>(count)});
  }
}

}  // namespace allot::filter
