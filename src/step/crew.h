#pragma once

#include <optional>
#include <set>
#include <vector>

#include "step/mpi_server.h"
#include "step/scribe.h"
#include "step/task_input.h"
#include "step/task_output.h"

namespace allot::step {

// The tasks of one slot and their helpers, from the first fork until no process is left. No call waits.
class Crew {
 public:
  // It starts at once. All that it is given must outlast it.
  Crew(const pb::StepOrder& order, const RunHost& host, std::unique_ptr<Enclosure> enclosure,
       Audience& audience, TaskInput& input, TaskOutput& output);

  void signal(int number);
  void suspend();
  void resume();
  void terminate(bool at_once, const std::string& cause);  // It may be repeated.
  void resize(const pb::TerminalSize& size) const { resize_terminal(terminal_, size); }

  void send_to_mpi(std::string_view frame);
  bool is_mpi_full() const { return mpi_ && mpi_->is_full(); }

  // As in Run. advance() returns the result once no process is left.
  void watch(Poller& poller);
  std::optional<pb::StepResult> advance();
  pb::StepResult measure() { return keeper_.measure(); }

 private:
  enum class Phase {
    preparing,  // The helpers are getting ready.
    running,
    clearing,  // No task runs, or ever will.
  };

  Result<> start_helpers();
  Result<> start_tasks_if_ready();
  Result<> start_task(Task& task);
  void fail_launch(const std::string& cause);
  void take_exit(const Reaped& exit);
  void end_task(Task& task, const Reaped& exit);
  void end_mpi_server(const Reaped& exit);
  void clear_up();
  void kill();

  const pb::StepOrder& order_;
  const RunHost& host_;
  Audience& audience_;
  TaskInput& input_;
  TaskOutput& output_;
  Keeper keeper_;
  std::vector<Task> tasks_;
  std::optional<Scribe> scribe_;
  std::optional<MpiServer> mpi_;
  Fd terminal_;
  Phase phase_ = Phase::preparing;
  std::set<int> early_signals_;
  bool is_suspended_ = false;
  bool is_ending_ = false;
  bool was_killed_ = false;  // On purpose, so that a SIGKILL says nothing about memory.
  bool has_told_fault_ = false;
  pb::StepResult status_;
};

}  // namespace allot::step
