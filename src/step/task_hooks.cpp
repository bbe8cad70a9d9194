#include "step/task_hooks.h"

#include <fcntl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "base/limits.h"
#include "base/old_linux.h"
#include "base/process.h"
#include "base/text.h"
#include "step/poller.h"
#include "step/user.h"

namespace allot::step {
namespace {

constexpr std::chrono::seconds kUserEpilogPatience{5};

// A run of one of these programs, by a process that has nothing else to do meanwhile.
class TaskHook {
 public:
  TaskHook(std::string_view title, const std::string& program) : title_(title), program_(program) {}

  // Returns what it printed. It is its exit that is awaited, for a daemon that it starts may keep the pipe.
  Result<std::string> run(const Environment& environment, std::string_view context,
                          Clock::time_point deadline = kNoDeadline) {
    sigset_t exits;
    sigemptyset(&exits);
    sigaddset(&exits, SIGCHLD);
    const Fd alarm(signalfd(-1, &exits, SFD_CLOEXEC | SFD_NONBLOCK));
    if (!alarm) return fail_errno("signalfd");
    ALLOT_ASSIGN(Pipe output, make_pipe());
    const pid_t pid = fork();
    if (pid < 0) return fail_errno("cannot fork");
    if (pid == 0) execute(environment, context, output.writer, deadline != kNoDeadline);
    output.writer.reset();
    set_nonblocking(output.reader);

    sigprocmask(SIG_BLOCK, &exits, nullptr);
    const int status = await(pid, alarm, output.reader, deadline);
    sigprocmask(SIG_UNBLOCK, &exits, nullptr);
    if (WIFSIGNALED(status)) return fail("{} failed: {} got signal {}", title_, program_, WTERMSIG(status));
    if (status != 0) return fail("{} failed status={}: {}", title_, WEXITSTATUS(status), program_);
    if (printed_.size() > limits::kEnvironmentBytes) {
      return fail("{} failed: {} printed more than {} bytes", title_, program_, limits::kEnvironmentBytes);
    }
    return std::move(printed_);
  }

 private:
  [[noreturn]] void execute(const Environment& environment, std::string_view context, const Fd& output,
                            bool leads_group) const {
    const std::string entry = fmt::format("SLURM_SCRIPT_CONTEXT={}", context);
    std::vector<char*> entries = environment.for_exec();
    entries.insert(entries.end() - 1, const_cast<char*>(entry.c_str()));
    const Fd nothing(open("/dev/null", O_RDONLY | O_CLOEXEC));
    if ((!leads_group || setpgid(0, 0) == 0) && dup2(nothing.get(), STDIN_FILENO) >= 0 &&
        dup2(output.get(), STDOUT_FILENO) >= 0) {
      close_from(STDERR_FILENO + 1);
      execve(program_.c_str(), exec_array(std::array{std::string_view(program_)}).data(), entries.data());
    }
    tell_user(STDERR_FILENO, fail_errno(fmt::format("cannot run {} {}", title_, program_)).value().message);
    _exit(EXIT_FAILURE);
  }

  int await(pid_t pid, const Fd& alarm, Fd& output, Clock::time_point deadline) {
    int status = 0;
    while (waitpid(pid, &status, WNOHANG) == 0) {
      if (Clock::now() >= deadline) {
        kill(-pid, SIGKILL);
        kill(pid, SIGKILL);
        deadline = kNoDeadline;
      }
      Poller poller;
      poller.wake_by(deadline);
      poller.on_readable(output.get(), [&] { read_more(output); });
      poller.on_readable(alarm.get(), [&] {
        signalfd_siginfo notice;
        std::ignore = read(alarm.get(), &notice, sizeof notice);
      });
      poller.wait();
    }
    read_more(output);
    return status;
  }

  void read_more(Fd& output) {
    std::array<char, 16384> chunk;
    while (output) {
      const ssize_t count = read(output.get(), chunk.data(), chunk.size());
      if (count < 0) return;
      printed_.append(chunk.data(), static_cast<std::size_t>(count));
      if (count == 0 || printed_.size() > limits::kEnvironmentBytes) output.reset();
    }
  }

  std::string_view title_;
  const std::string& program_;
  std::string printed_;
};

Result<> run_task_prolog(std::string_view title, const std::string& program, Environment& environment) {
  if (program.empty()) return {};
  ALLOT_ASSIGN(const std::string output, TaskHook(title, program).run(environment, "prolog_task"));
  std::ignore = write_all(STDOUT_FILENO, obey_task_prolog(output, environment));
  return {};
}

}  // namespace

Result<> run_task_prologs(const pb::StepOrder& order, Environment& environment) {
  ALLOT_TRY(run_task_prolog("TaskProlog", order.surroundings().policy().hooks().task_prolog(), environment));
  return run_task_prolog("--task-prolog", order.tasks().spec().task_prolog(), environment);
}

std::string obey_task_prolog(std::string_view output, Environment& environment) {
  std::string printed;
  for (std::string_view line : split(output, '\n')) {
    line = line.substr(0, line.find('\0'));
    line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
    const std::size_t space = line.find(' ');
    if (space == std::string_view::npos) continue;
    const std::string_view verb = line.substr(0, space);
    const std::string_view rest = line.substr(space + 1);
    const std::size_t equals = rest.find('=');
    const std::string_view name = trim(rest.substr(0, equals));
    if (verb == "print") {
      printed.append(rest).append("\n");
    } else if (verb == "unset") {
      environment.remove(name);
    } else if (verb == "export" && equals != std::string_view::npos && !name.empty()) {
      environment.add(environment.keep(fmt::format("{}{}", name, rest.substr(equals))));
    }
  }
  return printed;
}

bool has_task_epilog(const pb::StepOrder& order) {
  const pb::TaskSpec& spec = order.tasks().spec();
  return !spec.has_transfer() &&
         !(spec.task_epilog().empty() && order.surroundings().policy().hooks().task_epilog().empty());
}

Result<int> run_task_epilogs(const pb::StepOrder& order, const Place& place, pid_t task,
                             SetupReport& report) {
  const pb::Launch& launch = order.launch();
  ALLOT_TRY(become_user(launch.user()));
  umask(launch.umask());
  ALLOT_TRY(enter_work_dir(launch.work_dir(), report));
  ALLOT_ASSIGN(const Environment environment, make_environment(launch, place, task, report));
  const auto run = [&](std::string_view title, const std::string& program, Clock::time_point deadline) {
    if (program.empty()) return;
    const auto ran = TaskHook(title, program).run(environment, "epilog_task", deadline);
    if (!ran) warn(report, ran.error().message);
  };
  run("--task-epilog", order.tasks().spec().task_epilog(), Clock::now() + kUserEpilogPatience);
  run("TaskEpilog", order.surroundings().policy().hooks().task_epilog(), kNoDeadline);
  return EXIT_SUCCESS;
}

}  // namespace allot::step
