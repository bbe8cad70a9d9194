#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/client.h"
#include "cli/slurm/view/spelling.h"

// Nodes and partitions as sinfo and `scontrol show` present them.
namespace allot::cli::view {

// A node's state in Slurm's terms: one base state and some flags.
struct NodeState {
  enum class Base : std::uint8_t { unknown, down, idle, allocated, mixed, future };  // In Slurm's sort order.

  Base base = Base::unknown;
  bool drain = false;
  bool completing = false;
  bool not_responding = false;
  bool fail = false;
  bool invalid = false;
  bool reserved = false;
  bool maintenance = false;
  bool planned = false;

  static NodeState of(const pb::NodeView& node);

  bool busy() const { return base == Base::allocated || base == Base::mixed || completing; }
  std::int64_t rank() const;
  std::string long_name() const;   // draining*
  std::string short_name() const;  // drng*
  std::string full_name() const;   // MIXED+DRAIN+NOT_RESPONDING
};

std::string node_hostname(const pb::NodeView& node);
std::string node_address(const pb::NodeView& node);
std::string node_gres(const pb::NodeView& node);
std::string node_gres_used(const pb::NodeView& node);
std::string node_tres(const pb::NodeView& node, const std::vector<std::string>& tracked, bool allocated);
std::string load_text(std::uint64_t hundredths);

// The nodes of a host list that exist, or all nodes, in natural order.
Result<std::vector<pb::NodeView>> load_nodes(model::Asker& client,
                                             const std::optional<std::string>& hostlist);

// A reply that holds a ClusterView, without the partitions' totals.
Result<pb::Reply> load_cluster(model::Asker& client, bool with_settings = false);

std::string_view partition_state_name(pb::Partition::State state);  // UP

// Like load_cluster, but fails if PrivateData keeps the partitions from the caller.
Result<pb::Reply> load_partitions(model::Asker& client, bool with_totals);

// The partition's own PreemptMode, or else the cluster's.
std::string preempt_mode(const pb::ClusterView& cluster, const pb::Partition& partition);

std::string over_subscribe(const pb::Partition& partition);  // NO, YES:4 or FORCE:1

// Whether the caller sees a partition without asking for hidden ones.
bool is_listed(const pb::ClusterView& cluster, const pb::ClusterView::PartitionView& partition);

std::string job_defaults(const pb::Partition& partition);  // DefCpuPerGPU=2,DefMemPerGPU=1000
std::string partition_tres(const pb::ClusterView& cluster, const pb::ClusterView::PartitionView& partition);

std::uint64_t free_licenses(const pb::ClusterView::License& license);

}  // namespace allot::cli::view
