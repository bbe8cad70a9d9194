#include "step/login_door.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/unix_address.h"

namespace allot::step {
namespace {

constexpr std::size_t kMostVisitors = 64;

void answer_visitor(int visitor, const Result<LoginDoor::Welcome>& welcome) {
  std::string packet = welcome ? std::string{pam::kAgreed} : pam::kRefused + welcome.error().message;
  if (welcome) {
    for (const std::string& variable : welcome->variables) packet.append(variable).push_back('\0');
  }
  iovec bytes{packet.data(), packet.size()};
  msghdr message{.msg_iov = &bytes, .msg_iovlen = 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> extra{};
  if (welcome && welcome->mounts) {
    const int mounts = welcome->mounts.get();
    const cmsghdr header{
        .cmsg_len = CMSG_LEN(sizeof mounts), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    std::memcpy(extra.data(), &header, sizeof header);
    std::memcpy(extra.data() + CMSG_LEN(0), &mounts, sizeof mounts);
    message.msg_control = extra.data();
    message.msg_controllen = extra.size();
  }
  sendmsg(visitor, &message, MSG_NOSIGNAL | MSG_DONTWAIT);
}

}  // namespace

LoginDoor::LoginDoor(const Spool& spool, const pam::DoorName& name, Handlers handlers)
    : spool_(spool), name_(name.text()), handlers_(std::move(handlers)) {}

LoginDoor::~LoginDoor() {
  if (folder_) unlinkat(folder_.get(), name_.c_str(), 0);
}

std::string LoginDoor::folder_path() const { return fmt::format("/proc/self/fd/{}", folder_.get()); }

Result<> LoginDoor::open() {
  ALLOT_ASSIGN(folder_, spool_.open_doors_folder());
  remove_dead_doors();
  ALLOT_ASSIGN(const auto address, UnixAddress::of(folder_path() + "/" + name_));
  Fd listener(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!listener || bind(listener.get(), address.get(), address.size()) != 0 ||
      listen(listener.get(), SOMAXCONN) != 0) {
    return fail_errno(fmt::format("{}/{}/{}", spool_.path(), pam::kDoorsFolder, name_));
  }
  listener_ = std::move(listener);
  return {};
}

// The agent removes a dead step's folder.
void LoginDoor::remove_dead_doors() const {
  for (const std::string& entry : list_folder(folder_path()).value_or(std::vector<std::string>{})) {
    const auto name = pam::DoorName::parse(entry);
    if (name && access(fmt::format("{}/steps/{}", spool_.path(), name->step).c_str(), F_OK) != 0) {
      unlinkat(folder_.get(), entry.c_str(), 0);
    }
  }
}

void LoginDoor::watch(Poller& poller) {
  for (const Fd& visitor : visitors_) {
    poller.on_readable(visitor.get(), [this, fd = visitor.get()] { hear(fd); });
  }
  if (visitors_.size() < kMostVisitors) poller.on_readable(listener_.get(), [this] { let_in(); });
}

void LoginDoor::let_in() {
  Fd visitor(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
  if (visitor) visitors_.push_back(std::move(visitor));
}

void LoginDoor::hear(int visitor) {
  char request = 0;
  const ssize_t count = recv(visitor, &request, 1, 0);
  if (count < 0 && errno == EAGAIN) return;
  if (count > 0) answer_visitor(visitor, serve(visitor, request));
  visitors_.erase(std::ranges::find(visitors_, visitor, &Fd::get));
}

Result<LoginDoor::Welcome> LoginDoor::serve(int visitor, char request) const {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(visitor, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 || peer.uid != geteuid()) {
    return fail(Fault::access_denied);
  }
  if (request == pam::kLeave) {
    handlers_.leave();
    return Welcome{};
  }
  if (request != pam::kAdopt) return fail(Fault::not_supported, "allot-step is older than the PAM module");
  const auto login = find_process(peer.pid);
  // If it still waits now, the pid was its own, and it has not been dealt with in another way.
  char more = 0;
  if (!login || recv(visitor, &more, 1, MSG_PEEK) >= 0) return fail("the login's process cannot be seen");
  return handlers_.adopt(*login);
}

}  // namespace allot::step
