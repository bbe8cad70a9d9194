#include "net/address.h"

#include <netdb.h>
#include <netinet/in.h>

#include <array>
#include <cstddef>
#include <cstring>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "base/text.h"

namespace allot::net {
namespace {

Addresses look_up(const Endpoint& endpoint, int flags) {
  const addrinfo wanted{.ai_flags = flags | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const int error =
      getaddrinfo(endpoint.host.c_str(), std::to_string(endpoint.port).c_str(), &wanted, &found);
  if (error != 0) return fail("cannot resolve '{}': {}", endpoint.host, gai_strerror(error));
  std::vector<Address> addresses;
  for (const addrinfo* entry = found; entry != nullptr; entry = entry->ai_next) {
    Address& address = addresses.emplace_back();
    address.size = entry->ai_addrlen;
    std::memcpy(&address.storage, entry->ai_addr, entry->ai_addrlen);
  }
  freeaddrinfo(found);
  return addresses;
}

// getaddrinfo cannot be cancelled, so its thread may outlive both the look-up and the loop.
class LookUp final : public Pending {
 public:
  LookUp(EventLoop& loop, const Endpoint& endpoint, std::function<void(Addresses)> on_done)
      : mailbox_(std::make_shared<Mailbox>()) {
    mailbox_->loop = &loop;
    mailbox_->on_done = std::move(on_done);
    if (auto numeric = look_up(endpoint, AI_NUMERICHOST)) {
      deliver(mailbox_, std::move(numeric));
      return;
    }
    try {
      std::thread([mailbox = mailbox_, endpoint] { deliver(mailbox, resolve(endpoint)); }).detach();
    } catch (const std::system_error& error) {
      deliver(mailbox_, fail("cannot resolve '{}': {}", endpoint.host, error.what()));
    }
  }

  ~LookUp() override {
    mailbox_->on_done = nullptr;
    const std::scoped_lock lock(mailbox_->mutex);
    mailbox_->loop = nullptr;
  }

 private:
  struct Mailbox {
    std::mutex mutex;
    EventLoop* loop = nullptr;               // Guarded by the mutex.
    std::function<void(Addresses)> on_done;  // For the loop's thread alone.
  };

  static void deliver(const std::shared_ptr<Mailbox>& mailbox, Addresses addresses) {
    const std::scoped_lock lock(mailbox->mutex);
    if (mailbox->loop == nullptr) return;
    mailbox->loop->post([mailbox, addresses = std::move(addresses)] {
      if (mailbox->on_done) std::exchange(mailbox->on_done, nullptr)(addresses);
    });
  }

  std::shared_ptr<Mailbox> mailbox_;
};

}  // namespace

std::string Address::text() const {
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  if (getnameinfo(get(), size, host.data(), host.size(), port.data(), port.size(),
                  NI_NUMERICHOST | NI_NUMERICSERV) != 0) {
    return "an unknown address";
  }
  constexpr std::string_view kMappedV4 = "::ffff:";
  std::string_view name = host.data();
  if (name.starts_with(kMappedV4)) name.remove_prefix(kMappedV4.size());
  if (name.find(':') == std::string_view::npos) return fmt::format("{}:{}", name, port.data());
  return fmt::format("[{}]:{}", name, port.data());
}

Addresses resolve(const Endpoint& endpoint) { return look_up(endpoint, 0); }

std::unique_ptr<Pending> resolve_later(EventLoop& loop, const Endpoint& endpoint,
                                       std::function<void(Addresses)> on_done) {
  return std::make_unique<LookUp>(loop, endpoint, std::move(on_done));
}

Result<Fd> new_tcp_socket(const Address& address) {
  Fd made(socket(address.storage.ss_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!made) return fail_errno("cannot make a socket");
  return made;
}

std::uint16_t Address::port() const {
  static_assert(offsetof(sockaddr_in, sin_port) == offsetof(sockaddr_in6, sin6_port));
  return ntohs(reinterpret_cast<const sockaddr_in*>(get())->sin_port);
}

bool Address::is_loopback() const {
  if (storage.ss_family == AF_INET6)
    return IN6_IS_ADDR_LOOPBACK(&reinterpret_cast<const sockaddr_in6*>(get())->sin6_addr);
  return ntohl(reinterpret_cast<const sockaddr_in*>(get())->sin_addr.s_addr) >> 24U == IN_LOOPBACKNET;
}

Address local_address(const Fd& socket) {
  Address address;
  getsockname(socket.get(), address.get(), &address.size);
  return address;
}

Result<Endpoint> parse_endpoint(std::string_view text, std::uint16_t default_port) {
  const auto malformed = [&] { return fail("'{}' is not HOST, HOST:PORT or [ADDRESS]:PORT", text); };
  const bool bracketed = text.starts_with('[');
  const std::size_t host_end = text.find(bracketed ? ']' : ':');
  if (bracketed && host_end == std::string_view::npos) return malformed();
  const std::string host(bracketed ? text.substr(1, host_end - 1) : text.substr(0, host_end));
  const std::string_view rest = text.substr(host.size() + (bracketed ? 2 : 0));
  if (rest.empty()) return Endpoint{host, default_port};
  const auto port = parse_number<std::uint16_t>(rest.substr(1));
  if (rest[0] != ':' || !port || *port == 0) return malformed();
  return Endpoint{host, *port};
}

}  // namespace allot::net
