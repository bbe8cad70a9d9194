#include "step/cpu_map.h"

#include <algorithm>

namespace allot::step::affinity {
namespace {

using MachineCore = std::vector<Machine::Cpu>;

std::vector<std::vector<MachineCore>> cores_by_socket(const Machine& machine) {
  std::vector<std::vector<MachineCore>> sockets;
  const Machine::Cpu* last = nullptr;
  for (const Machine::Cpu& cpu : machine.cpus) {
    const bool is_new_socket = last == nullptr || last->socket != cpu.socket;
    if (is_new_socket) sockets.emplace_back();
    if (is_new_socket || last->core != cpu.core) sockets.back().emplace_back();
    sockets.back().back().push_back(cpu);
    last = &cpu;
  }
  return sockets;
}

}  // namespace

CpuMap::CpuMap(const pb::NodeSpec& node, const Machine& machine)
    : has_numa_(machine.memory_nodes.size() > 1), threads_(std::max(node.cpus(), 1U)) {
  // The scheduler's reading of a node whose CPUs= does not agree with the rest.
  const auto cpus = static_cast<unsigned>(threads_.size());
  const unsigned threads = std::max(node.threads_per_core(), 1U);
  per_socket_ = node.sockets() > 0 && cpus % node.sockets() == 0 ? cpus / node.sockets() : cpus;
  if (per_socket_ == std::uint64_t{node.cores_per_socket()} * threads) per_core_ = threads;

  if (map_by_cores(machine, threads > per_core_)) return;
  wraps_ = cpus > machine.cpus.size();
  for (unsigned cpu = 0; cpu < cpus; ++cpu) threads_[cpu] = {machine.cpus[cpu % machine.cpus.size()]};
}

// Gives each configured core one of the machine's, on a socket of its own if the sockets agree.
bool CpuMap::map_by_cores(const Machine& machine, bool cpu_is_core) {
  auto sockets = cores_by_socket(machine);
  const std::size_t wanted_sockets = threads_.size() / per_socket_;
  const std::size_t per_socket = per_socket_ / per_core_;
  const auto is_large_enough = [&](const auto& socket) { return socket.size() >= per_socket; };
  const bool sockets_agree =
      sockets.size() >= wanted_sockets && std::ranges::all_of(sockets, is_large_enough);
  std::vector<MachineCore> cores;
  for (auto& socket : sockets) {
    if (sockets_agree) socket.resize(per_socket);
    cores.insert(cores.end(), socket.begin(), socket.end());
  }
  for (unsigned cpu = 0; cpu < threads_.size(); ++cpu) {
    const unsigned core = cpu / per_core_;
    if (core >= cores.size() || cores[core].size() < per_core_) return false;
    threads_[cpu] = cpu_is_core ? cores[core] : MachineCore{cores[core][cpu % per_core_]};
  }
  return true;
}

std::vector<NodeCpu> CpuMap::cpus_in(const pb::NodeShare& share) const {
  std::vector<NodeCpu> cpus;
  for (int at = 0; at + 1 < share.cpu_ranges_size(); at += 2) {
    for (unsigned cpu = share.cpu_ranges(at); cpu <= share.cpu_ranges(at + 1) && cpu < threads_.size();
         ++cpu) {
      cpus.push_back(NodeCpu{cpu});
    }
  }
  std::ranges::sort(cpus);
  return cpus;
}

std::vector<NodeCpu> CpuMap::job_cpus(const pb::Launch& launch) const {
  std::vector<NodeCpu> cpus = cpus_in(launch.job_share());
  if (!cpus.empty()) return cpus;
  for (unsigned cpu = 0; cpu < threads_.size(); ++cpu) cpus.push_back(NodeCpu{cpu});
  return cpus;
}

std::vector<NodeCpu> CpuMap::step_cpus(const pb::Launch& launch) const {
  std::vector<NodeCpu> cpus = cpus_in(launch.step_share());
  return cpus.empty() ? job_cpus(launch) : cpus;
}

std::vector<unsigned> CpuMap::kernel_cpus(std::span<const NodeCpu> cpus, unsigned most_threads) const {
  std::vector<unsigned> numbers;
  for (const NodeCpu cpu : cpus) {
    const auto& threads = threads_of(cpu);
    for (std::size_t at = 0; at < threads.size() && (most_threads == 0 || at < most_threads); ++at) {
      numbers.push_back(threads[at].number);
    }
  }
  std::ranges::sort(numbers);
  numbers.erase(std::ranges::unique(numbers).begin(), numbers.end());
  return numbers;
}

}  // namespace allot::step::affinity
