#pragma once

#include <optional>
#include <span>

#include "model/mpi.h"
#include "step/audience.h"
#include "step/keeper.h"
#include "step/task.h"

namespace allot::step {

// The helper that the tasks' MPI library talks to. After MpiSetup and MpiReady, its frames are only carried
// to srun and back. See docs/mpi.md.
class MpiServer {
 public:
  // Fills in each Task::mpi_socket, if the kind has them. `errors` becomes its standard error.
  static Result<MpiServer> start(const pb::StepOrder& order, const model::MpiKind& kind,
                                 std::span<Task> tasks, Keeper& keeper, const Fd& errors,
                                 SetupReport& report);

  pid_t pid() const { return pid_; }

  // Nothing until it has answered, or has had long enough. On success, each task's place has its variables.
  std::optional<Result<>> readiness(std::span<Task> tasks);

  void send(std::string_view frame);
  bool is_full() const;

  void watch(Poller& poller, Audience& audience);

  // Publishes what it has sent so far.
  void catch_up(Audience& audience);

  // It sees its socket close, and may still send.
  void dismiss();

  // What to tell the user, if it was still needed.
  std::string explain_exit(const Reaped& exit) const;

 private:
  MpiServer(std::string_view name, pid_t pid, Fd socket);

  std::string_view name_;
  pid_t pid_;
  FrameSocket socket_;
  bool is_open_ = true;
  Clock::time_point ready_by_;
  std::optional<std::string> answer_;
};

}  // namespace allot::step
