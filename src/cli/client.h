#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "base/result.h"
#include "cli/channel.h"
#include "cli/poller.h"
#include "model/asker.h"

namespace allot::cli {

// Talks to the controller through this machine's agent.
class Client final : public model::Asker {
 public:
  // Uses the socket in ALLOT_SOCKET, else /run/allot/agent.sock, and keeps trying for ALLOT_TIMEOUT seconds.
  Client();
  explicit Client(std::chrono::seconds patience);
  Client(std::string socket_path, std::chrono::seconds patience);

  // A call is retried until there is an answer or patience runs out; a request that is answered when
  // something happens, such as a JobWait, waits for ever. A request that changes anything takes effect at
  // most once, and if it may have, giving up is Fault::outcome_unknown.
  void start(pb::Request request) override;
  bool is_calling() const override { return call_.has_value(); }
  Result<pb::Reply> await_outcome() override;

  // await_outcome() in pieces, for a command that has other things to attend to.
  void prepare(Poller& poller) const;
  std::optional<Result<pb::Reply>> advance();  // The outcome, once.

  // Closes the connection, which withdraws a request that waits.
  void hang_up();

  // Why the call in progress has had to be sent again. Empty if it has not.
  std::string obstacle() const { return call_ ? call_->obstacle : ""; }

  // Has later calls answered by another cluster in the same database. Empty: by this machine's.
  void turn_to(std::string sibling) { sibling_ = std::move(sibling); }
  const std::string& sibling() const { return sibling_; }

  const std::string& socket_path() const { return socket_path_; }
  std::chrono::seconds patience() const { return patience_; }

 private:
  struct Call {
    std::string request;
    bool changes = false;
    Deadline give_up;
    Deadline next;  // When the try in progress has taken too long, or else when the next one is due.
    bool is_trying = false;
    bool may_have_acted = false;
    std::chrono::milliseconds pause{5};
    std::string obstacle;
    std::optional<Result<pb::Reply>> outcome;
  };

  void begin_try();
  Result<std::optional<pb::Reply>> continue_try();
  void end_try(Error error);

  std::string socket_path_;
  std::chrono::seconds patience_;
  std::string sibling_;
  std::optional<Channel> channel_;  // Kept for the next request only if this one is answered.
  std::optional<Call> call_;
};

// The cheapest request for a ClusterView.
pb::Request brief_cluster_query();

// Whether the caller is an operator or an administrator.
Result<bool> is_operator(Client& client);

// The controller refuses a priority from anyone but an operator, where Slurm takes the job without it. This
// takes it out, and returns the warning to give, if any.
Result<std::optional<std::string>> drop_forbidden_priority(Client& client, pb::Submit& submit);

}  // namespace allot::cli
