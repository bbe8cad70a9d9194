#include "net/handshake.h"

#include <sys/socket.h>

#include <system_error>
#include <utility>

namespace allot::net {

Handshake::Handshake(EventLoop& loop, std::unique_ptr<TlsTransport> transport, Done on_done,
                     Callback on_ready)
    : loop_(loop),
      transport_(std::move(transport)),
      deadline_(loop),
      on_done_(std::move(on_done)),
      on_ready_(std::move(on_ready)) {
  set_deadline();
  if (!on_ready_) transport_->await(Direction::write, [this] { begin(); });
}

void Handshake::set_deadline() {
  deadline_.start(kPatience, [this] { end(fail("no handshake within {} s", kPatience.count())); });
}

// A caller that has waited long for its turn does not give up just as the work on it is done.
void Handshake::hear() {
  if (on_ready_) return on_ready_();
  if (!std::exchange(has_heard_, true)) set_deadline();
  advance();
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
  if (const auto direction = *awaited) return transport_->await(*direction, [this] { hear(); });
  model::Peer peer = transport_->peer();
  end(Verified{make_connection(loop_, std::move(transport_)), std::move(peer)});
}

void Handshake::end(Result<Verified> outcome) {
  deadline_.cancel();
  transport_.reset();
  std::exchange(on_done_, nullptr)(std::move(outcome));
}

}  // namespace allot::net
