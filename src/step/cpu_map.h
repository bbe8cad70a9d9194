#pragma once

#include <span>
#include <string>
#include <vector>

#include "agent.pb.h"
#include "base/result.h"

// From the CPUs that the scheduler deals out, which are those of the node as it is configured, to the
// kernel's.
namespace allot::step::affinity {

struct Machine {
  struct Cpu {
    unsigned number = 0;  // This and the next are the kernel's.
    unsigned memory_node = 0;
    unsigned socket = 0;  // This and the next only tell one from another, across the machine.
    unsigned core = 0;
  };
  std::vector<Cpu> cpus;               // By socket, core and thread. Never empty.
  std::vector<unsigned> memory_nodes;  // In order. Never empty.
};

// As far as this process may use it. The first call loads hwloc, which a job that is not bound never pays
// for.
Result<const Machine*> this_machine();

// From one of hwloc's synthetic descriptions, such as `package:2 core:8 pu:2`.
Result<Machine> describe_machine(const std::string& description);

// A CPU as the scheduler numbers it.
enum class NodeCpu : unsigned {};

class CpuMap {
 public:
  CpuMap(const pb::NodeSpec& node, const Machine& machine);

  std::vector<NodeCpu> job_cpus(const pb::Launch& launch) const;   // This and the next are never empty.
  std::vector<NodeCpu> step_cpus(const pb::Launch& launch) const;  // A script has its job's.

  unsigned socket_of(NodeCpu cpu) const { return static_cast<unsigned>(cpu) / per_socket_; }
  unsigned core_of(NodeCpu cpu) const { return static_cast<unsigned>(cpu) / per_core_; }
  unsigned memory_node_of(NodeCpu cpu) const { return threads_of(cpu).front().memory_node; }

  // The NUMA node or, on a machine with only one, the socket.
  unsigned domain_of(NodeCpu cpu) const { return has_numa_ ? memory_node_of(cpu) : socket_of(cpu); }

  // One, unless the node counts whole cores as its CPUs.
  const std::vector<Machine::Cpu>& threads_of(NodeCpu cpu) const {
    return threads_[static_cast<unsigned>(cpu)];
  }

  // In order, without repeats. `most_threads` of each CPU, or 0 for all.
  std::vector<unsigned> kernel_cpus(std::span<const NodeCpu> cpus, unsigned most_threads = 0) const;

  // The node is configured with more CPUs than the machine has, so that they stand for its CPUs in turn.
  bool wraps() const { return wraps_; }

 private:
  bool map_by_cores(const Machine& machine, bool cpu_is_core);
  std::vector<NodeCpu> cpus_in(const pb::NodeShare& share) const;

  unsigned per_socket_ = 1;
  unsigned per_core_ = 1;
  bool has_numa_ = false;
  bool wraps_ = false;
  std::vector<std::vector<Machine::Cpu>> threads_;
};

}  // namespace allot::step::affinity
