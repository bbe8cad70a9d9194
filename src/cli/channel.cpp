#include "cli/channel.h"

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "base/unix_address.h"

namespace allot::cli {

Result<Channel> Channel::open(const std::string& path) {
  ALLOT_ASSIGN(const auto address, UnixAddress::of(path));
  Fd socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!socket) return fail_errno("socket");
  if (connect(socket.get(), address.get(), address.size()) == 0) return Channel(std::move(socket));
  const bool absent = errno == ENOENT;
  Error error = fail(Fault::unreachable, "no agent answers at {}", fail_errno(path).value().message).value();
  if (absent) {  // No agent has run here, so waiting would not help.
    error = {Fault::other, error.message + "; for a local cluster, run: allot up && eval \"$(allot env)\""};
  }
  return Failed(std::move(error));
}

bool Channel::flush() {
  while (sent_ < unsent_.size()) {
    const ssize_t count = send(socket_.get(), unsent_.data() + sent_, unsent_.size() - sent_, MSG_NOSIGNAL);
    if (count < 0 && errno != EAGAIN) return false;
    if (count < 0) break;
    sent_ += static_cast<std::size_t>(count);
  }
  if (sent_ >= unsent_.size() / 2) unsent_.erase(0, std::exchange(sent_, 0));
  return true;
}

bool Channel::receive() {
  std::array<char, 256 * 1024> chunk;
  const ssize_t count = read(socket_.get(), chunk.data(), chunk.size());
  if (count > 0) decoder_.feed({chunk.data(), static_cast<std::size_t>(count)});
  return count > 0 || (count < 0 && errno == EAGAIN);
}

}  // namespace allot::cli
