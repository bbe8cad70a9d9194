#include "step/server.h"

#include <malloc.h>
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
#include "model/step.h"
#include "step/containment.h"
#include "step/extern_step.h"
#include "step/run.h"

namespace allot::step {
namespace {

// A script's file outlasts its job by so much, for the next task of an array.
constexpr std::chrono::seconds kScriptLinger{1};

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

bool is_script(const pb::StepOrder& order) {
  return !order.has_tasks() && order.launch().ref().step() != model::kExternStep;
}

Result<std::unique_ptr<Run>> start_run(pb::StepOrder order, const RunHost& host) {
  if (is_script(order)) return start_batch_step(std::move(order), host);
  if (order.has_tasks()) return start_task_step(std::move(order), host);
  return start_extern_step(std::move(order), host);
}

class Server {
 public:
  Server(Spool spool, std::string name, std::string boot_id, Fd agent, Fd children, SetupReport& report)
      : spool_(std::move(spool)),
        name_(std::move(name)),
        boot_id_(std::move(boot_id)),
        agent_(std::move(agent)),
        children_(std::move(children)),
        host_{spool_, name_, std::bind_front(&Server::pass_on, this),
              std::bind_front(&Server::record_tasks, this), report} {}

  void run() {
    std::ignore = listen_for_agents();  // Ahead of need. A launch tries again, and reports the failure.
    while (agent_ || run_ || holds_wanted_result()) wait_and_act();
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
    Poller poller;
    poller.on_readable(children_.get(), [this] {
      signalfd_siginfo notice;
      std::ignore = read(children_.get(), &notice, sizeof notice);
    });
    if (run_) run_->watch(poller);
    // A new agent waits its turn until all that the last one sent has been read.
    poller.on_readable(agent_ ? agent_.get() : listener_.get(),
                       [this] { agent_ ? read_orders() : accept_agent(); });
    poller.wake_by(remove_script_at_);
    poller.wait();
    if (Clock::now() >= remove_script_at_) {
      spool_.remove_script(name_);
      remove_script_at_ = kNoDeadline;
    }
    if (auto outcome = run_ ? run_->advance() : std::nullopt) finish(std::move(*outcome));
  }

  void accept_agent() {
    if (!run_ && !held_) return;  // It has just ended, and the agent will find the result in the claim.
    agent_.reset(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (held_) tell_agent(*held_);
    if (standing_) tell_agent(*standing_);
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

  // An order meant for the attempt before may cross with that attempt's outcome.
  bool runs(const pb::StepRef& ref) const { return run_ && run_name_ == claim_name(ref); }

  void obey(pb::StepOrder& order) {
    if (order.has_control()) {
      if (runs(order.control().ref())) run_->control(order.control());
    } else if (order.has_measure()) {
      if (!runs(order.measure())) return;
      pb::StepOutcome outcome;
      *outcome.mutable_usage() = run_->measure();
      tell_agent(outcome);
    } else if (run_ || held_) {
      return;
    } else if (order.has_sweep()) {
      const std::size_t enclosed = sweep_enclosure(order);
      pb::StepOutcome outcome;
      outcome.mutable_result()->set_lost(true);
      outcome.set_warning(
          fmt::format("killed {} processes that its step left behind", enclosed + sweep(order.sweep())));
      if (order.sweep().ref().step() == model::kExternStep)
        finish_lost_extern_step(order, *outcome.mutable_result());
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
    const pb::Launch& launch = order.launch();
    ALLOT_TRY(listen_for_agents());
    pb::Claim header;
    header.set_version(kStepVersion);
    header.set_step_name(name_);
    header.set_kernel_boot_id(boot_id_);
    header.set_uid(launch.user().uid());
    ALLOT_ASSIGN(claim_, spool_.claim(launch.ref(), header, Generation{order.generation()}));

    claim_is_whole_ = true;
    run_name_ = claim_name(launch.ref());
    agent_hears_news_ = order.has_surroundings();
    runs_script_ = is_script(order);
    if (runs_script_) remove_script_at_ = kNoDeadline;
    host_.report.clear();
    ALLOT_ASSIGN(run_, start_run(std::move(order), host_));
    return {};
  }

  void add_to_claim(const pb::Claim& part) {
    claim_is_whole_ = claim_is_whole_ && append_to_claim(claim_, part);
  }

  void record_tasks(std::span<const pid_t> pids) {
    if (pids.empty()) return;
    pb::Claim started;
    started.set_script_pid(pids.front());
    started.mutable_task_pids()->Add(pids.begin() + 1, pids.end());
    started.set_script_started_by(ticks_since_boot());
    add_to_claim(started);
  }

  void pass_on(const pb::StepOutcome& news) {
    if (news.is_ready()) {
      pb::Claim ready;
      ready.set_is_ready(true);
      add_to_claim(ready);
    }
    if (!agent_hears_news_) return;
    if (news.is_ready() || news.has_fault()) {
      if (!standing_) standing_.emplace();
      if (news.is_ready()) standing_->set_is_ready(true);
      if (news.has_fault()) standing_->set_fault(news.fault());
    }
    tell_agent(news);
  }

  void finish(pb::StepOutcome outcome) {
    run_.reset();
    standing_.reset();
    outcome.mutable_result()->set_ended_ms(to_ms(wall_clock()));
    pb::Claim ended;
    *ended.mutable_result() = outcome.result();
    if (claim_) add_to_claim(ended);
    if (claim_ && !claim_is_whole_) {
      outcome.set_held(true);
      held_ = outcome;
    } else {
      claim_.reset();
    }
    tell_agent(outcome);
    if (std::exchange(runs_script_, false))
      remove_script_at_ =
          held_ ? Clock::now() : Clock::now() + kScriptLinger;  // A full spool needs the room.
    if (outcome.result().tasks_size() > 0)
      malloc_trim(0);  // Or the next job's peak would count their output.
  }

  // If the agent is gone, reading from it will say so.
  void tell_agent(pb::StepOutcome outcome) const {
    outcome.set_version(kStepVersion);
    std::string frame;
    append_frame(frame, outcome.SerializeAsString());
    if (agent_) send(agent_.get(), frame.data(), frame.size(), MSG_NOSIGNAL);
  }

  Spool spool_;
  std::string name_;
  std::string boot_id_;
  Fd agent_;
  Fd children_;
  RunHost host_;
  Fd listener_;
  FrameDecoder orders_;
  Fd claim_;
  bool claim_is_whole_ = true;  // Nothing after a torn part could be read.
  std::unique_ptr<Run> run_;
  std::string run_name_;
  bool runs_script_ = false;
  Clock::time_point remove_script_at_ = kNoDeadline;
  bool agent_hears_news_ = false;            // One that sends no Surroundings takes any outcome for the end.
  std::optional<pb::StepOutcome> standing_;  // What each new agent is told of the run.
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
