// One slot of a step: its tasks, and the talk with srun about them, until that has heard the end.

#include <csignal>

#include "base/time.h"
#include "step/crew.h"

namespace allot::step {
namespace {

// Once the controller has ended the step and its processes are gone, so long for a client to take the rest...
constexpr std::chrono::seconds kClientPatience{5};
constexpr std::chrono::seconds kSlowClientPatience{30};  // While it keeps taking some.
// ...and for one to come that has lost its route, or has had none yet.
constexpr std::chrono::seconds kReturnPatience{1};
constexpr std::chrono::seconds kObserverPatience{1};

class TaskStep final : public Run {
 public:
  TaskStep(pb::StepOrder order, const RunHost& host, std::unique_ptr<Enclosure> enclosure, Fd listener)
      : order_(std::move(order)),
        host_(host),
        audience_(std::move(listener), order_.tasks().slot(), order_.tasks().window_bytes(),
                  std::bind_front(&TaskStep::obey, this)),
        input_(std::bind_front(&Audience::credit_input, &audience_)),
        output_(audience_),
        crew_(order_, host, std::move(enclosure), audience_, input_, output_) {}
  ~TaskStep() override { host_.spool.remove_routes(host_.step_name); }

  void control(const pb::Control& control) override {
    switch (control.verb()) {
      case pb::Control::SIGNAL:
        if (control.target() != pb::JobAction::BATCH_SHELL) crew_.signal(static_cast<int>(control.signal()));
        return;
      case pb::Control::TERMINATE:
        is_ended_by_controller_ = true;
        return crew_.terminate(control.signal() == SIGKILL, control.cause());
      case pb::Control::SUSPEND: return crew_.suspend();
      case pb::Control::RESUME: return crew_.resume();
      case pb::Control::FORGET: return;  // The agent's business.
    }
  }

  void watch(Poller& poller) override {
    input_.watch(poller);
    if (!result_) crew_.watch(poller);  // Ahead of any orders, which may do away with what it watches.
    audience_.watch(poller, !input_.is_full() && !crew_.is_mpi_full());
    output_.watch(poller);
    poller.wake_by(leave_at());
  }

  std::optional<pb::StepOutcome> advance() override {
    if (!result_) result_ = crew_.advance();
    if (!result_) return std::nullopt;
    if (!has_finished_ && output_.drain()) publish_end();
    if (is_ended_by_controller_) {
      stop_waiting_within(kSlowClientPatience);
      if (std::exchange(acknowledged_, audience_.acknowledged()) != audience_.acknowledged())
        progress_due_ = Clock::now() + kClientPatience;
    }
    const bool is_heard = has_finished_ && audience_.client_has_all();
    if (is_heard) stop_waiting_within(kObserverPatience);
    if (!(is_heard && audience_.observers_have_all()) && Clock::now() < leave_at()) return std::nullopt;

    pb::StepOutcome outcome;
    *outcome.mutable_result() = std::move(*result_);
    if (std::string warning = host_.report.warning(); !warning.empty()) outcome.set_warning(warning);
    return outcome;
  }

  pb::StepResult measure() override { return crew_.measure(); }

 private:
  void obey(Sender sender, pb::TaskOrder& order) {
    const bool is_client = sender == Sender::client;
    switch (order.body_case()) {
      case pb::TaskOrder::kInput: return input_.push(sender, std::move(*order.mutable_input()));
      case pb::TaskOrder::kSignal: return crew_.signal(static_cast<int>(order.signal()));
      case pb::TaskOrder::kTerminate: return crew_.terminate(order.terminate() == SIGKILL, "");
      case pb::TaskOrder::kResize: return crew_.resize(order.resize());
      case pb::TaskOrder::kEndOfInput:
        if (is_client) input_.end();
        return;
      case pb::TaskOrder::kMpi:
        if (is_client) crew_.send_to_mpi(order.mpi());
        return;
      case pb::TaskOrder::BODY_NOT_SET: return;
    }
  }

  void publish_end() {
    if (result_->has_out_of_memory()) output_.say(overrun_notice(order_.launch(), result_->out_of_memory()));
    result_->set_ended_ms(to_ms(wall_clock()));
    pb::TaskEvent event;
    *event.mutable_finished() = *result_;
    audience_.publish(std::move(event));
    has_finished_ = true;
  }

  void stop_waiting_within(Clock::duration patience) {
    deadline_ = std::min(deadline_, Clock::now() + patience);
  }

  // When the slot ends although not all has been acknowledged.
  Clock::time_point leave_at() const {
    const auto absent_since = audience_.client_absent_since();
    const bool gives_up_client = result_ && is_ended_by_controller_ && absent_since;
    return std::min(
        {deadline_, progress_due_, gives_up_client ? *absent_since + kReturnPatience : kNoDeadline});
  }

  pb::StepOrder order_;
  const RunHost& host_;
  Audience audience_;
  TaskInput input_;
  TaskOutput output_;
  Crew crew_;
  std::optional<pb::StepResult> result_;  // Once no process is left.
  bool has_finished_ = false;             // The last event has been published.
  bool is_ended_by_controller_ = false;
  Clock::time_point deadline_ = kNoDeadline;
  std::optional<std::uint64_t> acknowledged_;     // When the client last made progress...
  Clock::time_point progress_due_ = kNoDeadline;  // ...and by when it must make more.
};

}  // namespace

Result<std::unique_ptr<Run>> start_task_step(pb::StepOrder order, const RunHost& host) {
  complete_launch(order);
  ALLOT_ASSIGN(auto enclosure, Enclosure::make(order));
  ALLOT_ASSIGN(Fd listener, host.spool.listen_for_routes(host.step_name));
  pb::StepOutcome ready;
  ready.set_is_ready(true);
  host.tell_agent(ready);
  return std::make_unique<TaskStep>(std::move(order), host, std::move(enclosure), std::move(listener));
}

}  // namespace allot::step
