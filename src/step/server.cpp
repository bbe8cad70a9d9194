#include "step/server.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <csignal>

#include "base/frame.h"
#include "base/time.h"
#include "step/batch_step.h"
#include "step/process_table.h"
#include "step/spool.h"

namespace allot::step {
namespace {

// Gives every signal its default action, for jobs to inherit, and blocks them all here: only SIGKILL takes a
// step away from its job. Returns a descriptor that is readable when a child has changed state.
Result<Fd> take_charge_of_signals() {
  sigset_t signals;
  sigfillset(&signals);
  sigprocmask(SIG_SETMASK, &signals, nullptr);
  // Straight to the kernel, for glibc's posix_spawn ignores two signals that its sigaction will not touch.
  const std::array<std::uint64_t, 4> default_action{};
  for (int signal = 1; signal < NSIG; ++signal) {
    syscall(SYS_rt_sigaction, signal, default_action.data(), nullptr, NSIG / CHAR_BIT);
  }
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  Fd children(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!children) return fail_errno("signalfd");
  return children;
}

class Server {
 public:
  Server(Spool spool, std::string name, std::string boot_id, Fd agent, Fd children, SetupReport& report)
      : spool_(std::move(spool)),
        name_(std::move(name)),
        boot_id_(std::move(boot_id)),
        agent_(std::move(agent)),
        children_(std::move(children)),
        report_(report) {}

  void run() {
    std::ignore = listen_for_agents();  // Ahead of need. A launch tries again, and reports the failure.
    while (agent_ || job_ || holds_wanted_result()) wait_and_act();
    spool_.remove_step(name_);
  }

 private:
  Result<> listen_for_agents() {
    if (listener_) return {};
    ALLOT_ASSIGN(listener_, spool_.add_step(name_));
    return {};
  }

  // An agent removes the claim before it lets go of the step.
  bool holds_wanted_result() const {
    struct stat status{};
    return held_ && fstat(claim_.get(), &status) == 0 && status.st_nlink > 0;
  }

  void wait_and_act() {
    // A new agent waits its turn until all that the last one sent has been read.
    std::array<pollfd, 2> watched{
        {{agent_ ? agent_.get() : listener_.get(), POLLIN, 0}, {children_.get(), POLLIN, 0}}};
    const int ready =
        poll(watched.data(), watched.size(), poll_timeout(job_ ? job_->deadline() : kNoDeadline));
    if (watched[1].revents != 0) {
      signalfd_siginfo notice;
      std::ignore = read(children_.get(), &notice, sizeof notice);
    }
    if (job_ && (ready == 0 || watched[1].revents != 0 || Clock::now() >= job_->deadline())) {
      if (auto outcome = job_->advance()) finish(std::move(*outcome));
    }
    if (watched[0].revents != 0) agent_ ? read_orders() : accept_agent();
  }

  void accept_agent() {
    if (!job_ && !held_) return;  // It has just ended, and the agent will find the result in the claim.
    agent_.reset(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (held_) tell_agent(*held_);
  }

  // Half an order is no order: it goes with the connection.
  void drop_agent() {
    agent_.reset();
    orders_ = {};
  }

  void read_orders() {
    std::array<char, 65536> chunk;
    const ssize_t count = TEMP_FAILURE_RETRY(read(agent_.get(), chunk.data(), chunk.size()));
    if (count <= 0) return drop_agent();
    orders_.feed({chunk.data(), static_cast<std::size_t>(count)});
    while (true) {
      const auto frame = orders_.next();
      if (frame && !*frame) return;
      pb::StepOrder order;
      if (!frame || !parse_message(**frame, order)) return drop_agent();
      obey(order);
    }
  }

  void obey(pb::StepOrder& order) {
    if (order.has_control()) {
      // One meant for the attempt before may cross with that attempt's outcome.
      if (job_ && claim_name(job_->ref()) == claim_name(order.control().ref()))
        job_->control(order.control());
    } else if (job_ || held_) {
      return;
    } else if (order.has_sweep()) {
      pb::StepOutcome outcome;
      outcome.mutable_result()->set_lost(true);
      outcome.set_warning(fmt::format("killed {} processes that its step left behind", sweep(order.sweep())));
      finish(std::move(outcome));
    } else if (const auto started = launch(order); !started) {
      pb::StepOutcome outcome;
      *outcome.mutable_result() = node_fault(started.error().message);
      finish(std::move(outcome));
    }
  }

  Result<> launch(pb::StepOrder& order) {
    if (order.version() > kStepVersion || !order.has_launch()) {
      return fail(Fault::incompatible_version, "allot-step has version {}, and its agent {}", kStepVersion,
                  order.version());
    }
    pb::Launch& launch = *order.mutable_launch();
    ALLOT_TRY(listen_for_agents());
    pb::Claim header;
    header.set_version(kStepVersion);
    header.set_step_name(name_);
    header.set_kernel_boot_id(boot_id_);
    header.set_uid(launch.user().uid());
    ALLOT_ASSIGN(claim_, spool_.claim(launch.ref(), header, Generation{order.generation()}));

    Script script{.mark = job_mark(name_, launch.ref())};
    ALLOT_ASSIGN(script.path, spool_.write_script(name_, launch.script(), launch.user()));
    ALLOT_ASSIGN(const pid_t pid, job_.emplace(std::move(launch), report_).start(script));
    pb::Claim started;
    started.set_script_pid(pid);
    started.set_script_started_by(ticks_since_boot());
    claim_is_whole_ = append_to_claim(claim_, started).has_value();
    return {};
  }

  void finish(pb::StepOutcome outcome) {
    job_.reset();
    outcome.set_version(kStepVersion);
    outcome.mutable_result()->set_ended_ms(to_ms(wall_clock()));
    pb::Claim ended;
    *ended.mutable_result() = outcome.result();
    if (claim_ && !(claim_is_whole_ && append_to_claim(claim_, ended))) {
      outcome.set_held(true);
      held_ = outcome;
    } else {
      claim_.reset();
    }
    tell_agent(outcome);
    spool_.remove_script(name_);
  }

  // If the agent is gone, reading from it will say so.
  void tell_agent(const pb::StepOutcome& outcome) const {
    std::string frame;
    append_frame(frame, outcome.SerializeAsString());
    if (agent_) send(agent_.get(), frame.data(), frame.size(), MSG_NOSIGNAL);
  }

  Spool spool_;
  std::string name_;
  std::string boot_id_;
  Fd agent_;
  Fd children_;
  SetupReport& report_;
  Fd listener_;
  FrameDecoder orders_;
  Fd claim_;
  bool claim_is_whole_ = true;  // Nothing after a torn part could be read.
  std::optional<BatchStep> job_;
  std::optional<pb::StepOutcome> held_;
};

}  // namespace

Result<> serve(const std::string& spool_path, const std::string& name, Fd agent) {
  umask(S_IRWXG | S_IRWXO);
  ALLOT_ASSIGN(Fd children, take_charge_of_signals());
  ALLOT_TRY(Containment::prepare());
  ALLOT_ASSIGN(Spool spool, Spool::open(spool_path));
  ALLOT_ASSIGN(std::string boot_id, kernel_boot_id());
  ALLOT_ASSIGN(SetupReport* const report, SetupReport::map());
  if (chdir("/") != 0) return fail_errno("/");
  Server(std::move(spool), name, std::move(boot_id), std::move(agent), std::move(children), *report).run();
  return {};
}

}  // namespace allot::step
