#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/options.h"
#include "cli/local/folder.h"
#include "step/process_table.h"

namespace allot::cli::local {

// One of a local cluster's processes. run/NAME.pid is for people. run/NAME.started also holds the boot and
// the moment of the start, so that a pid that has gone to another process is never taken for it.
class Daemon {
 public:
  // With an alias, run/ALIAS.pid is written too.
  Daemon(const Folder& folder, std::string name, std::string alias = {})
      : folder_(&folder), name_(std::move(name)), alias_(std::move(alias)) {}

  // Those started and not since stopped, alive or not.
  static std::vector<Daemon> all(const Folder& folder);

  const std::string& name() const { return name_; }
  std::string log() const { return folder_->log(name_); }

  std::optional<step::Process> process() const;  // Nothing if it is dead.
  bool is_paused() const;
  bool catches(int signal_number) const;
  void signal(int number) const;

  Result<> start(std::string_view program, Arguments arguments) const;

  // SIGTERM, then SIGKILL for those that take too long.
  static Result<> stop(std::span<const Daemon> daemons);

 private:
  std::string status(std::string_view key) const;  // From /proc, and empty if it is dead.

  const Folder* folder_;
  std::string name_;
  std::string alias_;
};

// Asks until `done` says yes or fails, or patience runs out. Returns whether it said yes.
Result<bool> poll_until(std::chrono::seconds patience, const std::function<Result<bool>()>& done);

}  // namespace allot::cli::local
