#include "net/handshake.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <system_error>
#include <utility>

namespace allot::net {
namespace {

// In a crowd, a caller that keeps its place costs the controller less than one that calls again.
constexpr std::chrono::seconds kPatienceWithController{30};

// How long sent bytes may go unacknowledged. Zero is the kernel's usual.
void limit_retransmission(int socket, Duration limit) {
  const auto milliseconds = static_cast<unsigned>(limit.count());
  setsockopt(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, &milliseconds, sizeof milliseconds);
}

}  // namespace

Handshake::Handshake(EventLoop& loop, std::unique_ptr<TlsTransport> transport, Done on_done,
                     Callback on_ready)
    : loop_(loop),
      transport_(std::move(transport)),
      deadline_(loop),
      on_done_(std::move(on_done)),
      on_ready_(std::move(on_ready)) {
  set_deadline(kPatience);
  if (!on_ready_) transport_->await(Direction::write, [this] { begin(); });
}

void Handshake::set_deadline(std::chrono::seconds patience) {
  deadline_.start(patience, [this, patience] { end(fail("no handshake within {} s", patience.count())); });
}

void Handshake::begin() {
  int error = 0;
  socklen_t size = sizeof error;
  getsockopt(transport_->socket(), SOL_SOCKET, SO_ERROR, &error, &size);
  if (error != 0) return end(fail("{}", std::generic_category().message(error)));
  if (transport_->side() == TlsTransport::Side::calling_controller) {
    set_deadline(kPatienceWithController);
    // A full backlog drops what is sent, and then the caller has no place to keep.
    limit_retransmission(transport_->socket(), kPatience);
  }
  advance();
}

void Handshake::advance() {
  const auto awaited = transport_->shake_hands();
  if (!awaited) return end(Failed(awaited.error()));
  if (const auto direction = *awaited)
    return transport_->await(*direction, [this] { on_ready_ ? on_ready_() : advance(); });
  if (!on_ready_) limit_retransmission(transport_->socket(), Duration{0});
  model::Peer peer = transport_->peer();
  end(Verified{make_connection(loop_, std::move(transport_)), std::move(peer)});
}

void Handshake::end(Result<Verified> outcome) {
  deadline_.cancel();
  transport_.reset();
  std::exchange(on_done_, nullptr)(std::move(outcome));
}

}  // namespace allot::net
