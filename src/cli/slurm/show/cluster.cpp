// Partitions and the configuration.

#include <algorithm>

#include "base/text.h"
#include "cli/controllers.h"
#include "cli/slurm/listing/command.h"
#include "cli/slurm/show/entities.h"
#include "cli/slurm/show/record.h"
#include "cli/slurm/view/node_view.h"
#include "model/retention.h"

namespace allot::cli::show {
namespace {

using enum Place;

struct ShownPartition {
  const pb::Partition& spec;
  const pb::MemoryPolicy& memory;
  const pb::ClusterView::PartitionView& totals;
  const pb::ClusterView& cluster;
};
using Part = const ShownPartition&;

const char* yes_no(bool yes) { return yes ? "YES" : "NO"; }

Value count_or_unlimited(std::uint64_t count) {
  return count == 0 || count == kUnlimited ? Value("UNLIMITED") : Value(count);
}

// A list of those denied takes the place of the list of those allowed.
Value allowed(const auto& allow, const auto& deny) {
  return only_if(!allow.empty() || deny.empty(), view::or_else(join(allow), "ALL"));
}
Value denied(const auto& allow, const auto& deny) {
  return allow.empty() ? unless_empty(join(deny)) : Value();
}

Value over_time_limit(Part part) {
  if (!part.spec.has_over_time_limit_minutes()) return "NONE";
  return part.spec.over_time_limit_minutes() == kUnlimited ? Value("UNLIMITED")
                                                           : Value(part.spec.over_time_limit_minutes());
}

constexpr Key<ShownPartition> kPartitionKeys[] = {
    {new_line, "PartitionName", [](Part p) { return p.spec.name(); }},
    {new_line, "AllowGroups", [](Part p) { return view::or_else(join(p.spec.allow_groups()), "ALL"); }},
    {same_line, "AllowAccounts",
     [](Part p) { return allowed(p.spec.allow_accounts(), p.spec.deny_accounts()); }},
    {same_line, "DenyAccounts",
     [](Part p) { return denied(p.spec.allow_accounts(), p.spec.deny_accounts()); }},
    {same_line, "AllowQos", [](Part p) { return allowed(p.spec.allow_qos(), p.spec.deny_qos()); }},
    {same_line, "DenyQos", [](Part p) { return denied(p.spec.allow_qos(), p.spec.deny_qos()); }},
    {new_line, "AllocNodes", "ALL"},
    {same_line, "Default", [](Part p) { return yes_no(p.spec.is_default()); }},
    {same_line, "QoS", [](Part p) { return view::or_else(p.spec.qos(), "N/A"); }},
    {new_line, "DefaultTime",
     [](Part p) {
       return p.spec.has_default_time_minutes() ? view::long_limit(p.spec.default_time_minutes()) : "NONE";
     }},
    {same_line, "DisableRootJobs", [](Part p) { return yes_no(p.spec.disable_root_jobs()); }},
    {same_line, "Exclusive", [](Part p) { return p.spec.exclusive() ? "NODE" : "NO"; }},
    {same_line, "GraceTime", [](Part p) { return p.spec.grace_seconds(); }},
    {same_line, "Hidden", [](Part p) { return yes_no(p.spec.hidden()); }},
    {new_line, "MaxNodes",
     [](Part p) { return p.spec.max_nodes() == 0 ? Value(0) : count_or_unlimited(p.spec.max_nodes()); }},
    {same_line, "MaxTime", [](Part p) { return view::long_limit(p.spec.max_time_minutes()); }},
    {same_line, "MinNodes", [](Part p) { return p.spec.min_nodes(); }},
    {same_line, "LLN", [](Part p) { return yes_no(p.spec.least_loaded_first()); }},
    {same_line, "MaxCPUsPerNode", [](Part p) { return count_or_unlimited(p.spec.max_cpus_per_node()); }},
    {same_line, "MaxCPUsPerSocket", [](Part p) { return count_or_unlimited(p.spec.max_cpus_per_socket()); }},
    {new_line, "Nodes", [](Part p) { return view::or_null(p.spec.nodes()); }},
    {new_line, "PriorityJobFactor", [](Part p) { return p.spec.priority_job_factor(); }},
    {same_line, "PriorityTier", [](Part p) { return p.spec.priority_tier(); }},
    {same_line, "RootOnly", [](Part p) { return yes_no(p.spec.root_only()); }},
    {same_line, "ReqResv", [](Part p) { return yes_no(p.spec.requires_reservation()); }},
    {same_line, "OverSubscribe", [](Part p) { return view::over_subscribe(p.spec); }},
    {new_line, "OverTimeLimit", over_time_limit},
    {same_line, "PreemptMode", [](Part p) { return view::preempt_mode(p.cluster, p.spec); }},
    {new_line, "State", [](Part p) { return view::partition_state_name(p.spec.state()); }},
    {same_line, "TotalCPUs", [](Part p) { return p.totals.total_cpus(); }},
    {same_line, "TotalNodes", [](Part p) { return p.totals.total_nodes(); }},
    {same_line, "SelectTypeParameters",
     [](Part p) { return view::or_else(p.spec.select_parameters(), "NONE"); }},
    {new_line, "JobDefaults", [](Part p) { return view::or_null(view::job_defaults(p.spec)); }},
    {new_line, "DefMemPerCPU",
     [](Part p) { return only_if(p.memory.has_default_per_cpu_mib(), p.memory.default_per_cpu_mib()); }},
    {same_line, "DefMemPerNode",
     [](Part p) {
       return p.memory.has_default_per_cpu_mib() ? Value()
                                                 : count_or_unlimited(p.memory.default_per_node_mib());
     }},
    {same_line, "MaxMemPerCPU",
     [](Part p) { return only_if(p.memory.has_max_per_cpu_mib(), p.memory.max_per_cpu_mib()); }},
    {same_line, "MaxMemPerNode",
     [](Part p) {
       return p.memory.has_max_per_cpu_mib() ? Value() : count_or_unlimited(p.memory.max_per_node_mib());
     }},
    {new_line, "TRES", [](Part p) { return view::or_null(view::partition_tres(p.cluster, p.totals)); }},
    {new_line, "TRESBillingWeights", [](Part p) { return unless_empty(p.spec.billing_weights_text()); }},
};

}  // namespace

int show_partitions(const Query& query) {
  const auto reply = view::load_partitions(query.client, /*with_totals=*/true);
  if (!reply) return listing::report_failed_call("slurm_load_partitions", reply.error());
  bool any = false;
  for (const pb::ClusterView::PartitionView& entry : reply->cluster_view().partitions()) {
    const pb::Partition& spec = entry.partition();
    if (query.name && spec.name() != *query.name) continue;
    if (!query.style.all && !view::is_listed(reply->cluster_view(), entry)) continue;
    print(Record(query.style)
              .add(kPartitionKeys, ShownPartition{spec, spec.memory(), entry, reply->cluster_view()})
              .text());
    any = true;
  }
  if (any) return 0;
  return query.name ? report_not_found(query, "Partition", *query.name) : report_none(query, "partitions");
}

int show_config(const Query& query) {
  const auto reply = view::load_cluster(query.client, /*with_settings=*/true);
  if (!reply) return listing::report_failed_call("slurm_load_ctl_conf", reply.error());
  print(fmt::format("Configuration data as of {}\n", view::timestamp(from_ms(reply->now_ms())).text()));
  for (const pb::Setting& setting : reply->cluster_view().settings()) {
    if (model::is_archive_setting(setting.key())) continue;
    print(fmt::format("{:<23} = {}\n", setting.key(), printable(setting.value())));
  }
  print("\n" + describe_controllers(reply->cluster_view()));
  return 0;
}

}  // namespace allot::cli::show
