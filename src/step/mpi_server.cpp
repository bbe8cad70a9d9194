#include "step/mpi_server.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <climits>

#include "base/limits.h"
#include "base/process.h"
#include "mpi.pb.h"
#include "step/user.h"

namespace allot::step {
namespace {

constexpr std::chrono::seconds kMpiStartPatience{60};
constexpr std::size_t kMpiBacklogBytes = 64 * limits::kMiB;

Result<std::string> path_beside_us(std::string_view name) {
  std::array<char, PATH_MAX> buffer;
  const ssize_t size = readlink("/proc/self/exe", buffer.data(), buffer.size());
  if (size < 0) return fail_errno("/proc/self/exe");
  const std::string_view own(buffer.data(), static_cast<std::size_t>(size));
  return fmt::format("{}/{}", own.substr(0, own.rfind('/')), name);
}

pb::MpiSetup mpi_setup(const pb::StepOrder& order) {
  pb::MpiSetup setup;
  // These name the MPI world, so they must be the same for every part.
  const pb::Grant& grant = order.tasks().grant();
  setup.set_job_id(grant.parts(0).job_id());
  setup.set_step(grant.slots(0).ref().step());
  setup.set_attempt(grant.slots(0).ref().attempt());
  setup.set_own_slot(order.tasks().slot());
  setup.set_environment(order.launch().environment());
  for (const pb::Grant::Slot& granted : grant.slots()) {
    pb::MpiSetup::Slot& slot = *setup.add_slots();
    slot.set_node(granted.share().node());
    *slot.mutable_ranks() = granted.share().ranks();
    slot.set_part(granted.part());
  }
  return setup;
}

// `program` is open already, for a user who cannot reach the folder.
Result<int> run_mpi_server(const pb::Launch& launch, const std::string& path, int program) {
  ALLOT_TRY(become_user(launch.user()));
  umask(launch.umask());
  fcntl(program, F_SETFD, FD_CLOEXEC);
  const std::vector<char*> arguments = exec_array(std::array{std::string_view(path)});
  char* const* const no_entries = &arguments.back();
  execve(path.c_str(), arguments.data(), no_entries);
  fexecve(program, arguments.data(), no_entries);
  return fail_errno("cannot run " + path);
}

}  // namespace

MpiServer::MpiServer(std::string_view name, pid_t pid, Fd socket)
    : name_(name), pid_(pid), socket_(std::move(socket)), ready_by_(Clock::now() + kMpiStartPatience) {}

Result<MpiServer> MpiServer::start(const pb::StepOrder& order, const model::MpiKind& kind,
                                   std::span<Task> tasks, Keeper& keeper, const Fd& errors,
                                   SetupReport& report) {
  ALLOT_ASSIGN(const std::string path, path_beside_us(kind.server));
  const Fd program(open(path.c_str(), O_PATH | O_CLOEXEC));
  if (!program) return fail_errno(fmt::format("--mpi={} needs {}", kind.name, path));
  ALLOT_ASSIGN(SocketPair link, make_socket_pair());
  Child child{.role = Child::Role::helper,
              .descriptors = {-1, -1, errors.get(), link.theirs.get()},
              .report = &report};
  std::vector<Fd> server_ends;
  for (Task& task : tasks.first(kind.gives_sockets ? tasks.size() : 0)) {
    ALLOT_ASSIGN(SocketPair pair, make_socket_pair());
    task.mpi_socket = std::move(pair.ours);
    child.descriptors.push_back(server_ends.emplace_back(std::move(pair.theirs)).get());
  }
  child.descriptors.push_back(program.get());
  child.body = [&] {
    return run_mpi_server(order.launch(), path, static_cast<int>(child.descriptors.size()) - 1);
  };
  ALLOT_ASSIGN(const pid_t pid, keeper.processes().start(child));
  MpiServer server(kind.server, pid, std::move(link.ours));
  server.socket_.queue(frame_of(mpi_setup(order)));
  return server;
}

std::optional<Result<>> MpiServer::readiness(std::span<Task> tasks) {
  if (!answer_) {
    if (Clock::now() < ready_by_) return std::nullopt;
    return fail("{} was not ready after {} s", name_, kMpiStartPatience.count());
  }
  pb::MpiReady ready;
  const bool is_sound = parse_message(*answer_, ready);
  if (is_sound && ready.has_error()) return fail("{}: {}", name_, ready.error());
  if (!is_sound || std::cmp_not_equal(ready.tasks_size(), tasks.size())) {
    return fail("{} gave an answer that does not fit the step", name_);
  }
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    const auto& variables = ready.tasks(static_cast<int>(index)).variables();
    tasks[index].place.mpi_variables.assign(variables.begin(), variables.end());
  }
  return Result<>{};
}

void MpiServer::send(std::string_view frame) {
  if (is_open_) socket_.queue(frame_of(frame));
}

bool MpiServer::is_full() const { return socket_.unsent_bytes() >= kMpiBacklogBytes; }

void MpiServer::watch(Poller& poller, Audience& audience) {
  poller.wake_by(ready_by_);
  socket_.flush();
  if (socket_.unsent_bytes() > 0) poller.on_writable(socket_.descriptor(), [] {});
  if (is_open_ && audience.has_mpi_room()) {
    poller.on_readable(socket_.descriptor(), [this, &audience] { catch_up(audience); });
  }
}

void MpiServer::catch_up(Audience& audience) {
  if (!is_open_) return;
  is_open_ = socket_.receive([&](std::string_view frame) {
    if (!answer_) {
      answer_ = frame;
      ready_by_ = kNoDeadline;
      return true;
    }
    pb::TaskEvent event;
    event.set_mpi(std::string(frame));
    audience.publish(std::move(event));
    return true;
  });
}

void MpiServer::dismiss() {
  shutdown(socket_.descriptor(), SHUT_WR);
  ready_by_ = kNoDeadline;
}

std::string MpiServer::explain_exit(const Reaped& exit) const {
  return exit.signal != 0 ? fmt::format("the MPI server {} was killed by signal {}", name_, exit.signal)
                          : fmt::format("the MPI server {} exited with status {}", name_, exit.exit_code);
}

}  // namespace allot::step
