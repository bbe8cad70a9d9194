#include "filter/records.h"

#include "base/text.h"
#include "filter/spellings.h"
#include "model/job_facts.h"

namespace allot::filter {
namespace {

Value seconds(std::int64_t ms) { return number(ms / 1000); }

Value number_if(bool is_there, std::uint64_t count) { return is_there ? number(count) : Value{}; }

// Slurm numbers the states from PENDING to OUT_OF_MEMORY as we do, and adds a bit while a job completes.
Value state_number(const pb::JobRecord& job) {
  constexpr int kCompleting = 0x8000;
  return number((job.state() == pb::REQUEUED ? pb::PENDING : job.state()) |
                (job.completing() ? kCompleting : 0));
}

// A bit for taking jobs, and one for starting them.
Value state_bits(pb::Partition::State state) {
  const bool takes = state == pb::Partition::UP || state == pb::Partition::DOWN;
  const bool starts = state == pb::Partition::UP || state == pb::Partition::DRAIN;
  return number((takes ? 1 : 0) | (starts ? 2 : 0));
}

}  // namespace

Record record_of(const pb::JobRecord& job, const pb::Submission& submission) {
  const pb::JobRequest& request = submission.request();
  const pb::Resources& resources = request.resources();
  const pb::Sizing& sizing = submission.sizing();
  return {
      {"job_id", number(job.id())},
      {"array_job_id", number(job.array_id())},
      {"array_task_id", number(job.has_array_task() ? job.array_task() : kNoValue)},
      {"het_job_id", number(job.het_id())},
      {"het_job_offset", number(job.component())},
      {"job_state", state_number(job)},
      {"restart_cnt", number(job.attempt())},
      {"user_id", number(submission.uid())},
      {"group_id", number(submission.gid())},
      {"user_name", text_or_nil(submission.user())},
      {"name", text_or_nil(request.name())},
      {"account", text_or_nil(request.account())},
      {"qos", text_or_nil(job.has_qos() ? job.qos() : request.qos())},
      {"wckey", text_or_nil(request.wckey())},
      {"partition", text_or_nil(model::partition_of(job, submission))},
      {"resv_name", text_or_nil(job.has_reservation() ? job.reservation() : request.reservation())},
      {"comment", text_or_nil(request.comment())},
      {"admin_comment", text_or_nil(request.admin_comment())},
      {"extra", text_or_nil(request.extra())},
      {"priority", number(job.priority())},
      {"direct_set_prio", number(request.priority() > 0 ? 1 : 0)},
      {"nice", number(request.nice() + kNiceOffset)},
      {"site_factor", number(request.site_factor())},
      {"submit_time", seconds(job.submit_ms())},
      {"start_time", seconds(job.start_ms())},
      {"end_time", seconds(job.end_ms())},
      {"time_limit", number(job.time_limit_minutes())},
      {"time_min", number(request.time_min_minutes())},
      {"min_nodes", number(sizing.nodes())},
      {"max_nodes", number(resources.max_nodes())},
      {"min_cpus", number(sizing.cpus())},
      {"pn_min_cpus", number(sizing.cpus_per_node())},
      {"min_mem_per_node", number_if(sizing.has_memory_per_node_mib(), sizing.memory_per_node_mib())},
      {"min_mem_per_cpu", number_if(sizing.has_memory_per_cpu_mib(), sizing.memory_per_cpu_mib())},
      {"features", text_or_nil(resources.constraint())},
      {"licenses", text_or_nil(resources.licenses())},
      {"gres", text_or_nil(tres_per(resources, Per::node))},
      {"tres_per_node", text_or_nil(tres_per(resources, Per::node))},
      {"tres_per_job", text_or_nil(tres_per(resources, Per::job))},
      {"tres_per_socket", text_or_nil(tres_per(resources, Per::socket))},
      {"tres_per_task", text_or_nil(tres_per(resources, Per::task))},
      {"nodes", text_or_nil(model::node_list(job.allocation()))},
      {"total_nodes", number(job.allocation().shares_size())},
      {"total_cpus", number(model::total_cpus(job.allocation()))},
      {"work_dir", text_or_nil(request.invocation().work_dir())},
      {"std_in", text_or_nil(request.invocation().input_pattern())},
      {"std_out", text_or_nil(request.invocation().output_pattern())},
      {"std_err", text_or_nil(request.invocation().error_pattern())},
  };
}

Record record_of(const pb::ClusterView::PartitionView& view) {
  const pb::Partition& partition = view.partition();
  const pb::MemoryPolicy& memory = partition.memory();
  const std::int64_t forced = partition.force_sharing() ? 0x8000 : 0;
  const Value sharing = number(partition.exclusive() ? 0 : partition.jobs_per_cpu() | forced);
  return {
      {"name", partition.name()},
      {"nodes", text_or_nil(partition.nodes())},
      {"total_nodes", number(view.total_nodes())},
      {"total_cpus", number(view.total_cpus())},
      {"flag_default", number(partition.is_default() ? 1 : 0)},
      {"state_up", state_bits(partition.state())},
      {"max_time", number(partition.max_time_minutes())},
      {"default_time",
       number(partition.has_default_time_minutes() ? partition.default_time_minutes() : kNoValue)},
      {"min_nodes", number(partition.min_nodes())},
      {"min_nodes_orig", number(partition.min_nodes())},
      {"max_nodes", number(partition.max_nodes())},
      {"max_nodes_orig", number(partition.max_nodes())},
      {"max_cpus_per_node",
       number(partition.has_max_cpus_per_node() ? partition.max_cpus_per_node() : kInfinite)},
      {"def_mem_per_cpu", number_if(memory.has_default_per_cpu_mib(), memory.default_per_cpu_mib())},
      {"def_mem_per_node", number_if(!memory.has_default_per_cpu_mib(), memory.default_per_node_mib())},
      {"max_mem_per_cpu", number_if(memory.has_max_per_cpu_mib(), memory.max_per_cpu_mib())},
      {"max_mem_per_node", number_if(!memory.has_max_per_cpu_mib(), memory.max_per_node_mib())},
      {"max_share", sharing},
      {"max_oversubscribe", sharing},
      {"priority_tier", number(partition.priority_tier())},
      {"priority_job_factor", number(partition.priority_job_factor())},
      {"qos", text_or_nil(partition.qos())},
      {"billing_weights_str", text_or_nil(partition.billing_weights_text())},
      {"allow_groups", text_or_nil(join(partition.allow_groups()))},
      {"allow_accounts", text_or_nil(join(partition.allow_accounts()))},
      {"deny_accounts", text_or_nil(join(partition.deny_accounts()))},
      {"allow_qos", text_or_nil(join(partition.allow_qos()))},
      {"deny_qos", text_or_nil(join(partition.deny_qos()))},
  };
}

Record record_of(const pb::Reservation& reservation) {
  return {
      {"name", reservation.name()},
      {"start_time", seconds(reservation.start_ms())},
      {"end_time", seconds(reservation.end_ms())},
      {"duration", number((reservation.end_ms() - reservation.start_ms()) / 60'000)},
      {"node_list", text_or_nil(reservation.nodes())},
      {"node_cnt", number(reservation.node_count())},
      {"full_nodes", reservation.cores().empty()},
      {"partition", text_or_nil(reservation.partition())},
      {"features", text_or_nil(reservation.features())},
      {"licenses", text_or_nil(reservation.licenses())},
      {"users", text_or_nil(join(reservation.users()))},
      {"groups", text_or_nil(join(reservation.groups()))},
      {"accounts", text_or_nil(join(reservation.accounts()))},
      {"comment", text_or_nil(reservation.comment())},
  };
}

}  // namespace allot::filter
