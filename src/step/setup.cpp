#include "step/setup.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <charconv>
#include <limits>

#include "step/containment.h"
#include "step/system.h"
#include "step/task_hooks.h"

namespace allot::step {
namespace {

constexpr std::chrono::seconds kLoginPatience{120};

// Whether the TMPDIR that the job names exists or can be made.
bool has_usable_tmpdir(const Environment& environment, SetupReport& report) {
  const std::string directory(environment.find("TMPDIR").value_or(""));
  const auto usable = [&] { return access((directory + "/.").c_str(), W_OK | X_OK) == 0; };
  if (usable() || (errno == ENOENT && (mkdir(directory.c_str(), S_IRWXU) == 0 || usable()))) return true;
  const Error cause = fail_errno(fmt::format("Unable to create TMPDIR [{}]", directory)).value();
  warn(report, cause.message + ". Setting TMPDIR to /tmp");
  return false;
}

void use_common_tmpdir(Environment& environment) { environment.add(environment.keep("TMPDIR=/tmp")); }

void make_remark(const std::string& remark) {
  if (remark.empty()) return;
  std::ignore = write_all(STDERR_FILENO, remark.ends_with('\n') ? remark : remark + '\n');
}

}  // namespace

Result<std::vector<Place>> plan_places(const pb::StepOrder& order, std::string_view step_name,
                                       bool confines_devices) {
  ALLOT_ASSIGN(std::vector<Binding> bindings, plan_bindings(order));
  std::vector<std::uint64_t> sockets(bindings.size());
  std::ranges::transform(bindings, sockets.begin(), &Binding::sockets);
  ALLOT_ASSIGN(std::vector<DeviceView> views, plan_device_views(order, sockets, confines_devices));
  std::vector<Place> places(bindings.size());
  for (std::size_t task = 0; task < places.size(); ++task) {
    Place& place = places[task];
    place.binding = std::move(bindings[task]);
    place.devices = std::move(views[task]);
    place.mark = job_mark(step_name, order.launch().ref());
  }
  return places;
}

Result<Fd> open_output(const std::string& path, bool truncate, std::string_view stream) {
  const int flags = O_WRONLY | O_CREAT | O_APPEND | O_NOCTTY | (truncate ? O_TRUNC : 0);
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

Result<Fd> open_input(const std::string& path) {
  Fd file(open(path.c_str(), O_RDONLY | O_NOCTTY));
  if (!file) return fail_errno("cannot open input file " + path);
  return file;
}

Result<> redirect(int file, int stream) {
  if (dup2(file, stream) < 0) return fail_errno("cannot redirect a standard stream");
  return {};
}

void warn(SetupReport& report, std::string_view message) {
  tell_user(STDERR_FILENO, message);
  report.set_warning(message);
}

Result<> enter_work_dir(const std::string& directory, SetupReport& report) {
  if (chdir(directory.c_str()) == 0) return {};
  const Error cause = fail_errno(fmt::format("couldn't chdir to `{}'", directory)).value();
  if (chdir("/tmp") != 0) return Failed(cause);
  warn(report, cause.message + ": going to /tmp instead");
  return {};
}

DraftEnvironment::DraftEnvironment(const pb::Launch& launch, const Place& place, std::string login) {
  const auto add_all = [&](const auto& entries) {
    for (const std::string& entry : entries) environment_.add(entry);
  };
  if (!login.empty()) environment_.add_block(environment_.keep(std::move(login)));
  environment_.add_block(launch.environment());
  add_all(launch.variables());
  add_all(place.variables);
  task_pid_ = environment_.add_blank("SLURM_TASK_PID", std::numeric_limits<pid_t>::digits10 + 1);
  add_all(place.binding.variables);
  for (const std::string& name : place.devices.unset) environment_.remove(name);
  add_all(place.devices.variables);
  add_all(place.mpi_variables);
  environment_.add(place.mark);
  names_tmpdir_ = !environment_.find("TMPDIR").value_or("").empty();
  if (!names_tmpdir_) use_common_tmpdir(environment_);
  environment_.for_exec();
}

Environment DraftEnvironment::finish(pid_t task, SetupReport& report) && {
  std::to_chars(task_pid_.data(), task_pid_.data() + task_pid_.size(), task);
  if (names_tmpdir_ && !has_usable_tmpdir(environment_, report)) use_common_tmpdir(environment_);
  return std::move(environment_);
}

Result<Environment> make_environment(const pb::Launch& launch, const Place& place, pid_t task,
                                     SetupReport& report) {
  std::string login;
  if (launch.login_environment()) {
    ALLOT_ASSIGN(login, login_environment(launch.user(), place.mark, kLoginPatience));
  }
  return DraftEnvironment(launch, place, std::move(login)).finish(task, report);
}

Result<Environment> settle_in(const pb::StepOrder& order, const Place& place, SetupReport& report,
                              std::optional<DraftEnvironment> draft) {
  ALLOT_TRY(enter_work_dir(order.launch().work_dir(), report));
  make_remark(place.binding.remark);
  make_remark(place.devices.remark);
  Result<Environment> environment = draft ? std::move(*draft).finish(getpid(), report)
                                          : make_environment(order.launch(), place, getpid(), report);
  if (environment) ALLOT_TRY(run_task_prologs(order, *environment));
  return environment;
}

}  // namespace allot::step
