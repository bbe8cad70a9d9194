#include "step/script.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>

#include "base/process.h"
#include "base/text.h"
#include "step/user.h"

namespace allot::step {
namespace {

Result<> open_streams(const pb::Launch& launch) {
  const std::string null = "/dev/null";
  const std::string& output_path = launch.output_path().empty() ? null : launch.output_path();
  const std::string& error_path = launch.error_path().empty() ? null : launch.error_path();
  ALLOT_ASSIGN(const Fd output, open_output(output_path, !launch.append_output(), "output"));
  ALLOT_TRY(redirect(output.get(), STDOUT_FILENO));
  ALLOT_TRY(redirect(output.get(), STDERR_FILENO));
  if (error_path != output_path) {
    ALLOT_ASSIGN(const Fd error, open_output(error_path, !launch.append_output(), "error"));
    ALLOT_TRY(redirect(error.get(), STDERR_FILENO));
  }
  ALLOT_ASSIGN(const Fd input, open_input(launch.input_path().empty() ? null : launch.input_path()));
  return redirect(input.get(), STDIN_FILENO);
}

// A bad first line is the script's own failure, and exits with errno as in Slurm. The rest are the launch's.
Result<int> explain_exec_failure(const pb::Launch& launch, const std::string& path, SetupReport& report) {
  const int cause = errno;
  if (cause == E2BIG) return fail_errno("cannot pass the job's arguments and environment");
  if (cause == ENOMEM || cause == EAGAIN) return fail_errno("cannot execute the script");
  if (access(path.c_str(), R_OK | X_OK) != 0) {
    return fail_errno("the job's user cannot reach the script at " + path);
  }
  std::string_view line = std::string_view(launch.script()).substr(0, launch.script().find('\n'));
  if (line.starts_with("#!")) line = trim(line.substr(2));
  warn(report, fmt::format("execve(): bad interpreter({:.256}): {}", line, std::strerror(cause)));
  return cause;
}

}  // namespace

ScriptStart::ScriptStart(const pb::StepOrder& order, const Place& place, const std::string& path)
    : order_(order), place_(place), path_(path), arguments_(exec_array(order.launch().arguments())) {
  arguments_.insert(arguments_.begin(), const_cast<char*>(path.c_str()));
  if (!order.launch().login_environment()) draft_.emplace(order.launch(), place);
}

Result<int> ScriptStart::run(SetupReport& report) {
  const pb::Launch& launch = order_.launch();
  ALLOT_TRY(become_user(launch.user()));
  umask(launch.umask());
  ALLOT_TRY(open_streams(launch));
  ALLOT_ASSIGN(const Environment environment, settle_in(order_, place_, report, std::move(draft_)));
  const std::vector<char*>& entries = environment.for_exec();
  ALLOT_TRY(apply_limits(launch));  // Last, so that they bind the script and not this work.
  execve(path_.c_str(), arguments_.data(), entries.data());
  return explain_exec_failure(launch, path_, report);
}

Result<int> write_notice(const pb::Launch& launch, const std::string& notice) {
  ALLOT_TRY(become_user(launch.user()));
  umask(launch.umask());
  const std::string& path = launch.error_path();
  const Fd file(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_NOCTTY | O_NONBLOCK, DEFFILEMODE));
  if (!file) return fail_errno(path);
  tell_user(file.get(), notice);
  return EXIT_SUCCESS;
}

}  // namespace allot::step
