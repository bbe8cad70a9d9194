#include "api/slurm/partitions.h"

#include "api/reply.h"
#include "api/slurm/common.h"
#include "base/text.h"
#include "cli/slurm/view/node_view.h"

namespace allot::api::slurm {
namespace {

using Part = const PartitionInCluster&;

constexpr Schema kPartitionStates = flags("UP|DOWN|DRAIN|INACTIVE");
constexpr Schema kSelectTypes = flags("CPU|SOCKET|CORE|MEMORY");
constexpr Schema kForce = flags("force");

// CR_Core_Memory is CORE and MEMORY.
void write_select_type(Part part, Out out) {
  const std::string words = to_upper(part.spec.select_parameters());
  const auto has = [&](std::string_view word) { return words.find(word) != std::string::npos; };
  out.bits(as_bits({has("_CPU"), has("_SOCKET"), has("_CORE"), has("_MEMORY")}));
}

void write_jobs_per_cpu(Part part, Out out) { out(part.spec.exclusive() ? 0 : part.spec.jobs_per_cpu()); }

constexpr Field<PartitionInCluster> kPartitionFields[] = {
    {"name", kText, "Its name", [](Part p, Out out) { out(p.spec.name()); }},
    {"partition/state", kPartitionStates, "Whether it takes and starts jobs",
     [](Part p, Out out) { out(cli::view::partition_state_name(p.spec.state())); }},
    {"nodes/allowed_allocation", kText, "Empty: any node may submit", blank},
    {"nodes/configured", kText, "A host list", [](Part p, Out out) { out(p.spec.nodes()); }},
    {"nodes/total", kInteger, "How many", [](Part p, Out out) { out(p.totals.total_nodes()); }},
    {"cpus/task_binding", kInteger, "0: there is no default binding", blank},
    {"cpus/total", kInteger, "On all of its nodes", [](Part p, Out out) { out(p.totals.total_cpus()); }},
    {"accounts/allowed", kText, "Empty: all", [](Part p, Out out) { out(join(p.spec.allow_accounts())); }},
    {"accounts/deny", kText, "DenyAccounts", [](Part p, Out out) { out(join(p.spec.deny_accounts())); }},
    {"groups/allowed", kText, "Empty: all", [](Part p, Out out) { out(join(p.spec.allow_groups())); }},
    {"qos/allowed", kText, "Empty: all", [](Part p, Out out) { out(join(p.spec.allow_qos())); }},
    {"qos/deny", kText, "DenyQos", [](Part p, Out out) { out(join(p.spec.deny_qos())); }},
    {"qos/assigned", kText, "Its own QOS", [](Part p, Out out) { out(p.spec.qos()); }},
    {"tres/billing_weights", kText, "As configured",
     [](Part p, Out out) { out(p.spec.billing_weights_text()); }},
    {"tres/configured", kText, "All that it has",
     [](Part p, Out out) { out(cli::view::partition_tres(p.reply.cluster_view(), p.totals)); }},
    {"cluster", kText, "The cluster's name", [](Part p, Out out) { out(p.reply.cluster()); }},
    {"select_type", kSelectTypes, "Its own SelectTypeParameters, if any", write_select_type},
    {"defaults/memory_per_cpu", kInteger, "In MiB, or 0",
     [](Part p, Out out) { out(p.spec.memory().default_per_cpu_mib()); }},
    {"defaults/partition_memory_per_cpu", kLimit, "DefMemPerCPU",
     [](Part p, Out out) { out.unless_zero(p.spec.memory().default_per_cpu_mib()); }},
    {"defaults/partition_memory_per_node", kLimit, "DefMemPerNode",
     [](Part p, Out out) { out.unless_zero(p.spec.memory().default_per_node_mib()); }},
    {"defaults/time", kLimit, "In minutes",
     [](Part p, Out out) {
       p.spec.has_default_time_minutes() ? out.minutes(p.spec.default_time_minutes()) : out(std::nullopt);
     }},
    {"defaults/job", kText, "DefCpuPerGPU and DefMemPerGPU",
     [](Part p, Out out) { out(cli::view::job_defaults(p.spec)); }},
    {"grace_time", kInteger, "Seconds that a preempted job is given",
     [](Part p, Out out) { out(p.spec.grace_seconds()); }},
    {"maximums/cpus_per_node", kLimit, "MaxCPUsPerNode",
     [](Part p, Out out) { write_maximum(p.spec.max_cpus_per_node(), out); }},
    {"maximums/cpus_per_socket", kLimit, "MaxCPUsPerSocket",
     [](Part p, Out out) { write_maximum(p.spec.max_cpus_per_socket(), out); }},
    {"maximums/memory_per_cpu", kInteger, "In MiB, or 0",
     [](Part p, Out out) { out(p.spec.memory().max_per_cpu_mib()); }},
    {"maximums/partition_memory_per_cpu", kLimit, "MaxMemPerCPU",
     [](Part p, Out out) { out.unless_zero(p.spec.memory().max_per_cpu_mib()); }},
    {"maximums/partition_memory_per_node", kLimit, "MaxMemPerNode",
     [](Part p, Out out) { out.unless_zero(p.spec.memory().max_per_node_mib()); }},
    {"maximums/nodes", kLimit, "For one job",
     [](Part p, Out out) { p.spec.max_nodes() == kUnlimited ? out.infinite() : out(p.spec.max_nodes()); }},
    {"maximums/shares", kInteger, "Jobs on one CPU; 0 if they get whole nodes", write_jobs_per_cpu},
    {"maximums/oversubscribe/jobs", kInteger, "The same", write_jobs_per_cpu},
    {"maximums/oversubscribe/flags", kForce, "Jobs share without consent",
     [](Part p, Out out) { out.bits(as_bits({p.spec.force_sharing()})); }},
    {"maximums/time", kLimit, "In minutes", [](Part p, Out out) { out.minutes(p.spec.max_time_minutes()); }},
    {"maximums/over_time_limit", kLimit, "In minutes",
     [](Part p, Out out) {
       p.spec.has_over_time_limit_minutes() ? out.minutes(p.spec.over_time_limit_minutes())
                                            : out(std::nullopt);
     }},
    {"minimums/nodes", kInteger, "For one job", [](Part p, Out out) { out(p.spec.min_nodes()); }},
    {"priority/job_factor", kInteger, "PriorityJobFactor",
     [](Part p, Out out) { out(p.spec.priority_job_factor()); }},
    {"priority/tier", kInteger, "PriorityTier", [](Part p, Out out) { out(p.spec.priority_tier()); }},
    {"node_sets", kText, "Empty: they are resolved in nodes.configured", blank},
    {"alternate", kText, kLacking, blank},
    {"suspend_time", kLimit, kLacking, blank},
    {"timeouts/resume", kLimit, kLacking, blank},
    {"timeouts/suspend", kLimit, kLacking, blank},
    {"topology", kText, kLacking, blank},
};
constexpr Schema kPartitionList = list_of(kPartitionInfo);

Result<> write_partitions(const Partitions& wanted, Out out) {
  ALLOT_ASSIGN(const pb::Reply reply, cli::view::load_partitions(wanted.controller, /*with_totals=*/true));
  Items items = out.list();
  bool any = false;
  for (const pb::ClusterView::PartitionView& entry : reply.cluster_view().partitions()) {
    if (wanted.name && entry.partition().name() != *wanted.name) continue;
    if (!wanted.with_hidden && !cli::view::is_listed(reply.cluster_view(), entry)) continue;
    items.next()(kPartitionInfo, {entry.partition(), entry, reply});
    any = true;
  }
  if (wanted.name && !any) return fail(Fault::invalid_partition, "{}", *wanted.name);
  return {};
}

constexpr Field<Partitions> kPartitionsFields[] = {
    {"partitions", kPartitionList, "In the order declared",
     [](const Partitions& wanted, Out out) { out.check(write_partitions(wanted, out)); }},
    kLastUpdate<Partitions>,
};

}  // namespace

constinit const Shape<PartitionInCluster> kPartitionInfo{"partition_info", kPartitionFields};
constinit const Shape<Partitions> kPartitionsReply = reply("openapi_partition_resp", kPartitionsFields);

void write_maximum(std::uint32_t count, Out out) {
  count == 0 || count == kUnlimited ? out.infinite() : out(count);
}

}  // namespace allot::api::slurm
