#pragma once

#include <chrono>
#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "cli/local/daemon.h"
#include "cli/local/folder.h"

namespace allot::cli::local {

inline constexpr std::chrono::seconds kStartPatience{120};

// Knows which daemons a local cluster has and how each is started. The keep_ functions start one that is not
// running; one that this launcher has already started is a failure, which quotes its log.
class Launcher {
 public:
  explicit Launcher(const Folder& folder);

  Daemon controller() const { return {folder_, "controller"}; }
  Daemon login() const { return {folder_, "login"}; }  // The admin-role agent behind the cluster's socket.
  Daemon emulator() const { return {folder_, "emulator"}; }
  Daemon agent(const std::string& node) const;
  std::vector<std::string> started_nodes() const;

  // Issues the certificates that are missing.
  Result<> certify(const std::vector<std::string>& nodes) const;

  // The controller and the login agent. Returns whether a command now gets an answer.
  Result<bool> keep_serving();
  Result<> keep_agent(const std::string& node);

  Result<> keep_emulator();

  // Says that the emulator has stopped with every end recorded. So its nodes have lost nothing, and need not
  // seem to have rebooted when they return.
  Result<> note_emulator_idle() const;
  bool was_emulator_idle() const;

  // Whether the node's agent is connected to the controller.
  bool agent_answers(const std::string& node) const;

  Result<> stop_agents() const;

 private:
  Result<> keep_controller();
  Result<> keep(const Daemon& daemon, std::string_view program, const std::vector<std::string>& arguments);
  Result<> keep_as_agent(const Daemon& daemon, const model::Peer& holder, std::vector<std::string> arguments);
  Result<> move_to_free_port();
  std::string address() const { return fmt::format("127.0.0.1:{}", port_); }
  std::string socket_of(const std::string& node) const { return folder_.run(agent(node).name() + ".sock"); }

  const Folder& folder_;
  std::uint16_t port_;  // 0 until one is chosen.
  int moves_ = 0;
  std::set<std::string> started_;
};

}  // namespace allot::cli::local
