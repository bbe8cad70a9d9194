#include "net/handshake.h"

#include <sys/socket.h>

#include <system_error>
#include <utility>

namespace allot::net {

Handshake::Handshake(EventLoop& loop, std::unique_ptr<TlsTransport> transport, Done on_done)
    : loop_(loop), transport_(std::move(transport)), deadline_(loop), on_done_(std::move(on_done)) {
  static constexpr std::chrono::seconds kPatience{10};
  deadline_.start(kPatience, [this] { end(fail("no handshake within {} s", kPatience.count())); });
  transport_->await(Direction::write, [this] { begin(); });
}

void Handshake::begin() {
  int error = 0;
  socklen_t size = sizeof error;
  getsockopt(transport_->socket(), SOL_SOCKET, SO_ERROR, &error, &size);
  if (error != 0) return end(fail("{}", std::generic_category().message(error)));
  advance();
}

void Handshake::advance() {
  const auto awaited = transport_->shake_hands();
  if (!awaited) return end(Failed(awaited.error()));
  if (const auto direction = *awaited) return transport_->await(*direction, [this] { advance(); });
  model::Peer peer = transport_->peer();
  end(Verified{make_connection(loop_, std::move(transport_)), std::move(peer)});
}

void Handshake::end(Result<Verified> outcome) {
  deadline_.cancel();
  transport_.reset();
  std::exchange(on_done_, nullptr)(std::move(outcome));
}

}  // namespace allot::net
