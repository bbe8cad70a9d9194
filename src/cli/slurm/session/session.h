#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/slurm/session/input.h"
#include "cli/slurm/session/lease.h"
#include "cli/slurm/session/output.h"
#include "cli/slurm/session/roster.h"
#include "cli/slurm/session/routes.h"
#include "cli/slurm/session/signal_inbox.h"
#include "mpi/exchange.h"

namespace allot::cli::session {

enum class Interrupt {
  reports,     // Ctrl-C shows the tasks' states, and a second one soon after ends the step.
  is_passed,   // --disable-status
  ends_step,   // --quit-on-interrupt
  only_leaves  // As does any other signal that ends a process. The step runs on.
};

// What a command wants of a step. All that it points to must outlive the session.
struct SessionPlan {
  struct Sink {
    Stream* stream = nullptr;  // None: dropped.
    std::optional<std::uint32_t> only_rank;
  };
  struct Part {
    Sink output;
    Sink error;
    bool labels = false;
  };

  std::string_view command;
  std::vector<pb::TaskSpec> specs;  // None, to follow a step that runs.
  std::vector<Part> parts;          // The last also stands for those after it.
  Input::Plan input;
  std::optional<int> terminal;  // Made raw. With specs, its changes of size are passed on.
  Interrupt interrupt = Interrupt::reports;
  bool quiet = false;
  bool reports_exits = true;
  bool reports_each_cause_once = false;
  bool kills_on_bad_exit = false;
  bool survives_losses = false;
  std::chrono::seconds wait_after_exit{0};  // 0: for ever.
  bool exchanges_mpi = false;
  Lease* lease = nullptr;        // On this step.
  Lease* outer_lease = nullptr;  // Another that must be kept up meanwhile.
};

// The slot that runs a task.
std::optional<std::uint32_t> slot_of_rank(const pb::Grant& grant, std::uint32_t rank);

// Attends to a step until it is over: its streams, its tasks' ends, signals, and the controller's word.
class Session {
 public:
  Session(const Ticket& ticket, SessionPlan plan, SignalInbox& signals);

  Outcome run();

 private:
  // session.cpp
  void turn();
  void take_event(std::uint32_t slot, pb::TaskEvent& event);
  void take_output(std::uint32_t slot, pb::TaskEvent::Output& output);
  void take_exit(std::uint32_t slot, const pb::TaskEvent::Exit& exit);
  void take_result(std::uint32_t slot, const pb::StepResult& result);
  void take_loss(std::uint32_t slot, const pb::Upward::Loss& loss);
  void act_on(mpi::MpiExchange::Actions actions);
  void report_exits();
  void write_output();
  std::string line(std::string_view words) const;
  std::string for_terminal(std::string text) const;
  void complain(std::string_view words);   // After the output that has come so far.
  void inform(std::string_view words);     // Likewise, unless told to be quiet.
  void interject(std::string_view words);  // At once, even if output is held up.
  const std::string& node_of(std::uint32_t slot) const;

  // ending.cpp
  void take_signal(int number);
  void take_interrupt();
  void take_dismissal(int number);
  void heed_controller();
  void keep_time();
  void leave(int signal);
  void pass_signal(int number);
  void end_step(int signal);
  void expect_end();

  const Ticket& ticket_;
  SessionPlan plan_;
  SignalInbox& signals_;
  Stream errors_;
  std::optional<RawTerminal> raw_terminal_;
  Routes routes_;
  Input input_;
  Output output_;
  Roster roster_;
  std::optional<mpi::MpiExchange> exchange_;
  std::optional<Outcome> verdict_;  // Overrides the tasks' own.
  std::string last_cause_;

  bool is_ending_ = false;
  bool is_ended_by_controller_ = false;
  bool is_dismissed_ = false;  // The user wants us gone, so output that is held up does not keep us.
  bool has_left_ = false;
  Deadline second_interrupt_by_;
  Deadline stop_waiting_at_ = kNoDeadline;
  Deadline leave_at_ = kNoDeadline;
};

}  // namespace allot::cli::session
