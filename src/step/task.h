#pragma once

#include <vector>

#include "step/setup.h"
#include "step/task_streams.h"

namespace allot::step {

struct Task {
  std::uint32_t rank = 0;
  Place place;
  Leads leads;
  Fd mpi_socket;     // Until the task has it.
  pid_t pid = 0;     // Once it has been started.
  pid_t epilog = 0;  // While that runs.
  bool is_running = false;
};

// Moves into the launch what a script's would have, so that both are set up in the same way.
void complete_launch(pb::StepOrder& order);

// One for each of the slot's ranks. It fails for the user's own mistakes.
Result<std::vector<Task>> plan_tasks(const pb::StepOrder& order, std::string_view step_name,
                                     bool confines_devices);

// The body of a task's process. Returns an exit status if the program cannot be executed.
Result<int> run_task(const pb::StepOrder& order, const Task& task, SetupReport& report);

// sbcast's task, as the user: copies standard input to `path`.
Result<> receive_file(const pb::FileTransfer& transfer, const std::string& path);

}  // namespace allot::step
