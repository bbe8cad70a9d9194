#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include <boost/dynamic_bitset.hpp>

#include "base/units.h"
#include "cluster.pb.h"
#include "job.pb.h"
#include "model/config.h"
#include "sched/amounts.h"
#include "sched/topology.h"

namespace allot::sched {

using NodeIndex = std::size_t;  // Nodes are numbered in the natural order of their names.
using NodeSet = boost::dynamic_bitset<>;

// What jobs hold on one node. A list may end early, and what it leaves out is free.
struct NodeUsage {
  struct PartitionCpus {
    std::int64_t total = 0;
    absl::InlinedVector<std::int32_t, 2> by_socket;
  };

  Amounts amounts;
  std::vector<std::uint16_t> jobs_on_cpu;
  std::vector<std::vector<std::uint32_t>> devices;  // For each of the node's kinds of GRES, those in use.
  std::map<std::string, PartitionCpus, std::less<>>
      partition_cpus;  // For MaxCPUsPerNode and MaxCPUsPerSocket.

  // With Amounts::partition_cpus filled in.
  Amounts seen_by(std::string_view partition) const;
};

// What jobs hold in the whole cluster.
struct Usage {
  std::vector<NodeUsage> nodes;
  std::vector<std::uint64_t> licenses;  // Parallel to the declared licences.
};

// CPUs are numbered by socket, then core, then thread.
struct CpuLayout {
  std::uint32_t cpus = 1;
  std::uint32_t sockets = 1;
  std::uint32_t per_socket = 1;
  std::uint32_t per_core = 1;
};

// Nodes that are alike, as configured, in all that a fit depends on, so that one test serves for all of them.
struct Bucket {
  NodeIndex example = 0;
  NodeSet nodes;
  std::vector<NodeIndex> members;  // The same nodes, in order.
  pb::NodeSpec spec;               // What they have in common.
  CpuLayout layout;
  Mebibytes memory;           // For jobs. A node may turn out to have a little less.
  std::uint64_t devices = 0;  // GPUs, and other GRES that have files.
  bool has_affinity = false;  // Some of those are near certain sockets.
};

// A suspended job gives up its CPUs and keeps the rest.
enum class Portion { cpus, all_but_cpus, all };

// What the cluster has, and the arithmetic of lending it out.
class Inventory {
 public:
  Inventory(std::vector<pb::NodeSpec> nodes, std::vector<model::License> licenses,
            const pb::Topology& topology = pb::Topology::default_instance());

  std::span<const pb::NodeSpec> nodes() const { return nodes_; }
  std::optional<NodeIndex> find_node(const std::string& name) const;
  NodeSet no_nodes() const { return NodeSet(nodes_.size()); }
  const NodeSet* with_feature(std::string_view feature) const;  // Null if no node has it.
  const Topology& topology() const { return topology_; }

  // In order of preference: the lightest first, and among those the least scarce.
  std::span<const Bucket> buckets() const { return buckets_; }
  std::uint32_t bucket_of(NodeIndex node) const { return bucket_of_[node]; }
  const Bucket& bucket_with(NodeIndex node) const { return buckets_[bucket_of_[node]]; }

  std::span<const model::License> licenses() const { return licenses_; }
  std::optional<std::size_t> find_license(std::string_view name) const;
  void set_license(std::size_t index, std::uint64_t count, std::uint64_t deficit);

  // The memory that jobs may have.
  Mebibytes memory(NodeIndex node) const { return memory_[node]; }
  void set_real_memory(NodeIndex node, Mebibytes size);

  Amounts capacity(NodeIndex node) const;
  const Usage& nothing_used() const { return nothing_used_; }

  // What one share of an allocation counts for on its node.
  Amounts amounts_of(NodeIndex node, const pb::NodeShare& share, const pb::Allocation& allocation) const;

  // Both pass over nodes, CPUs, devices and licences that have left the configuration since the job started,
  // and allow a CPU or a device to be taken twice.
  void take(Usage& usage, const pb::Allocation& allocation, std::string_view partition,
            Portion portion) const;
  void give_back(Usage& usage, const pb::Allocation& allocation, std::string_view partition,
                 Portion portion) const;
  void give_back(NodeUsage& used, NodeIndex node, const pb::Allocation& allocation,
                 std::string_view partition, Portion portion) const;

 private:
  void form_buckets();
  void account(int sign, Usage& usage, const pb::Allocation& allocation, std::string_view partition,
               Portion portion) const;
  void account(int sign, NodeUsage& used, NodeIndex node, const pb::NodeShare& share,
               const pb::Allocation& allocation, std::string_view partition, Portion portion) const;

  std::vector<pb::NodeSpec> nodes_;
  std::vector<Mebibytes> memory_;
  absl::flat_hash_map<std::string, NodeIndex> by_name_;
  std::map<std::string, NodeSet, std::less<>> by_feature_;
  std::vector<Bucket> buckets_;
  std::vector<std::uint32_t> bucket_of_;
  Topology topology_;
  std::vector<model::License> licenses_;
  Usage nothing_used_;
};

// The number of the first device of the node's `kind`, among all its devices of that name.
std::uint32_t first_device_index(const pb::NodeSpec& node, int kind);

}  // namespace allot::sched
