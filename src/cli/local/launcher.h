#pragma once

#include <chrono>
#include <set>
#include <string>
#include <vector>

#include "cli/local/controller_set.h"
#include "cli/local/daemon.h"
#include "cli/local/folder.h"

namespace allot::cli::local {

inline constexpr std::chrono::seconds kStartPatience{120};

// Knows which daemons a local cluster has and how each is started. The keep_ functions start one that is not
// running; one that this launcher has already started is a failure, which quotes its log.
class Launcher {
 public:
  explicit Launcher(const Folder& folder);

  const ControllerSet& controllers() const { return controllers_; }
  Daemon login() const { return {folder_, "login"}; }  // The admin-role agent behind the cluster's socket.
  Daemon emulator() const { return {folder_, "emulator"}; }
  Daemon agent(const std::string& node) const;
  std::vector<std::string> started_nodes() const;

  // If they are not those that the folder has had, whatever runs is stopped. Jobs carry on, unless emulated.
  Result<> name_controllers(const std::vector<std::string>& names);

  // Issues the certificates that are missing.
  Result<> certify(const std::vector<std::string>& nodes) const;

  // The first controller, unless another is alive, and the login agent. Returns whether a command now gets an
  // answer; if not, obstacle() says why.
  Result<bool> keep_serving();
  const std::string& obstacle() const { return obstacle_; }

  // The other controllers, once one is serving. Returns whether it knows that they are all up.
  Result<bool> keep_standbys();

  Result<> keep_agent(const std::string& node);

  Result<> keep_emulator();

  // Says that the emulator has stopped with every end recorded. So its nodes have lost nothing, and need not
  // seem to have rebooted when they return.
  Result<> note_emulator_idle() const;
  bool was_emulator_idle() const;

  // Whether the node's agent is connected to the controller.
  bool agent_answers(const std::string& node) const;

  Result<> stop_controllers() const;
  Result<> stop_agents() const;

 private:
  Result<> keep_controller(const ControllerSet::Member& controller);
  Result<> keep(const Daemon& daemon, std::string_view program, const std::vector<std::string>& arguments);
  Result<> keep_as_agent(const Daemon& daemon, const model::Peer& holder, std::vector<std::string> arguments);
  Result<> keep_ports();
  std::string socket_of(const std::string& node) const { return folder_.run(agent(node).name() + ".sock"); }

  const Folder& folder_;
  ControllerSet controllers_;
  std::string obstacle_;
  int moves_ = 0;
  std::set<std::string> started_;
};

}  // namespace allot::cli::local
