// A session's loop, and what it makes of the slots' events.

#include "cli/slurm/session/session.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>

namespace allot::cli::session {

std::optional<std::uint32_t> slot_of_rank(const pb::Grant& grant, std::uint32_t rank) {
  const auto found = std::ranges::find_if(grant.slots(), [&](const pb::Grant::Slot& slot) {
    return std::ranges::count(slot.share().ranks(), rank) > 0;
  });
  if (found == grant.slots().end()) return std::nullopt;
  return static_cast<std::uint32_t>(found - grant.slots().begin());
}

Session::Session(const Ticket& ticket, SessionPlan plan, SignalInbox& signals)
    : ticket_(ticket),
      plan_(std::move(plan)),
      signals_(signals),
      errors_(STDERR_FILENO, "standard error"),
      routes_(ticket, std::move(plan_.specs)),
      input_(plan_.input, routes_),
      output_(ticket.grant.tasks()),
      roster_(ticket.grant) {
  if (plan_.terminal) raw_terminal_.emplace(*plan_.terminal);
  if (!plan_.exchanges_mpi) return;
  std::vector<std::vector<std::uint32_t>> ranks;
  for (const pb::Grant::Slot& slot : ticket.grant.slots())
    ranks.emplace_back(slot.share().ranks().begin(), slot.share().ranks().end());
  exchange_.emplace(std::move(ranks));
}

Outcome Session::run() {
  do {
    turn();
  } while (!has_left_ && !(routes_.is_over() && output_.is_empty()));
  return verdict_.value_or(roster_.worst());
}

void Session::turn() {
  Poller poller;
  signals_.prepare(poller);
  routes_.prepare(poller);
  input_.prepare(poller);
  output_.prepare(poller);
  for (const Lease* lease : {plan_.lease, plan_.outer_lease}) {
    if (lease != nullptr) lease->prepare(poller);
  }
  poller.wake_by(std::min(stop_waiting_at_, leave_at_));
  poller.wait();

  for (Lease* lease : {plan_.lease, plan_.outer_lease}) {
    if (lease != nullptr) lease->advance();
  }
  heed_controller();
  while (const auto number = signals_.next()) take_signal(*number);
  keep_time();
  if (const auto read = input_.advance(poller); !read) complain(read.error().message);
  for (pb::Upward& upward : routes_.advance()) {
    if (upward.has_loss()) take_loss(upward.slot(), upward.loss());
    if (upward.has_event()) take_event(upward.slot(), *upward.mutable_event());
  }
  report_exits();
  write_output();
}

void Session::take_event(std::uint32_t slot, pb::TaskEvent& event) {
  if (event.has_started()) roster_.start(slot);
  if (event.has_output()) take_output(slot, *event.mutable_output());
  if (event.has_exit()) take_exit(slot, event.exit());
  if (event.has_mpi() && exchange_) act_on(exchange_->take(slot, event.mpi()));
  if (event.has_finished()) take_result(slot, event.finished());
  output_.mark({slot, event.number()});
}

void Session::take_output(std::uint32_t slot, pb::TaskEvent::Output& output) {
  if (!output.has_rank()) return output_.add(errors_, for_terminal(std::move(*output.mutable_data())));
  const std::size_t index = ticket_.grant.slots(static_cast<int>(slot)).part();
  const SessionPlan::Part& part = plan_.parts[std::min(index, plan_.parts.size() - 1)];
  const SessionPlan::Sink& sink = output.is_error() ? part.error : part.output;
  if (sink.stream == nullptr || sink.only_rank.value_or(output.rank()) != output.rank()) return;
  if (part.labels) return output_.add_labelled(*sink.stream, output.rank(), output.data());
  output_.add(*sink.stream, std::move(*output.mutable_data()));
}

void Session::take_exit(std::uint32_t slot, const pb::TaskEvent::Exit& exit) {
  roster_.end_task(slot, exit);
  const int status = Outcome{exit.exit_code(), exit.signal()}.status();
  if (exchange_) act_on(exchange_->task_ended(exit.rank(), static_cast<std::uint32_t>(status)));
  if (is_ending_) return;
  if (status != 0 && plan_.kills_on_bad_exit) {
    report_exits();
    inform("Terminating StepId=" + ticket_.label());
    end_step(SIGTERM);
  } else if (plan_.wait_after_exit.count() > 0) {
    stop_waiting_at_ = std::min(stop_waiting_at_, SteadyClock::now() + plan_.wait_after_exit);
  }
}

void Session::take_result(std::uint32_t slot, const pb::StepResult& result) {
  const Outcome outcome{result.exit_code(), result.signal()};
  // A slot that is told to end before its tasks start has no status of theirs to give.
  roster_.end_slot(slot, result.interrupted() && outcome.status() == 0 ? Outcome{1} : outcome);
  if (result.has_out_of_memory()) roster_.worsen({kOutOfMemoryStatus});
  if (result.lost()) roster_.worsen({1});
  if (result.has_launch_error()) {
    complain(fmt::format("Task launch for StepId={} failed on node {}: {}", ticket_.label(), node_of(slot),
                         result.launch_error()));
    roster_.worsen({1});
    if (!is_ending_ && plan_.lease != nullptr) end_step(SIGKILL);
  }
  if (exchange_) act_on(exchange_->slot_ended(slot));
}

void Session::take_loss(std::uint32_t slot, const pb::Upward::Loss& loss) {
  const bool was_never_ours = plan_.lease == nullptr && ticket_.grant.slots(static_cast<int>(slot)).is_gone();
  if (was_never_ours) return roster_.end_slot(slot, {});
  if (!loss.result().has_launch_error()) {
    complain(fmt::format("{}: lost touch with StepId={}: {}", node_of(slot), ticket_.label(),
                         loss.cause().empty() ? "its part of the step is over" : loss.cause()));
  }
  if (loss.has_result() && !loss.result().lost()) return take_result(slot, loss.result());
  roster_.worsen({1});
  roster_.end_slot(slot, {1});
  if (!is_ending_ && !plan_.survives_losses && plan_.lease != nullptr) end_step(SIGTERM);
  if (exchange_) act_on(exchange_->slot_ended(slot));
}

void Session::act_on(mpi::MpiExchange::Actions actions) {
  for (mpi::MpiExchange::Frame& frame : actions.frames) {
    pb::TaskOrder order;
    order.set_mpi(std::move(frame.bytes));
    routes_.send(frame.slot, std::move(order));
  }
  if (!actions.abort || is_ending_) return;
  report_exits();
  complain(actions.abort->words);
  verdict_ = Outcome{static_cast<std::uint32_t>(actions.abort->status)};
  end_step(SIGKILL);
}

void Session::report_exits() {
  for (const Roster::Complaint& complaint : roster_.take_complaints()) {
    const bool repeats = std::exchange(last_cause_, complaint.cause) == complaint.cause;
    if (plan_.reports_exits && !(repeats && plan_.reports_each_cause_once))
      complain(fmt::format("{}: {}", complaint.tasks, complaint.cause));
  }
}

void Session::write_output() {
  const Output::Progress progress = output_.advance();
  for (const Output::Event& event : progress.done) routes_.acknowledge(event.slot, event.number);
  for (const auto& [stream, error] : progress.failures) {
    if (error != EPIPE) {
      complain(fmt::format("cannot write to {}: {}", stream->name(), std::strerror(error)));
      roster_.worsen({1});
    } else if (stream != &errors_) {
      take_signal(SIGPIPE);
    }
  }
  routes_.flush();
  if (routes_.is_over()) output_.end_lines();
  // A slow reader is not a silent node.
  if (leave_at_ != kNoDeadline && !is_dismissed_ && !progress.done.empty()) expect_end();
}

std::string Session::for_terminal(std::string text) const {
  if (!raw_terminal_ || isatty(errors_.descriptor()) != 1) return text;
  for (std::size_t at = 0; (at = text.find('\n', at)) != std::string::npos; at += 2) text.insert(at, "\r");
  return text;
}

std::string Session::line(std::string_view words) const {
  return for_terminal(fmt::format("{}: {}\n", plan_.command, words));
}

void Session::complain(std::string_view words) {
  output_.add(errors_, line(fmt::format("error: {}", words)));
}

void Session::inform(std::string_view words) {
  if (!plan_.quiet) output_.add(errors_, line(words));
}

void Session::interject(std::string_view words) { errors_.write(line(words)); }

const std::string& Session::node_of(std::uint32_t slot) const {
  return ticket_.grant.slots(static_cast<int>(slot)).share().node();
}

}  // namespace allot::cli::session
