#pragma once

#include <chrono>

#include <google/protobuf/message_lite.h>

#include "base/file.h"
#include "base/frame.h"

namespace allot::filter {

using Deadline = std::chrono::steady_clock::time_point;

// Messages over a socket, for a thread that may wait. Past the deadline the fault is Fault::outcome_unknown,
// and once the other end has closed it is Fault::unreachable.
class Wire {
 public:
  explicit Wire(Fd socket) : socket_(std::move(socket)) {}

  int descriptor() const { return socket_.get(); }

  Result<> send(const google::protobuf::MessageLite& message, Deadline deadline = Deadline::max());
  Result<> receive(google::protobuf::MessageLite& message, Deadline deadline = Deadline::max());

 private:
  Result<> await(short events, Deadline deadline);

  Fd socket_;
  FrameDecoder decoder_;
};

}  // namespace allot::filter
