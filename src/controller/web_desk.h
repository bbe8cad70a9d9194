#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <set>

#include "controller/agent_link.h"
#include "controller/site.h"
#include "http/server/server.h"
#include "web/service.h"

namespace allot::controller {

// Where the threads that serve HTTP meet the event loop. Their requests enter as an agent's do, over a link
// within this process, and so pass the same queue, filter and table of rights.
class WebDesk final : public web::Backend {
 public:
  struct Hooks {
    std::function<Result<core::Core*>()> core;  // Or why there is none.
    std::function<void(const std::shared_ptr<AgentLink>&, pb::Relay&)> relay;
    std::function<void(AgentLink&, std::uint64_t stream)> abandon;
  };

  // Binds the address and reads the certificate. `site` is kept, and read on the loop alone.
  static Result<std::shared_ptr<WebDesk>> open(net::EventLoop& loop, Directory& directory,
                                               const core::Site& site, bool is_local, Hooks hooks);
  WebDesk(net::EventLoop& loop, Directory& directory, const core::Site& site, Hooks hooks);

  // These are for the loop.
  void start();
  Result<> follow_site();  // After a reconfiguration. It reads the certificate again.
  void hang_up_on_all(const Error& cause);
  const std::string& address() const { return address_; }

  Facts facts() const override;
  Result<web::Admission> admit(std::string_view token, std::string_view as_user) override;
  std::unique_ptr<model::Asker> own_line() override;
  Result<web::Load> load() override;

 private:
  class Line;
  class ReturnWire;
  template <typename T>
  using Then = std::function<void(Result<T>)>;

  // Who asks on a line.
  struct Credentials {
    Uid uid{};
    Gid gid{};
    model::CertificateRole role{};
    std::string digest;  // Of the token that must still be good. Empty for the controller itself.
  };

  template <typename T>
  Result<T> on_loop(std::function<void(Then<T>)> work);

  Result<pb::Token> find_token(const std::string& digest);
  void describe(const Credentials& who, const Then<web::Visitor>& then);
  void relay(const Credentials& who, pb::Relay relay, Then<std::string> then);
  void withdraw(model::CertificateRole role, std::uint64_t stream);
  void deliver(std::string_view frame);
  Result<web::Load> measure_load();
  void sample_load();

  net::EventLoop& loop_;
  Directory& directory_;
  const core::Site& site_;
  Hooks hooks_;
  std::map<model::CertificateRole, std::shared_ptr<AgentLink>> links_;
  std::map<std::uint64_t, Then<std::string>> unanswered_;
  std::multiset<Uid> awaiting_accounts_;
  std::atomic<std::uint64_t> last_stream_ = 0;
  net::Timer sampler_;
  std::string address_;
  bool has_tls_ = false;

  mutable std::mutex facts_mutex_;
  Facts facts_;

  web::Service service_;
  std::optional<http::Server> server_;
};

}  // namespace allot::controller
