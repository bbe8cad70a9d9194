#include "step/script.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>

#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "step/environment.h"
#include "step/system.h"
#include "step/user.h"

namespace allot::step {
namespace {

constexpr std::chrono::seconds kLoginPatience{120};
constexpr int kOutputFlags = O_WRONLY | O_CREAT | O_APPEND | O_NOCTTY;

void tell_user(int file, std::string_view message) {
  std::ignore = write_all(file, fmt::format("allot-step: error: {}\n", message));
}

// For a fault that the job carries on from. The agent logs it too, since the error file may be /dev/null.
void warn(SetupReport& report, std::string_view message) {
  tell_user(STDERR_FILENO, message);
  report.set_warning(message);
}

const std::string& path_or_null(const std::string& path) {
  static const std::string null = "/dev/null";
  return path.empty() ? null : path;
}

Result<Fd> open_output(const std::string& path, bool append, std::string_view stream) {
  const int flags = kOutputFlags | (append ? 0 : O_TRUNC);
  Fd file(open(path.c_str(), flags, DEFFILEMODE));
  if (!file && errno == ENOENT) {
    if (const auto made = make_folders(path.substr(0, path.rfind('/')), ACCESSPERMS); !made) {
      return fail("cannot open {} file {}: {}", stream, path, made.error().message);
    }
    file.reset(open(path.c_str(), flags, DEFFILEMODE));
  }
  if (!file) return fail_errno(fmt::format("cannot open {} file {}", stream, path));
  return file;
}

Result<> redirect(int file, int stream) {
  if (dup2(file, stream) < 0) return fail_errno("cannot redirect a standard stream");
  return {};
}

Result<> open_streams(const pb::Launch& launch) {
  const std::string& output_path = path_or_null(launch.output_path());
  const std::string& error_path = path_or_null(launch.error_path());
  ALLOT_ASSIGN(const Fd output, open_output(output_path, launch.append_output(), "output"));
  ALLOT_TRY(redirect(output.get(), STDOUT_FILENO));
  ALLOT_TRY(redirect(output.get(), STDERR_FILENO));
  if (error_path != output_path) {
    ALLOT_ASSIGN(const Fd error, open_output(error_path, launch.append_output(), "error"));
    ALLOT_TRY(redirect(error.get(), STDERR_FILENO));
  }
  const std::string& input_path = path_or_null(launch.input_path());
  const Fd input(open(input_path.c_str(), O_RDONLY | O_NOCTTY));
  if (!input) return fail_errno("cannot open input file " + input_path);
  return redirect(input.get(), STDIN_FILENO);
}

// As in Slurm, a job whose directory is not on this node runs in /tmp.
Result<> enter_work_dir(const std::string& directory, SetupReport& report) {
  if (chdir(directory.c_str()) == 0) return {};
  const Error cause = fail_errno(fmt::format("couldn't chdir to `{}'", directory)).value();
  if (chdir("/tmp") != 0) return Failed(cause);
  warn(report, cause.message + ": going to /tmp instead");
  return {};
}

// Whether the job names a TMPDIR that exists or can be made.
bool has_usable_tmpdir(const Environment& environment, SetupReport& report) {
  const std::string directory(environment.find("TMPDIR").value_or(""));
  if (directory.empty()) return false;
  const auto usable = [&] { return access((directory + "/.").c_str(), W_OK | X_OK) == 0; };
  if (usable() || (errno == ENOENT && (mkdir(directory.c_str(), S_IRWXU) == 0 || usable()))) return true;
  const Error cause = fail_errno(fmt::format("Unable to create TMPDIR [{}]", directory)).value();
  warn(report, cause.message + ". Setting TMPDIR to /tmp");
  return false;
}

// A bad first line is the script's own failure, and exits with errno as in Slurm. The rest are the launch's.
Result<int> explain_exec_failure(const pb::Launch& launch, const Script& script, SetupReport& report) {
  const int cause = errno;
  if (cause == E2BIG) return fail_errno("cannot pass the job's arguments and environment");
  if (cause == ENOMEM || cause == EAGAIN) return fail_errno("cannot execute the script");
  if (access(script.path.c_str(), R_OK | X_OK) != 0) {
    return fail_errno("the job's user cannot reach the script at " + script.path);
  }
  std::string_view line = std::string_view(launch.script()).substr(0, launch.script().find('\n'));
  if (line.starts_with("#!")) line = trim(line.substr(2));
  warn(report, fmt::format("execve(): bad interpreter({:.256}): {}", line, std::strerror(cause)));
  return cause;
}

Result<int> set_up_and_execute(const pb::Launch& launch, const Script& script, SetupReport& report) {
  ALLOT_TRY(become_user(launch.user()));
  umask(launch.umask());
  ALLOT_TRY(open_streams(launch));
  ALLOT_TRY(enter_work_dir(launch.work_dir(), report));

  std::string login;
  if (launch.login_environment()) {
    ALLOT_ASSIGN(login, login_environment(launch.user(), script.mark, kLoginPatience));
  }
  const std::string task_pid = fmt::format("SLURM_TASK_PID={}", getpid());
  const std::string default_tmpdir = "TMPDIR=/tmp";
  Environment environment;
  environment.add_block(login);
  environment.add_block(launch.environment());
  for (const std::string& variable : launch.variables()) environment.add(variable);
  environment.add(task_pid);
  environment.add(script.mark);
  if (!has_usable_tmpdir(environment, report)) environment.add(default_tmpdir);

  std::vector<char*> arguments = exec_array(launch.arguments());
  arguments.insert(arguments.begin(), const_cast<char*>(script.path.c_str()));
  const std::vector<char*> entries = environment.for_exec();
  ALLOT_TRY(apply_limits(launch));  // Last, so that they bind the script and not this work.
  execve(script.path.c_str(), arguments.data(), entries.data());
  return explain_exec_failure(launch, script, report);
}

}  // namespace

Result<SetupReport*> SetupReport::map() {
  void* memory =
      mmap(nullptr, sizeof(SetupReport), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return fail_errno("cannot map memory");
  return new (memory) SetupReport();
}

// Too long a text loses its middle, since it ends with the cause.
void SetupReport::store(Text& place, std::string_view text) {
  const std::size_t half = place.size() / 2 - 2;
  const std::string fitted = text.size() < place.size() ? std::string(text)
                                                        : fmt::format("{}...{}", text.substr(0, half),
                                                                      text.substr(text.size() - half));
  place[fitted.copy(place.data(), place.size() - 1)] = '\0';
}

std::string SetupReport::load(const Text& place) {
  return {place.data(), strnlen(place.data(), place.size())};
}

int run_script(const pb::Launch& launch, const Script& script, SetupReport& report) {
  const Result<int> status = set_up_and_execute(launch, script, report);
  if (status) return *status;
  report.set_error(status.error().message);
  tell_user(STDERR_FILENO, status.error().message);
  return EXIT_FAILURE;
}

int write_cancel_notice(const pb::Launch& launch, const std::string& cause) {
  const std::string notice =
      fmt::format("*** JOB {} ON {} CANCELLED AT {}{}{} ***", launch.job_id(), launch.node(),
                  format_iso_timestamp(wall_clock()), cause.empty() ? "" : " ", cause);
  if (!become_user(launch.user())) return EXIT_FAILURE;
  umask(launch.umask());
  const Fd file(open(launch.error_path().c_str(), kOutputFlags | O_NONBLOCK, DEFFILEMODE));
  if (!file) return EXIT_FAILURE;
  tell_user(file.get(), notice);
  return EXIT_SUCCESS;
}

}  // namespace allot::step
