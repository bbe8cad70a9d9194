#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/file.h"
#include "base/frame.h"
#include "base/result.h"
#include "cli/poller.h"

namespace allot::cli {

// Frames to and from a socket of this machine's agent. Nothing here blocks.
class Channel {
 public:
  // Fails with Fault::unreachable, or with Fault::other if no agent has ever made the socket.
  static Result<Channel> open(const std::string& path);

  void queue(std::string_view payload) { append_frame(unsent_, payload); }
  bool has_unsent() const { return !unsent_.empty(); }

  // Sends as much as the socket takes. False if the agent has gone.
  bool flush();

  // Takes in some of what has come. False if the agent has gone, and has left nothing more to read.
  bool receive();

  // The next whole frame received, valid until the next receive().
  Result<std::optional<std::string_view>> next() { return decoder_.next(); }

  void prepare(Poller& poller) const {
    poller.watch(socket_.get(), has_unsent() ? POLLIN | POLLOUT : POLLIN);
  }

 private:
  explicit Channel(Fd socket) : socket_(std::move(socket)) {}

  Fd socket_;
  FrameDecoder decoder_;
  std::string unsent_;
  std::size_t sent_ = 0;  // Of `unsent_`.
};

}  // namespace allot::cli
