// libpmix listens on a TCP port of the loopback interface, and believes whatever user id a client claims. Any
// user of the node could thus pose as a rank, and have the server remove its user's files. The library has a
// hook for taking over its listener, but never calls it. So this program has its own accept(), which the
// library gets in place of libc's, and which asks the kernel who owns the other end.

#include "mpi/pmix/admission.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "base/file.h"

namespace allot::mpi {
namespace {

// See sock_diag(7).
Result<inet_diag_msg> describe_socket(const sockaddr_in& own, const sockaddr_in& peer) {
  struct {
    nlmsghdr header;
    inet_diag_req_v2 body;
  } request{};
  request.header = {
      .nlmsg_len = sizeof request, .nlmsg_type = SOCK_DIAG_BY_FAMILY, .nlmsg_flags = NLM_F_REQUEST};
  request.body = {.sdiag_family = AF_INET, .sdiag_protocol = IPPROTO_TCP, .idiag_states = ~0U};
  request.body.id = {.idiag_sport = own.sin_port,
                     .idiag_dport = peer.sin_port,
                     .idiag_src = {own.sin_addr.s_addr},
                     .idiag_dst = {peer.sin_addr.s_addr},
                     .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}};
  struct {
    nlmsghdr header;
    inet_diag_msg body;
  } reply{};
  const Fd kernel(socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG));
  if (!kernel || send(kernel.get(), &request, sizeof request, 0) < 0) return fail_errno("sock_diag");
  if (recv(kernel.get(), &reply, sizeof reply, 0) != sizeof reply ||
      reply.header.nlmsg_type != SOCK_DIAG_BY_FAMILY)
    return fail("sock_diag does not know the socket");
  return reply.body;
}

bool is_from_own_user(int connection) {
  sockaddr_in near{};
  sockaddr_in far{};
  socklen_t size = sizeof near;
  if (getsockname(connection, reinterpret_cast<sockaddr*>(&near), &size) != 0 || near.sin_family != AF_INET ||
      getpeername(connection, reinterpret_cast<sockaddr*>(&far), &size) != 0)
    return false;
  const Result<inet_diag_msg> other = describe_socket(far, near);
  // A socket that has been closed seems to be root's.
  return other && other->idiag_state == TCP_ESTABLISHED && other->idiag_uid == geteuid();
}

}  // namespace

Result<> check_admission() {
  const Fd listener(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* const any = reinterpret_cast<sockaddr*>(&address);
  if (!listener || bind(listener.get(), any, size) != 0 || listen(listener.get(), 1) != 0 ||
      getsockname(listener.get(), any, &size) != 0)
    return fail_errno("cannot listen on the loopback interface");
  if (const auto described = describe_socket(address, {}); !described)
    return fail("cannot tell which user a client is (the kernel needs tcp_diag): {}",
                described.error().message);
  return {};
}

}  // namespace allot::mpi

extern "C" int accept(int listener, sockaddr* address, socklen_t* size) {
  allot::Fd connection(accept4(listener, address, size, SOCK_CLOEXEC));
  if (!connection || allot::mpi::is_from_own_user(connection.get())) return connection.release();
  connection.reset();
  // libpmix 5 stops listening after an error here, so it gets a connection whose other end has gone.
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0) {
    const allot::Fd gone(ends[1]);
    return ends[0];
  }
  errno = ECONNABORTED;
  return -1;
}
