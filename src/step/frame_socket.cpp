#include "step/frame_socket.h"

#include <arpa/inet.h>
#include <sys/socket.h>

#include <array>

#include "step/system.h"

namespace allot::step {

Frame frame_of(const google::protobuf::MessageLite& message) {
  const std::size_t size = message.ByteSizeLong();
  const std::uint32_t length = htonl(static_cast<std::uint32_t>(size));
  auto frame = std::make_shared<std::string>();
  frame->reserve(sizeof length + size);
  frame->append(reinterpret_cast<const char*>(&length), sizeof length);
  message.AppendToString(frame.get());
  return frame;
}

Frame frame_of(std::string_view payload) {
  auto frame = std::make_shared<std::string>();
  append_frame(*frame, payload);
  return frame;
}

void FrameSocket::queue(Frame frame) {
  unsent_bytes_ += frame->size();
  unsent_.push_back(std::move(frame));
}

void FrameSocket::flush() {
  while (!unsent_.empty()) {
    std::array<iovec, 64> pieces;
    msghdr message{.msg_iov = pieces.data(), .msg_iovlen = std::min(pieces.size(), unsent_.size())};
    std::size_t offered = 0;
    for (std::size_t index = 0; index < message.msg_iovlen; ++index) {
      const auto piece = std::string_view(*unsent_[index]).substr(index == 0 ? sent_of_first_ : 0);
      pieces[index] = {const_cast<char*>(piece.data()), piece.size()};
      offered += piece.size();
    }
    const ssize_t count = sendmsg(socket_.get(), &message, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count < 0 && errno == EAGAIN) return;
    if (count < 0) shutdown(socket_.get(), SHUT_WR);  // Nothing may follow a gap.
    const std::size_t done = count < 0 ? unsent_bytes_ : static_cast<std::size_t>(count);
    unsent_bytes_ -= done;
    for (sent_of_first_ += done; !unsent_.empty() && sent_of_first_ >= unsent_.front()->size();
         unsent_.pop_front()) {
      sent_of_first_ -= unsent_.front()->size();
    }
    if (done < offered) return;
  }
}

bool FrameSocket::receive(const std::function<bool(std::string_view)>& take) {
  const std::span<char> buffer = read_buffer();
  const ssize_t count = recv(socket_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
  if (count <= 0) return count < 0 && errno == EAGAIN;
  decoder_.feed({buffer.data(), static_cast<std::size_t>(count)});
  while (true) {
    const auto frame = decoder_.next();
    if (!frame) return false;
    if (!*frame) return true;
    if (!take(**frame)) return false;
  }
}

}  // namespace allot::step
