#pragma once

#include <cstdint>
#include <vector>

#include "sched/demand.h"

namespace allot::sched {

// A bit for each socket. Only the mask of all sockets reaches past the 64th.
using SocketMask = std::uint64_t;
inline constexpr SocketMask kAllSockets = ~SocketMask{0};

// Which of a node's CPUs a job can have, and which it gets.
class CpuPicker {
 public:
  // CPUs go in aligned groups of `unit`, and at most `most_on_a_socket` come from one socket.
  CpuPicker(const Demand& demand, const Bucket& bucket, const NodeUsage& used, std::uint32_t unit,
            std::uint64_t most_on_a_socket);

  // How many the job can have on these sockets.
  std::uint64_t room(SocketMask sockets) const;

  // Takes the least loaded CPUs, and those on the `near` sockets before any others. It breaks the rules
  // sooner than return too few. The ids ascend.
  std::vector<std::uint32_t> pick(std::uint32_t count, SocketMask near) &&;

 private:
  using PerSocket = absl::InlinedVector<std::uint32_t, 8>;

  // The CPUs that one round of picking may use.
  struct Round {
    SocketMask sockets = kAllSockets;
    std::uint32_t unit = 1;
    std::uint32_t fewer_jobs_than = 1;
  };

  bool is_free(std::uint32_t first, const Round& round) const;
  std::uint32_t free_units(std::uint32_t socket, const Round& round) const;
  PerSocket apportion(const PerSocket& offered, std::uint32_t wanted, bool in_turn) const;
  void take(const Round& round);

  const Demand& demand_;
  const Bucket& bucket_;
  std::uint32_t unit_;
  absl::InlinedVector<std::uint16_t, 256> jobs_on_cpu_;
  PerSocket allowance_;  // In CPUs.
  std::uint32_t wanted_ = 0;
  std::vector<std::uint32_t> picked_;
};

// The ids must ascend.
void set_cpu_ranges(const std::vector<std::uint32_t>& ids, pb::NodeShare& share);

}  // namespace allot::sched
