#include "pam/visit.h"

#include <dirent.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <cstring>
#include <memory>

namespace allot::pam {
namespace {

constexpr std::chrono::seconds kPatience{5};

tl::unexpected<std::string> system_failure(const std::string& what) {
  const int cause = errno;
  return tl::unexpected(what + ": " + std::strerror(cause));
}

// No descriptor if it is shut.
Tried<Descriptor> knock(int folder, const std::string& name) {
  sockaddr_un address{.sun_family = AF_UNIX};
  const std::string path = "/proc/self/fd/" + std::to_string(folder) + '/' + name;
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  Descriptor link(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!link) return system_failure("cannot make a socket");
  if (connect(link.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    if (errno == ECONNREFUSED || errno == ENOENT) return Descriptor();
    return system_failure("cannot connect to " + name);
  }
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(link.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 || peer.uid != 0) {
    return tl::unexpected(name + " is not root's");
  }
  return link;
}

bool await_answer(int socket) {
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  while (true) {
    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
    if (left.count() <= 0) return false;
    pollfd watched{socket, POLLIN, 0};
    if (poll(&watched, 1, static_cast<int>(left.count())) > 0) return true;
  }
}

}  // namespace

Tried<std::vector<OpenDoor>> find_doors(const std::string& spool, uid_t uid, const std::string& step) {
  std::vector<OpenDoor> doors;
  if (access(spool.c_str(), F_OK) != 0) return system_failure(spool);
  const std::string path = spool + '/' + std::string(kDoorsFolder);
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(path.c_str()), closedir);
  if (!folder && errno == ENOENT) return doors;  // No job has run yet.
  struct stat status{};
  if (!folder || fstat(dirfd(folder.get()), &status) != 0) return system_failure(path);
  if (status.st_uid != 0 || (status.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
    return tl::unexpected(path + " is not root's alone");
  }

  std::vector<DoorName> names;
  while (const dirent* entry = readdir(folder.get())) {
    auto name = DoorName::parse(entry->d_name);
    if (name && name->uid == uid && (step.empty() || name->step == step)) names.push_back(std::move(*name));
  }
  std::ranges::sort(names, std::greater{},
                    [](const DoorName& name) { return std::pair{name.started_ms, name.job}; });
  for (DoorName& name : names) {
    auto link = knock(dirfd(folder.get()), name.text());
    if (!link) return tl::unexpected(link.error());
    if (*link) doors.push_back({std::move(name), std::move(*link)});
    if (doors.size() == 2) break;
  }
  return doors;
}

Tried<Answer> decode_answer(std::string_view packet) {
  if (packet.empty()) return Answer{};
  if (packet[0] != kAgreed) return tl::unexpected(std::string(packet.substr(1)));
  Answer answer{.job_runs = true};
  for (std::size_t start = 1; start < packet.size();) {
    const std::size_t end = packet.find('\0', start);
    if (end == std::string_view::npos || packet.find('=', start) > end) {
      return tl::unexpected(std::string("its answer is garbled"));
    }
    answer.variables.emplace_back(packet.substr(start, end - start));
    start = end + 1;
  }
  return answer;
}

Tried<Answer> ask(const OpenDoor& door, char request) {
  const auto is_closed = [] { return errno == EPIPE || errno == ECONNRESET; };
  if (send(door.socket.get(), &request, 1, MSG_NOSIGNAL) != 1) {
    return is_closed() ? Tried<Answer>() : system_failure("cannot ask its allot-step");
  }
  if (!await_answer(door.socket.get())) return tl::unexpected(std::string("its allot-step does not answer"));

  std::string packet(kAnswerBytes, '\0');
  iovec bytes{packet.data(), packet.size()};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> extra{};
  msghdr message{
      .msg_iov = &bytes, .msg_iovlen = 1, .msg_control = extra.data(), .msg_controllen = extra.size()};
  const ssize_t count = recvmsg(door.socket.get(), &message, MSG_CMSG_CLOEXEC);
  if (count < 0) return is_closed() ? Tried<Answer>() : system_failure("cannot hear its allot-step");
  int passed = -1;
  if (const cmsghdr* header = CMSG_FIRSTHDR(&message); header != nullptr && header->cmsg_type == SCM_RIGHTS) {
    std::memcpy(&passed, CMSG_DATA(header), sizeof passed);
  }
  Descriptor mounts(passed);
  if ((message.msg_flags & (MSG_TRUNC | MSG_CTRUNC)) != 0)
    return tl::unexpected(std::string("its answer is cut"));
  packet.resize(static_cast<std::size_t>(count));
  auto answer = decode_answer(packet);
  if (answer) answer->mounts = std::move(mounts);
  return answer;
}

}  // namespace allot::pam
