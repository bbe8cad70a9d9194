#include "core/brief_page.h"

#include "model/wire_writing.h"

namespace allot::core {
namespace {

void copy_names(const pb::JobRecord& from, pb::JobRecord& to) {
  if (from.attempt() != 0) to.set_attempt(from.attempt());
  if (from.has_het_id()) to.set_het_id(from.het_id());
  if (from.has_component()) to.set_component(from.component());
  if (!from.has_array_id()) return;
  to.set_id(from.id());
  to.set_array_id(from.array_id());
  if (from.has_array_task()) to.set_array_task(from.array_task());
  if (from.has_array_tasks()) to.set_array_tasks(from.array_tasks());
}

void copy_times(const pb::JobRecord& from, pb::JobRecord& to) {
  to.set_time_limit_minutes(from.time_limit_minutes());
  if (from.has_start_ms()) to.set_start_ms(from.start_ms());
  if (from.has_end_ms()) to.set_end_ms(from.end_ms());
  if (from.has_suspend_changed_ms()) to.set_suspend_changed_ms(from.suspend_changed_ms());
  if (from.has_suspended_total_ms()) to.set_suspended_total_ms(from.suspended_total_ms());
  if (from.has_clock_shift_ms()) to.set_clock_shift_ms(from.clock_shift_ms());
}

void copy_standing(const pb::JobRecord& from, pb::JobRecord& to) {
  if (from.state() != pb::PENDING) to.set_state(from.state());
  if (from.completing()) to.set_completing(true);
  if (from.hold() != pb::NOT_HELD) to.set_hold(from.hold());
  if (from.stage() != pb::JobRecord::AT_WORK) to.set_stage(from.stage());
  if (from.has_partition()) to.set_partition(from.partition());
  if (!from.released_shares().empty()) *to.mutable_released_shares() = from.released_shares();
  for (const pb::NodeShare& share : from.allocation().shares()) {
    pb::NodeShare& copy = *to.mutable_allocation()->add_shares();
    copy.set_node(share.node());
    copy.set_cpus(share.cpus());
  }
}

auto brief_parts(const pb::Submission& submission) {
  const pb::JobRequest& request = submission.request();
  const pb::Resources& resources = request.resources();
  const pb::Sizing& sizing = submission.sizing();
  using Text = std::string_view;
  return std::tuple(submission.uid(), request.begin_ms(), sizing.nodes(), sizing.cpus(),
                    sizing.cpus_per_node(), sizing.has_memory_per_node_mib(), sizing.memory_per_node_mib(),
                    sizing.has_memory_per_cpu_mib(), sizing.memory_per_cpu_mib(),
                    resources.memory_per_gpu_mib(), Text(request.name()), Text(submission.user()),
                    Text(request.partitions()), Text(request.account()), Text(request.qos()),
                    Text(resources.gres()), Text(resources.gpus_per_node()));
}

void copy_sizes(const pb::Sizing& from, pb::Sizing& to) {
  to.set_nodes(from.nodes());
  to.set_cpus(from.cpus());
  to.set_cpus_per_node(from.cpus_per_node());
  if (from.has_memory_per_node_mib()) to.set_memory_per_node_mib(from.memory_per_node_mib());
  if (from.has_memory_per_cpu_mib()) to.set_memory_per_cpu_mib(from.memory_per_cpu_mib());
}

void copy_generic_resources(const pb::Resources& from, pb::JobRequest& to) {
  if (!from.gres().empty()) to.mutable_resources()->set_gres(from.gres());
  if (!from.gpus_per_node().empty()) to.mutable_resources()->set_gpus_per_node(from.gpus_per_node());
  if (from.memory_per_gpu_mib() != 0)
    to.mutable_resources()->set_memory_per_gpu_mib(from.memory_per_gpu_mib());
}

void copy_brief_parts(const pb::Submission& from, pb::Submission& to) {
  to.set_uid(from.uid());
  to.set_user(from.user());
  copy_sizes(from.sizing(), *to.mutable_sizing());
  const pb::JobRequest& request = from.request();
  pb::JobRequest& copy = *to.mutable_request();
  copy.set_name(request.name());
  copy.set_partitions(request.partitions());
  if (request.has_begin_ms()) copy.set_begin_ms(request.begin_ms());
  if (!request.account().empty()) copy.set_account(request.account());
  if (!request.qos().empty()) copy.set_qos(request.qos());
  copy_generic_resources(request.resources(), copy);
}

}  // namespace

pb::JobRecord& BriefPage::begin_job(const Job& job) {
  const pb::JobRecord& whole = job.record();
  record_.Clear();
  record_.set_submission_key(key_for(*job.submission));
  copy_names(whole, record_);
  copy_times(whole, record_);
  copy_standing(whole, record_);
  if (whole.has_eligible_ms() && std::max(whole.eligible_ms(), job.request().begin_ms()) > to_ms(now_))
    record_.set_eligible_ms(whole.eligible_ms());
  return record_;
}

void BriefPage::end_job(JobId id) {
  const std::uint32_t priority = record_.priority();
  record_.clear_priority();
  record_.SerializeToString(&scratch_);
  if (scratch_ != last_record_) {
    model::append_field(encoded_, pb::BriefJobs::kRecordsFieldNumber, scratch_);
    last_record_.swap(scratch_);
    ++records_;
  }
  add_job(id, priority, last_place());
}

void BriefPage::add_job(JobId id, std::uint32_t priority, std::uint32_t place) {
  jobs_.add_ids(raw(id));
  jobs_.add_priorities(priority);
  jobs_.add_record_places(place);
}

std::string BriefPage::take() {
  jobs_.AppendToString(&encoded_);
  return std::move(encoded_);
}

// Most jobs look like the one before, which is quicker to check than to encode.
std::uint64_t BriefPage::key_for(const Submission& submission) {
  const Submission* last = std::exchange(last_submission_, &submission);
  if (last == &submission ||
      (last != nullptr && brief_parts(submission.record()) == brief_parts(submission_)))
    return submission_.key();
  submission_.Clear();
  copy_brief_parts(submission.record(), submission_);
  submission_.SerializeToString(&scratch_);
  const auto [entry, is_new] = keys_.try_emplace(scratch_, keys_.size());
  if (is_new) model::append_field(encoded_, pb::BriefJobs::kSubmissionsFieldNumber, scratch_);
  submission_.set_key(entry->second);
  return entry->second;
}

}  // namespace allot::core
