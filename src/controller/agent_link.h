#pragma once

#include <deque>
#include <map>
#include <memory>
#include <variant>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "controller/directory.h"
#include "core/effects.h"
#include "net/connection.h"

namespace allot::controller {

// The controller's end of one agent's connection.
class AgentLink : public std::enable_shared_from_this<AgentLink> {
 public:
  using Order = std::variant<core::LaunchEffect, core::Forget, pb::Control>;
  using OnLaunchFailed = std::function<void(const std::string& node, const pb::StepReport&)>;

  AgentLink(net::EventLoop& loop, Directory& directory, std::unique_ptr<net::Connection> connection,
            model::Peer peer, OnLaunchFailed on_launch_failed);

  const model::Peer& peer() const { return peer_; }
  net::Connection& connection() { return *connection_; }

  void send(const pb::ControllerMessage& message) { connection_->send(message.SerializeAsString()); }

  // A job's orders reach the agent in turn. They wait here, where scripts are shared and not copied, while
  // the connection is behind or that job's user is looked up. Replies and heartbeats do not wait for them.
  void order(Order&& order);
  void forget_orders();
  std::size_t unsent_orders() const { return orders_.size() + parked_.size(); }

  void set_keeps_content(bool keeps_content) { keeps_content_ = keeps_content; }

  // What the controller knows of the link, and the link does not act on.
  std::uint32_t version = 0;
  bool is_welcomed = false;
  bool is_put_off = false;  // It has been told that this controller stands by, and not welcomed since.
  int silent_sweeps = 0;
  std::vector<std::string> nodes;                              // Those that have registered over it.
  absl::flat_hash_map<std::uint64_t, core::WaiterId> streams;  // The requests not yet answered.
  std::size_t held_reply_bytes = 0;                            // Of the replies that await a commit.
  std::shared_ptr<const bool> seat;                            // Shared by the links of one name.
  std::chrono::steady_clock::time_point next_renewal;          // None is granted sooner.

 private:
  void pump();
  void carry_out(Order&& order);
  void await_account(JobKey job, Uid uid, Gid gid);
  void unpark(JobKey job);
  void launch(const core::LaunchEffect& effect, const Account& account);

  Directory& directory_;
  std::unique_ptr<net::Connection> connection_;
  model::Peer peer_;
  OnLaunchFailed on_launch_failed_;
  bool keeps_content_ = false;
  std::shared_ptr<const std::string> last_script_, last_environment_;  // That were sent, if it keeps them.
  std::deque<Order> orders_;
  bool is_paused_ = false;
  net::Timer pause_;
  std::map<JobKey, std::vector<Order>> parked_;  // A launch that awaits its user, and what came after it.
  std::vector<JobKey> retries_;                  // The parked jobs whose look-up has failed.
  net::Timer retry_timer_;
};

}  // namespace allot::controller
