#include "sched/cpu_picker.h"

#include <algorithm>
#include <numeric>

namespace allot::sched {
namespace {

constexpr std::uint16_t kPicked = UINT16_MAX;  // In place of a count of jobs.

bool has_socket(SocketMask sockets, std::uint32_t socket) {
  return sockets == kAllSockets || (socket < 64 && (sockets >> socket & 1) != 0);
}

}  // namespace

CpuPicker::CpuPicker(const Demand& demand, const Bucket& bucket, const NodeUsage& used, std::uint32_t unit,
                     std::uint64_t most_on_a_socket)
    : demand_(demand),
      bucket_(bucket),
      unit_(unit),
      jobs_on_cpu_(used.jobs_on_cpu.begin(), used.jobs_on_cpu.end()) {
  const CpuLayout& layout = bucket.layout;
  jobs_on_cpu_.resize(layout.cpus);
  allowance_.assign(layout.sockets,
                    static_cast<std::uint32_t>(std::min<std::uint64_t>(most_on_a_socket, layout.per_socket)));
  if (demand.max_cpus_per_socket == kAnyNumber) return;
  const auto own = used.partition_cpus.find(demand.partition);
  for (std::uint32_t socket = 0; socket < layout.sockets; ++socket) {
    const std::int64_t held = own == used.partition_cpus.end() ? 0 : own->second.by_socket[socket];
    allowance_[socket] = static_cast<std::uint32_t>(
        std::clamp<std::int64_t>(demand.max_cpus_per_socket - held, 0, allowance_[socket]));
  }
}

inline bool CpuPicker::is_free(std::uint32_t first, const Round& round) const {
  const std::uint16_t* const jobs = jobs_on_cpu_.data() + first;
  return (round.unit == 1 ? *jobs : *std::max_element(jobs, jobs + round.unit)) < round.fewer_jobs_than;
}

std::uint32_t CpuPicker::free_units(std::uint32_t socket, const Round& round) const {
  if (!has_socket(round.sockets, socket)) return 0;
  const std::uint32_t size = bucket_.layout.per_socket;
  std::uint32_t count = 0;
  for (std::uint32_t cpu = socket * size; cpu < (socket + 1) * size; cpu += round.unit)
    count += is_free(cpu, round) ? 1 : 0;
  return std::min(count, allowance_[socket] / round.unit);
}

std::uint64_t CpuPicker::room(SocketMask sockets) const {
  std::uint64_t units = 0;
  for (std::uint32_t socket = 0; socket < allowance_.size(); ++socket)
    units += free_units(socket, {sockets, unit_, demand_.jobs_per_cpu});
  return units * unit_;
}

// Either a unit from each socket in turn, or as few sockets as possible, and of those the last a tight fit.
CpuPicker::PerSocket CpuPicker::apportion(const PerSocket& offered, std::uint32_t wanted,
                                          bool in_turn) const {
  PerSocket order;
  for (std::uint32_t socket = 0; socket < offered.size(); ++socket) {
    if (offered[socket] > 0) order.push_back(socket);
  }
  // Where GPUs are near sockets, no socket should run out of CPUs before the others.
  if (!in_turn || bucket_.has_affinity)
    std::ranges::sort(order, {}, [&](std::uint32_t socket) { return std::pair(~offered[socket], socket); });

  PerSocket given(offered.size());
  wanted = std::min(wanted, std::reduce(offered.begin(), offered.end()));
  for (std::size_t turn = 0; wanted > 0; ++turn) {
    std::uint32_t socket = order[turn % order.size()];
    if (!in_turn && !bucket_.has_affinity && offered[socket] >= wanted) {
      for (const std::uint32_t other : std::span(order.data(), order.size()).subspan(turn)) {
        if (offered[other] >= wanted && offered[other] < offered[socket]) socket = other;
      }
    }
    const std::uint32_t count = std::min(offered[socket] - given[socket], in_turn ? 1 : wanted);
    given[socket] += count;
    wanted -= count;
  }
  return given;
}

void CpuPicker::take(const Round& round) {
  PerSocket offered(allowance_.size());
  for (std::uint32_t socket = 0; socket < offered.size(); ++socket)
    offered[socket] = free_units(socket, round);
  const PerSocket given =
      apportion(offered, wanted_ / round.unit, !demand_.fill_sockets || round.sockets != kAllSockets);
  for (std::uint32_t socket = 0; socket < given.size(); ++socket) {
    std::uint32_t left = given[socket];
    allowance_[socket] -= left * round.unit;
    wanted_ -= left * round.unit;
    for (std::uint32_t first = socket * bucket_.layout.per_socket; left > 0; first += round.unit) {
      if (!is_free(first, round)) continue;
      --left;
      for (std::uint32_t cpu = first; cpu < first + round.unit; ++cpu) {
        jobs_on_cpu_[cpu] = kPicked;
        picked_.push_back(cpu);
      }
    }
  }
}

std::vector<std::uint32_t> CpuPicker::pick(std::uint32_t count, SocketMask near) && {
  wanted_ = count;
  picked_.reserve(count);
  const std::uint32_t any_load = *std::ranges::max_element(jobs_on_cpu_) + 1;
  const auto take_least_loaded = [&](SocketMask sockets, std::uint32_t unit, std::uint32_t load_limit) {
    for (std::uint32_t load = 1; wanted_ > 0 && load <= std::min(load_limit, any_load); ++load)
      take({sockets, unit, load});
  };
  if (near != kAllSockets) take_least_loaded(near, unit_, demand_.jobs_per_cpu);
  take_least_loaded(kAllSockets, unit_, demand_.jobs_per_cpu);
  std::ranges::fill(allowance_, bucket_.layout.per_socket);
  take_least_loaded(kAllSockets, 1, any_load);
  std::ranges::sort(picked_);
  return std::move(picked_);
}

void set_cpu_ranges(const std::vector<std::uint32_t>& ids, pb::NodeShare& share) {
  share.clear_cpu_ranges();
  for (std::size_t at = 0; at < ids.size(); ++at) {
    if (at == 0 || ids[at - 1] + 1 != ids[at]) share.add_cpu_ranges(ids[at]);
    if (at + 1 == ids.size() || ids[at] + 1 != ids[at + 1]) share.add_cpu_ranges(ids[at]);
  }
}

}  // namespace allot::sched
