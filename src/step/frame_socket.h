#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include <google/protobuf/message_lite.h>

#include "base/file.h"
#include "base/frame.h"

namespace allot::step {

// A frame with its length, ready for any number of sockets.
using Frame = std::shared_ptr<const std::string>;
Frame frame_of(const google::protobuf::MessageLite& message);
Frame frame_of(std::string_view payload);

// A stream socket that carries frames. No call waits, so its owner must bound what is unsent.
class FrameSocket {
 public:
  explicit FrameSocket(Fd socket) : socket_(std::move(socket)) {}

  int descriptor() const { return socket_.get(); }

  void queue(Frame frame);
  std::size_t unsent_bytes() const { return unsent_bytes_; }

  // Sends what the socket will take. If the peer is gone all is dropped, and receive() will say so.
  void flush();

  // Hands over the frames that one read completes. Returns false once the peer is gone, has sent what is no
  // frame, or has sent one that `take` refuses.
  bool receive(const std::function<bool(std::string_view)>& take);

 private:
  Fd socket_;
  FrameDecoder decoder_;
  std::deque<Frame> unsent_;
  std::size_t sent_of_first_ = 0;
  std::size_t unsent_bytes_ = 0;
};

}  // namespace allot::step
