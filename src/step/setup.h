#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"
#include "step/binding.h"
#include "step/devices.h"
#include "step/environment.h"
#include "step/setup_report.h"

// What a child does on its way to being a script or a task. Only children touch the user's paths, and only as
// the user.
namespace allot::step {

// What sets one task, or a script, apart from its launch.
struct Place {
  std::vector<std::string> variables;  // NAME=value, weaker than all that follows.
  Binding binding;
  DeviceView devices;
  std::vector<std::string> mpi_variables;
  std::string mark;  // See job_mark().
};

// For allot-step itself: one for each of the slot's ranks, or one for a script. It fails for the user's own
// mistakes.
Result<std::vector<Place>> plan_places(const pb::StepOrder& order, std::string_view step_name,
                                       bool confines_devices);

// For appending, after any truncation. It makes missing folders. `stream` names the file in a failure.
Result<Fd> open_output(const std::string& path, bool truncate, std::string_view stream);
Result<Fd> open_input(const std::string& path);
Result<> redirect(int file, int stream);

// For a fault that the job carries on from. The agent logs it too, since the error file may be /dev/null.
void warn(SetupReport& report, std::string_view message);

// As in Slurm, a job whose directory is not on this node runs in /tmp.
Result<> enter_work_dir(const std::string& directory, SetupReport& report);

// As much of an environment as can be made without being the user or the process. Each page that a child
// touches costs it a fault, so allot-step makes a script's before it forks. It points into the launch and the
// place.
class DraftEnvironment {
 public:
  DraftEnvironment(const pb::Launch& launch, const Place& place, std::string login = {});

  // As the user.
  Environment finish(pid_t task, SetupReport& report) &&;

 private:
  Environment environment_;
  std::span<char> task_pid_;
  bool names_tmpdir_ = false;
};

// Both parts, and first the login environment if the launch asks for that.
Result<Environment> make_environment(const pb::Launch& launch, const Place& place, pid_t task,
                                     SetupReport& report);

// The rest of the way, once the streams are open: enters the directory, says what `verbose` asks for, and
// runs the task prologs.
Result<Environment> settle_in(const pb::StepOrder& order, const Place& place, SetupReport& report,
                              std::optional<DraftEnvironment> draft = {});

}  // namespace allot::step
