#include "model/events/event.h"

#include "base/text.h"
#include "model/job_facts.h"
#include "model/make_reason.h"
#include "model/reservation.h"

namespace allot::model {
namespace {

bool is_reason_for_hold(pb::Reason::Code code) {
  return code == pb::Reason::HELD_BY_USER || code == pb::Reason::HELD_BY_ADMIN ||
         code == pb::Reason::HELD_AFTER_REQUEUE || code == pb::Reason::HELD_AFTER_PROLOG ||
         code == pb::Reason::RESERVATION_DELETED;
}

// Other reasons for waiting are worked out when somebody asks, and never committed.
pb::Reason recorded_reason(const pb::JobRecord& job) {
  if (!is_active(job.state())) {
    // One that ends while it waits keeps why it waited, which is not why it ended.
    const bool was_held = job.allocation().shares().empty() && is_reason_for_hold(job.reason().code());
    return was_held ? pb::Reason() : job.reason();
  }
  switch (job.hold()) {
    case pb::HOLD_USER: return make_reason(pb::Reason::HELD_BY_USER);
    case pb::HOLD_ADMIN: return make_reason(pb::Reason::HELD_BY_ADMIN);
    case pb::HOLD_REQUEUED: return make_reason(pb::Reason::HELD_AFTER_REQUEUE);
    case pb::HOLD_PROLOG_FAILED: return make_reason(pb::Reason::HELD_AFTER_PROLOG);
    case pb::HOLD_RESERVATION_GONE: return make_reason(pb::Reason::RESERVATION_DELETED);
    case pb::NOT_HELD: break;
  }
  return {};
}

void name_job(const pb::JobRecord& job, pb::Event::Job& event) {
  event.set_id(job.id());
  event.set_label(job_label(job));
  event.set_attempt(job.attempt());
  if (job.has_array_id()) {
    event.set_array_id(job.array_id());
    event.set_tasks(job.has_array_task() ? std::to_string(job.array_task()) : job.array_tasks());
  }
  if (job.has_het_id()) {
    event.set_het_id(job.het_id());
    event.set_component(job.component());
  }
}

const char* service_state(const pb::NodeRecord& node) {
  if (node.down() != pb::NodeRecord::NO_CAUSE) return "DOWN";
  if (node.drain() == pb::NodeRecord::NO_CAUSE) return "UP";
  if (node.failing()) return node.is_draining() ? "FAILING" : "FAIL";
  return node.is_draining() ? "DRAINING" : "DRAINED";
}

}  // namespace

pb::Event::Job job_event(const pb::JobRecord& job, const pb::Submission& submission) {
  pb::Event::Job event;
  name_job(job, event);
  event.set_state(shown_state(job));
  event.set_is_final(!is_active(job.state()) && !job.completing());
  if (const pb::Reason reason = recorded_reason(job); reason.code() != pb::Reason::NONE)
    event.set_reason(reason_name(reason));
  if (const pb::StepResult& result = job.batch_result(); job.has_batch_result() && !result.lost()) {
    event.set_exit_code(result.exit_code());
    event.set_signal(result.signal());
  }
  if (!job.allocation().shares().empty()) event.set_nodes(node_list(job.allocation()));
  if (!partition_of(job, submission).empty()) event.set_partition(partition_of(job, submission));
  event.set_submit_ms(job.submit_ms());
  if (job.has_start_ms()) event.set_start_ms(job.start_ms());
  if (job.has_end_ms()) event.set_end_ms(job.end_ms());
  if (!submission.has_uid()) return event;
  event.set_uid(submission.uid());
  event.set_user(submission.user());
  event.set_name(submission.request().name());
  if (!submission.request().account().empty()) event.set_account(submission.request().account());
  return event;
}

pb::Submission submission_for_events(const pb::Submission& submission) {
  pb::Submission brief;
  brief.set_uid(submission.uid());
  brief.set_user(submission.user());
  brief.mutable_request()->set_name(submission.request().name());
  brief.mutable_request()->set_account(submission.request().account());
  brief.mutable_request()->set_partitions(submission.request().partitions());
  return brief;
}

pb::Event::Node node_event(const pb::NodeRecord& node) {
  pb::Event::Node event;
  event.set_name(node.name());
  event.set_state(service_state(node));
  if (!node.reason().empty()) event.set_reason(node.reason());
  if (!node.reason_user().empty()) event.set_reason_user(node.reason_user());
  return event;
}

pb::Event::Reservation reservation_event(const pb::Reservation& reservation) {
  pb::Event::Reservation event;
  event.set_name(reservation.name());
  event.set_start_ms(reservation.start_ms());
  event.set_end_ms(reservation.end_ms());
  if (!reservation.nodes().empty()) event.set_nodes(reservation.nodes());
  if (!reservation.licenses().empty()) event.set_licenses(reservation.licenses());
  if (reservation.flags() != 0) event.set_flags(describe_flags(reservation));
  *event.mutable_users() = reservation.users();
  *event.mutable_accounts() = reservation.accounts();
  return event;
}

pb::Event::Kind kind_of(const pb::Event& event) {
  if (event.has_job()) return pb::Event::JOB;
  return event.has_node() ? pb::Event::NODE : pb::Event::RESERVATION;
}

std::string event_kind_name(pb::Event::Kind kind) { return to_lower(pb::Event::Kind_Name(kind)); }

std::string_view state_of(const pb::Event& event) {
  if (event.has_job()) return state_name(event.job().state());
  if (event.has_node()) return event.node().state();
  return event.reservation().is_removed() ? "REMOVED" : "RESERVED";
}

}  // namespace allot::model
