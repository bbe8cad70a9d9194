#include <sys/socket.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "base/text.h"
#include "net/address.h"
#include "net/handshake.h"

namespace allot::net {
namespace {

constexpr std::chrono::seconds kLookUpPatience{30};

// Resolves a host's name, then tries each of its addresses in turn.
class Call final : public Pending {
 public:
  using Done = std::function<void(Result<std::unique_ptr<Connection>>)>;

  Call(EventLoop& loop, const Endpoint& endpoint, TlsTransport::Side side, std::string agent,
       std::shared_ptr<TlsIdentity> identity, Done on_done)
      : loop_(loop),
        side_(side),
        agent_(std::move(agent)),
        identity_(std::move(identity)),
        on_done_(std::move(on_done)),
        look_up_deadline_(loop) {
    look_up_ = resolve_later(loop, endpoint, [this](Addresses found) { resolved(std::move(found)); });
    look_up_deadline_.start(kLookUpPatience, [this, host = endpoint.host] {
      resolved(fail("cannot resolve '{}': no answer within {} s", host, kLookUpPatience.count()));
    });
  }

 private:
  void resolved(Addresses found) {
    look_up_.reset();
    look_up_deadline_.cancel();
    if (!found) return end(Failed(found.error()));
    addresses_ = std::move(*found);
    try_next();
  }

  void try_next() {
    if (failures_.size() == addresses_.size()) return end(fail("{}", join(failures_, "; ")));
    if (const auto started = call(addresses_[failures_.size()]); !started) give_up_address(started.error());
  }

  Result<> call(const Address& address) {
    ALLOT_ASSIGN(Fd socket, new_tcp_socket(address));
    if (connect(socket.get(), address.get(), address.size) != 0 && errno != EINPROGRESS) {
      return fail("{}", std::generic_category().message(errno));
    }
    ALLOT_ASSIGN(auto transport, TlsTransport::open(loop_, std::move(socket), *identity_, side_, agent_));
    handshake_ = std::make_unique<Handshake>(loop_, std::move(transport), [this](auto outcome) {
      outcome ? end(std::move(outcome->connection)) : give_up_address(outcome.error());
    });
    return {};
  }

  void give_up_address(const Error& cause) {
    failures_.push_back(fmt::format("{}: {}", addresses_[failures_.size()].text(), cause.message));
    try_next();
  }

  void end(Result<std::unique_ptr<Connection>> outcome) {
    std::exchange(on_done_, nullptr)(std::move(outcome));
  }

  EventLoop& loop_;
  TlsTransport::Side side_;
  std::string agent_;
  std::shared_ptr<TlsIdentity> identity_;
  Done on_done_;
  Timer look_up_deadline_;
  std::unique_ptr<Pending> look_up_;
  std::vector<Address> addresses_;
  std::vector<std::string> failures_;  // One for each address tried.
  std::unique_ptr<Handshake> handshake_;
};

}  // namespace

std::unique_ptr<Pending> connect_to_controller(
    EventLoop& loop, const Endpoint& endpoint, std::shared_ptr<TlsIdentity> identity,
    std::function<void(Result<std::unique_ptr<Connection>>)> on_done) {
  return std::make_unique<Call>(loop, endpoint, TlsTransport::Side::calling_controller, "",
                                std::move(identity), std::move(on_done));
}

std::unique_ptr<Pending> connect_to_agent(EventLoop& loop, const Endpoint& endpoint, const std::string& name,
                                          std::shared_ptr<TlsIdentity> identity,
                                          std::function<void(Result<std::unique_ptr<Connection>>)> on_done) {
  return std::make_unique<Call>(loop, endpoint, TlsTransport::Side::calling_agent, name, std::move(identity),
                                std::move(on_done));
}

}  // namespace allot::net
