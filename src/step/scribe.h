#pragma once

#include <span>

#include "step/keeper.h"
#include "step/task.h"

namespace allot::step {

// A helper that truncates the tasks' files before any task starts, so that those which share one lose
// nothing. For --label it stays, and writes the files itself.
class Scribe {
 public:
  static bool is_needed(const pb::StepOrder& order, std::span<const Task> tasks);

  // Fills in each Lead::to_scribe. `errors` becomes its standard error.
  static Result<Scribe> start(const pb::StepOrder& order, std::span<Task> tasks, Keeper& keeper,
                              const Fd& errors, SetupReport& report);

  pid_t pid() const { return pid_; }

  void watch(Poller& poller);

  // The files are ready, or the report says why not.
  bool has_answered() const { return has_answered_; }

  // It writes what it has been given, and exits.
  void dismiss();

 private:
  Fd link_;
  pid_t pid_ = 0;
  bool has_answered_ = false;
};

}  // namespace allot::step
