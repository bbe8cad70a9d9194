#include "step/cpu_dealer.h"

#include <algorithm>

namespace allot::step::affinity {
namespace {

using Order = model::CpuDistribution::Order;

// Moves `at` round to the first of `items` that has `wanted` left, if any has.
template <typename Items>
bool seek(const Items& items, std::size_t& at, std::size_t wanted) {
  for (std::size_t step = 0; step < items.size(); ++step) {
    if (items[(at + step) % items.size()].left() < wanted) continue;
    at = (at + step) % items.size();
    return true;
  }
  return false;
}

}  // namespace

CpuDealer::CpuDealer(const CpuMap& map, std::span<const NodeCpu> cpus, model::CpuDistribution distribution,
                     unsigned tasks_per_core)
    : order_(distribution), tasks_per_core_(tasks_per_core) {
  if (order_.sockets == Order::unstated) order_.sockets = Order::cyclic;
  if (order_.cores == Order::unstated) order_.cores = order_.sockets;
  for (std::size_t at = 0; at < cpus.size(); ++at) {
    if (at == 0 || map.socket_of(cpus[at]) != map.socket_of(cpus[at - 1])) sockets_.emplace_back();
    if (at == 0 || map.core_of(cpus[at]) != map.core_of(cpus[at - 1])) sockets_.back().cores.emplace_back();
    sockets_.back().cores.back().threads.push_back(cpus[at]);
  }
}

std::size_t CpuDealer::Socket::left() const {
  std::size_t count = 0;
  for (const Core& core : cores) count += core.left();
  return count;
}

std::vector<NodeCpu> CpuDealer::deal_task(std::size_t count) {
  if (order_.sockets == Order::cyclic) seek(sockets_, at_, count);  // All on one socket, if any has room.
  std::vector<NodeCpu> cpus;
  while (cpus.size() < count) cpus.push_back(deal_one());
  end_task();
  return cpus;
}

NodeCpu CpuDealer::deal_one() {
  if (!seek(sockets_, at_, 1)) {
    at_ = 0;
    for (Socket& socket : sockets_) {
      socket.at = 0;
      for (Core& core : socket.cores) core = {std::move(core.threads)};
    }
  }
  Socket& socket = sockets_[at_];
  seek(socket.cores, socket.at, 1);
  Core& core = socket.cores[socket.at];
  core.has_this_task = true;
  if (order_.cores == Order::fcyclic) ++socket.at;
  if (order_.sockets == Order::fcyclic) ++at_;
  return core.threads[core.dealt++];
}

void CpuDealer::end_task() {
  for (Socket& socket : sockets_) {
    bool was_used = false;
    for (Core& core : socket.cores) {
      if (!std::exchange(core.has_this_task, false)) continue;
      was_used = true;
      if (++core.tasks == tasks_per_core_) core.dealt = core.threads.size();
    }
    if (was_used && order_.cores == Order::cyclic) ++socket.at;
  }
  if (order_.sockets == Order::cyclic) ++at_;
}

}  // namespace allot::step::affinity
