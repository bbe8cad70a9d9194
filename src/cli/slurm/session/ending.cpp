// What ends a session early: signals, the controller's word, and time.

#include <csignal>

#include "base/hostlist.h"
#include "cli/slurm/session/session.h"

namespace allot::cli::session {
namespace {

constexpr std::chrono::seconds kSecondInterrupt{1};
constexpr std::chrono::seconds kBeyondKillWait{10};

std::chrono::seconds ending_time(const pb::Grant& grant) {
  return std::chrono::seconds{grant.kill_wait_seconds()} + kBeyondKillWait;
}

// Not by its own tasks.
bool is_imposed(pb::JobState state) {
  return state != pb::COMPLETED && state != pb::FAILED && state != pb::OUT_OF_MEMORY;
}

}  // namespace

void Session::take_signal(int number) {
  if (number == SIGCHLD) return;
  if (number == SIGCONT || number == SIGWINCH) {
    if (!raw_terminal_) return;
    if (number == SIGCONT) raw_terminal_->renew();
    const auto size = terminal_size(*plan_.terminal);
    if (!size || plan_.lease == nullptr) return;
    pb::TaskOrder order;
    *order.mutable_resize() = *size;
    return routes_.send(slot_of_rank(ticket_.grant, 0), std::move(order));
  }
  if (plan_.interrupt == Interrupt::only_leaves) {
    if (number == SIGURG) return;
    leave(number);
  } else if (number == SIGINT) {
    take_interrupt();
  } else if (number == SIGTERM || number == SIGHUP || number == SIGQUIT) {
    take_dismissal(number);
  } else {
    pass_signal(number);
  }
}

void Session::take_interrupt() {
  if (plan_.interrupt == Interrupt::is_passed && !routes_.is_over()) return pass_signal(SIGINT);
  if (is_dismissed_ || routes_.is_over()) {
    leave(SIGINT);
  } else if (plan_.interrupt == Interrupt::ends_step || SteadyClock::now() < second_interrupt_by_) {
    interject("sending Ctrl-C to StepId=" + ticket_.label());
    interject("forcing job termination");
    is_dismissed_ = true;
    pass_signal(SIGINT);
    end_step(SIGTERM);
  } else {
    second_interrupt_by_ = SteadyClock::now() + kSecondInterrupt;
    interject("interrupt (one more within 1 sec to abort)");
    for (const std::string& tasks : roster_.describe())
      interject(fmt::format("StepId={} {}", ticket_.label(), tasks));
  }
}

// When a job is ended, an srun in its script gets SIGTERM as the tasks do. They must keep their KillWait.
void Session::take_dismissal(int number) {
  if (routes_.is_over()) return leave(number);
  if (!is_dismissed_ && !is_ended_by_controller_) {
    plan_.lease->refresh();
    heed_controller();
  }
  if (std::exchange(is_dismissed_, true) || !is_ended_by_controller_) {
    interject("forcing job termination");
    end_step(SIGKILL);
  }
}

void Session::heed_controller() {
  const auto news = plan_.lease != nullptr ? plan_.lease->take_news() : std::nullopt;
  if (!news) return;
  for (const std::string& node : news->lost_nodes()) {
    if (routes_.lose_node(node)) complain("Node failure on " + node);
  }
  const bool has_step_ended = news->has_step_state() && news->step_state() != pb::RUNNING;
  if (!has_step_ended && !job_ending(*news)) return;
  if (!is_ended_by_controller_ && !routes_.is_over() &&
      (job_ending(*news) || is_imposed(news->step_state()))) {
    inform(fmt::format("Job step aborted: Waiting up to {} seconds for job step to finish.",
                       ending_time(ticket_.grant).count()));
  }
  is_ended_by_controller_ = true;
  if (!is_ending_) expect_end();
}

void Session::keep_time() {
  const Deadline now = SteadyClock::now();
  if (now >= stop_waiting_at_) {
    inform(fmt::format("First task exited {}s ago", plan_.wait_after_exit.count()));
    for (const std::string& tasks : roster_.describe())
      inform(fmt::format("StepId={} {}", ticket_.label(), tasks));
    inform("Terminating StepId=" + ticket_.label());
    end_step(SIGKILL);
  }
  if (now < leave_at_) return;
  if (!is_dismissed_ && !output_.is_empty()) return expect_end();
  std::vector<std::string> nodes;
  for (std::uint32_t slot = 0; std::cmp_less(slot, ticket_.grant.slots_size()); ++slot) {
    if (routes_.is_open(slot)) nodes.push_back(node_of(slot));
  }
  interject("error: Timed out waiting for job step to complete" +
            (nodes.empty() ? "" : " on " + fold_sorted_hostlist(std::move(nodes))));
  roster_.worsen({1});
  has_left_ = true;
}

void Session::leave(int signal) {
  roster_.worsen({.signal = static_cast<std::uint32_t>(signal)});
  has_left_ = true;
}

void Session::pass_signal(int number) {
  pb::TaskOrder order;
  order.set_signal(static_cast<std::uint32_t>(number));
  routes_.send(std::nullopt, std::move(order));
}

void Session::end_step(int signal) {
  pb::TaskOrder order;
  order.set_terminate(static_cast<std::uint32_t>(signal));
  routes_.send(std::nullopt, std::move(order));
  const Deadline before = leave_at_;
  expect_end();
  if (signal == SIGKILL && is_dismissed_) leave_at_ = std::min(before, SteadyClock::now() + kBeyondKillWait);
}

void Session::expect_end() {
  is_ending_ = true;
  stop_waiting_at_ = kNoDeadline;
  leave_at_ = SteadyClock::now() + ending_time(ticket_.grant);
}

}  // namespace allot::cli::session
