#include "net/acceptor.h"

#include <sys/socket.h>

#include <cerrno>
#include <utility>

#include "base/log.h"

namespace allot::net {

Acceptor::Acceptor(EventLoop& loop, Fd listener, std::function<void(Fd)> on_accept, std::size_t most_a_turn)
    : listener_(std::move(listener)),
      readiness_(loop, listener_.get()),
      retry_(loop),
      on_accept_(std::make_shared<std::function<void(Fd)>>(std::move(on_accept))),
      most_a_turn_(most_a_turn) {
  await_caller();
}

void Acceptor::resume() {
  paused_ = false;
  if (std::exchange(parked_, false)) await_caller();
}

void Acceptor::await_caller() {
  readiness_.await(Direction::read, [this] { accept_some(); });
}

void Acceptor::accept_some() {
  const std::weak_ptr alive = on_accept_;
  for (std::size_t count = 0; count < most_a_turn_; ++count) {
    parked_ = paused_;
    if (parked_) return;
    Fd socket(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (!socket && (errno == EAGAIN || errno == EINTR || errno == ECONNABORTED)) break;
    if (!socket) {
      // Out of descriptors or memory. The caller stays in the backlog, so trying again at once would spin.
      if (!std::exchange(starved_, true))
        log::error("{}", fail_errno("cannot accept connections").value().message);
      return retry_.start(Duration{50}, [this] { await_caller(); });
    }
    starved_ = false;
    (*alive.lock())(std::move(socket));
    if (alive.expired()) return;
  }
  await_caller();
}

}  // namespace allot::net
