// Connections within one machine.

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <utility>

#include "base/unix_address.h"
#include "net/acceptor.h"
#include "net/transport.h"

namespace allot::net {
namespace {

class PlainTransport final : public Transport {
 public:
  using Transport::Transport;

  Result<Progress> read(std::span<char> into) override {
    const ssize_t count = recv(socket(), into.data(), into.size(), MSG_DONTWAIT);
    if (count == 0) return closed_by_peer();
    if (std::cmp_equal(count, into.size())) return Progress{.bytes = into.size(), .has_more = true};
    return progress(count, Direction::read);
  }

  Result<Progress> write(std::string_view bytes) override {
    return progress(send(socket(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL),
                    Direction::write);
  }

  bool end_output() override { return false; }  // What was written is already in the peer's queue.

 private:
  static Result<Progress> progress(ssize_t count, Direction direction) {
    if (count >= 0) return Progress{static_cast<std::size_t>(count), direction};
    if (errno == EAGAIN || errno == EINTR) return Progress{0, direction};
    return fail_errno("the connection broke");
  }
};

Result<Fd> new_unix_socket() {
  Fd made(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!made) return fail_errno("cannot make a socket");
  return made;
}

Result<> check_replaceable(const std::string& path) {
  struct stat status{};
  if (lstat(path.c_str(), &status) != 0) return {};
  if (!S_ISSOCK(status.st_mode)) return fail("{} exists and is not a socket", path);
  ALLOT_ASSIGN(const auto address, UnixAddress::of(path));
  ALLOT_ASSIGN(const Fd probe, new_unix_socket());
  if (connect(probe.get(), address.get(), address.size()) == 0 || errno == EAGAIN) {
    return fail("another program is listening at {}", path);
  }
  return {};
}

// Follows no link. fchmodat can be told that only from glibc 2.32.
bool open_socket_to_all(const std::string& path) {
  const Fd file(open(path.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0) return false;
  errno = ENOTSOCK;
  return S_ISSOCK(status.st_mode) && chmod(fmt::format("/proc/self/fd/{}", file.get()).c_str(), 0666) == 0;
}

// The socket takes its name only when it is ready, so that during a restart a caller never finds the name
// missing or closed to it.
Result<Fd> open_unix_listener(const std::string& path) {
  ALLOT_TRY(check_replaceable(path));
  const std::string draft = path + ".new";
  ALLOT_TRY(check_replaceable(draft));
  unlink(draft.c_str());
  ALLOT_ASSIGN(const auto address, UnixAddress::of(draft));
  ALLOT_ASSIGN(Fd listener, new_unix_socket());
  if (bind(listener.get(), address.get(), address.size()) != 0 || listen(listener.get(), SOMAXCONN) != 0 ||
      !open_socket_to_all(draft) || std::rename(draft.c_str(), path.c_str()) != 0) {
    return fail_errno("cannot listen at " + path);
  }
  return listener;
}

}  // namespace

std::unique_ptr<Connection> adopt_socket(EventLoop& loop, Fd socket) {
  return make_connection(loop, std::make_unique<PlainTransport>(loop, std::move(socket)));
}

Result<std::unique_ptr<Pending>> listen_unix(
    EventLoop& loop, const std::string& path,
    std::function<void(std::unique_ptr<Connection>, Credentials)> on_accept) {
  ALLOT_ASSIGN(Fd listener, open_unix_listener(path));
  return std::make_unique<Acceptor>(
      loop, std::move(listener), [&loop, on_accept = std::move(on_accept)](Fd socket) {
        ucred caller{};
        socklen_t size = sizeof caller;
        if (getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &caller, &size) != 0) return;
        on_accept(adopt_socket(loop, std::move(socket)), {Uid{caller.uid}, Gid{caller.gid}});
      });
}

}  // namespace allot::net
