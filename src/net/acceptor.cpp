#include "net/acceptor.h"

#include <sys/socket.h>

#include <cerrno>
#include <utility>

#include "base/log.h"

namespace allot::net {

Acceptor::Acceptor(EventLoop& loop, Fd listener, std::function<void(Fd)> on_accept)
    : listener_(std::move(listener)),
      readiness_(loop, listener_.get()),
      pause_(loop),
      on_accept_(std::move(on_accept)) {
  await_caller();
}

void Acceptor::await_caller() {
  readiness_.await(Direction::read, [this] { accept_one(); });
}

void Acceptor::accept_one() {
  Fd socket(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
  if (socket) {
    starved_ = false;
    await_caller();
    const auto on_accept = on_accept_;  // The call may destroy the member.
    on_accept(std::move(socket));
  } else if (errno == EAGAIN || errno == EINTR || errno == ECONNABORTED) {
    await_caller();
  } else {
    // Out of descriptors or memory. The caller stays in the backlog, so trying again at once would spin.
    if (!std::exchange(starved_, true))
      log::error("{}", fail_errno("cannot accept connections").value().message);
    pause_.start(Duration{50}, [this] { await_caller(); });
  }
}

}  // namespace allot::net
