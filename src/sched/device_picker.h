#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sched/cpu_picker.h"

namespace allot::sched {

// Which of a node's devices a job gets: those around as few sockets as possible, with CPUs to spare there,
// and among them the best linked.
class DevicePicker {
 public:
  // `wanted` has a count for each of the node's kinds of GRES. The job's CPUs come to `cpus`, in `cores`.
  DevicePicker(const Demand& demand, const Bucket& bucket, const NodeUsage& used,
               std::span<const std::uint64_t> wanted, const CpuPicker& room, std::uint64_t cpus,
               std::uint64_t cores);

  // Whether they lie as --gpus-per-socket and --gres-flags=enforce-binding demand.
  bool lie_as_asked() const { return lie_as_asked_; }

  // Where the job's CPUs should be.
  SocketMask near() const;

  // For each kind, its devices in ascending order.
  std::vector<std::vector<std::uint32_t>> pick() const;

 private:
  // A set of neighbourhoods, as a bit for each.
  using Cover = std::uint32_t;

  struct Device {
    int kind = 0;
    int place = 0;            // Among those of its kind.
    std::uint32_t index = 0;  // Among those of its name.
    Cover home = 0;           // Its neighbourhood, if it has one.
  };

  // The wanted devices that are near the same sockets.
  struct Neighbourhood {
    SocketMask sockets = 0;
    std::uint64_t devices = 0;
    std::uint64_t free_gpus = 0;
    std::uint64_t room = 0;  // For CPUs.
  };

  void survey(int kind, const NodeUsage& used);
  SocketMask sockets_of(Cover cover) const;
  std::uint64_t gpu_sockets_in(const Neighbourhood& place) const;
  std::optional<std::uint64_t> spare_devices(Cover cover) const;
  std::uint64_t fewest_neighbourhoods() const;
  void choose_cover(const CpuPicker& room, std::uint64_t cpus, std::uint64_t cores);

  std::int64_t links_between(const Device& from, const Device& to) const;
  std::pair<std::int64_t, std::vector<const Device*>> gather_around(const Device& seed) const;

  const Demand& demand_;
  const Bucket& bucket_;
  std::span<const std::uint64_t> wanted_;
  std::uint64_t wanted_near_ = 0;  // Of the kinds that are near sockets.
  bool counts_sockets_ = false;    // --gpus-per-socket, on a node that says where its GPUs are.
  absl::InlinedVector<Device, 8> free_;
  absl::InlinedVector<Neighbourhood, 4> neighbourhoods_;
  Cover cover_ = 0;  // None: the devices may be anywhere.
  bool lie_as_asked_ = true;
};

}  // namespace allot::sched
