#include "sched/device_picker.h"

#include <algorithm>
#include <bit>

namespace allot::sched {
namespace {

// Every set of them is tried. On a node with more, the last stands for the rest.
constexpr std::size_t kMostNeighbourhoods = 8;
constexpr std::size_t kMostSeeds = 16;

}  // namespace

DevicePicker::DevicePicker(const Demand& demand, const Bucket& bucket, const NodeUsage& used,
                           std::span<const std::uint64_t> wanted, const CpuPicker& room, std::uint64_t cpus,
                           std::uint64_t cores)
    : demand_(demand), bucket_(bucket), wanted_(wanted) {
  for (int kind = 0; kind < bucket.spec.gres_size(); ++kind) {
    if (wanted[kind] > 0) survey(kind, used);
  }
  for (Neighbourhood& place : neighbourhoods_) place.room = room.room(place.sockets);
  if (wanted_near_ > 0 && (counts_sockets_ || demand.binding != pb::Resources::DISABLE_BINDING))
    choose_cover(room, cpus, cores);
}

void DevicePicker::survey(int kind, const NodeUsage& used) {
  const pb::GresSpec& spec = bucket_.spec.gres(kind);
  const bool is_gpu = spec.name() == "gpu";
  const bool is_near = !spec.files().empty() && spec.near_sockets_size() == spec.files_size();
  if (is_near) wanted_near_ += wanted_[kind];
  if (is_near && is_gpu && demand_.gpus_per_socket > 0 && !demand_.whole_nodes()) counts_sockets_ = true;
  const std::uint32_t first = first_device_index(bucket_.spec, kind);
  for (int place = 0; place < spec.files_size(); ++place) {
    Device device{kind, place, first + place};
    const bool is_free = std::cmp_greater_equal(kind, used.devices.size()) ||
                         std::ranges::count(used.devices[kind], device.index) == 0;
    if (is_near) {
      auto* home = std::ranges::find(neighbourhoods_, spec.near_sockets(place), &Neighbourhood::sockets);
      if (home == neighbourhoods_.end())
        home = neighbourhoods_.size() < kMostNeighbourhoods ? &neighbourhoods_.emplace_back()
                                                            : &neighbourhoods_.back();
      home->sockets |= spec.near_sockets(place);
      home->devices += 1;
      home->free_gpus += is_gpu && is_free ? 1 : 0;
      device.home = 1U << (home - neighbourhoods_.begin());
    }
    if (is_free) free_.push_back(device);
  }
}

SocketMask DevicePicker::sockets_of(Cover cover) const {
  SocketMask sockets = 0;
  for (; cover != 0; cover &= cover - 1) sockets |= neighbourhoods_[std::countr_zero(cover)].sockets;
  return sockets;
}

SocketMask DevicePicker::near() const {
  return cover_ == 0 || demand_.binding == pb::Resources::DISABLE_BINDING ? kAllSockets : sockets_of(cover_);
}

// For how many of the job's sockets it has the GPUs.
std::uint64_t DevicePicker::gpu_sockets_in(const Neighbourhood& place) const {
  return std::min<std::uint64_t>(std::popcount(place.sockets), place.free_gpus / demand_.gpus_per_socket);
}

// Nothing if the cover has too few, or has a neighbourhood that would give the job none.
std::optional<std::uint64_t> DevicePicker::spare_devices(Cover cover) const {
  std::uint64_t spare = 0;
  Cover giving = 0;
  for (int kind = 0; kind < bucket_.spec.gres_size(); ++kind) {
    if (wanted_[kind] == 0 || bucket_.spec.gres(kind).near_sockets().empty()) continue;
    std::uint64_t count = 0;
    for (const Device& device : free_) {
      if (device.kind != kind || (device.home & cover) == 0) continue;
      giving |= device.home;
      ++count;
    }
    if (count < wanted_[kind]) return std::nullopt;
    spare += count - wanted_[kind];
  }
  if (giving != cover || std::cmp_greater(std::popcount(cover), wanted_near_)) return std::nullopt;
  if (!counts_sockets_) return spare;
  std::uint64_t sockets = 0;
  for (; cover != 0; cover &= cover - 1) sockets += gpu_sockets_in(neighbourhoods_[std::countr_zero(cover)]);
  return sockets >= demand_.gpu_sockets ? std::optional(spare) : std::nullopt;
}

// That hold the wanted devices on an idle node.
std::uint64_t DevicePicker::fewest_neighbourhoods() const {
  if (counts_sockets_) return demand_.gpu_sockets;
  auto largest_first = neighbourhoods_;
  std::ranges::sort(largest_first, std::greater{}, &Neighbourhood::devices);
  std::uint64_t count = 0;
  for (std::uint64_t held = 0; held < wanted_near_ && count < largest_first.size();)
    held += largest_first[count++].devices;
  return count;
}

// A cover binds if the job's CPUs fit on its sockets, and if each neighbourhood can have a core of them, or
// else if the devices could not be closer together on any day.
void DevicePicker::choose_cover(const CpuPicker& room, std::uint64_t cpus, std::uint64_t cores) {
  const bool is_enforced = demand_.binding == pb::Resources::ENFORCE_BINDING && !demand_.whole_nodes();
  const std::uint64_t widest = is_enforced ? std::max(cores, fewest_neighbourhoods()) : 0;
  Cover without_room = 0;
  for (std::size_t place = 0; place < neighbourhoods_.size(); ++place)
    without_room |= neighbourhoods_[place].room == 0 ? 1U << place : 0;

  std::optional<std::tuple<bool, int, std::uint64_t, std::uint64_t>> best;
  for (Cover cover = 1; cover < 1U << neighbourhoods_.size(); ++cover) {
    const auto spare = spare_devices(cover);
    if (!spare) continue;
    const std::uint64_t far_cpus = cpus - std::min(cpus, room.room(sockets_of(cover)));
    const bool binds =
        far_cpus == 0 && (cover & without_room) == 0 && std::cmp_less_equal(std::popcount(cover), widest);
    const std::tuple faults(is_enforced && !binds, std::popcount(cover), far_cpus, *spare);
    if (best && *best <= faults) continue;
    best = faults;
    cover_ = cover;
  }
  lie_as_asked_ = best ? !std::get<0>(*best) : !is_enforced && !counts_sockets_;
}

std::int64_t DevicePicker::links_between(const Device& from, const Device& to) const {
  const pb::GresSpec& spec = bucket_.spec.gres(from.kind);
  if (spec.links().empty() || spec.name() != bucket_.spec.gres(to.kind).name()) return 0;
  const std::uint32_t row = spec.links_size() / spec.files_size();
  return to.index < row ? std::max(spec.links(static_cast<int>(from.place * row + to.index)), 0) : 0;
}

// Grows a set from one device, by the device with the most links to it, and counts the links within it. Each
// neighbourhood of the cover gets its due first.
std::pair<std::int64_t, std::vector<const DevicePicker::Device*>> DevicePicker::gather_around(
    const Device& seed) const {
  std::vector<std::uint64_t> wanted(wanted_.begin(), wanted_.end());
  std::vector<const Device*> chosen;
  std::vector<std::int64_t> pull(free_.size());  // Links to the chosen; negative once chosen.
  std::int64_t links = 0;
  const auto add_best = [&](const auto& may_take) {
    std::optional<std::size_t> best;
    for (std::size_t at = 0; at < free_.size(); ++at) {
      if (pull[at] < 0 || wanted[free_[at].kind] == 0 || !may_take(free_[at])) continue;
      if (!best || std::pair(&free_[at] == &seed, pull[at]) > std::pair(&free_[*best] == &seed, pull[*best]))
        best = at;
    }
    if (!best) return false;
    links += std::exchange(pull[*best], -1);
    chosen.push_back(&free_[*best]);
    --wanted[chosen.back()->kind];
    for (std::size_t at = 0; at < free_.size(); ++at)
      pull[at] += pull[at] < 0 ? 0 : links_between(*chosen.back(), free_[at]);
    return true;
  };

  std::uint64_t sockets_left = demand_.gpu_sockets;
  for (Cover rest = cover_; rest != 0; rest &= rest - 1) {
    const int place = std::countr_zero(rest);
    const std::uint64_t sockets =
        counts_sockets_ ? std::min(sockets_left, gpu_sockets_in(neighbourhoods_[place])) : 0;
    sockets_left -= sockets;
    for (std::uint64_t due = counts_sockets_ ? sockets * demand_.gpus_per_socket : 1; due > 0; --due) {
      add_best([&](const Device& device) {
        return device.home == 1U << place &&
               (!counts_sockets_ || bucket_.spec.gres(device.kind).name() == "gpu");
      });
    }
  }
  while (add_best([&](const Device& device) { return cover_ == 0 || (device.home & ~cover_) == 0; })) {
  }
  return {links, std::move(chosen)};
}

std::vector<std::vector<std::uint32_t>> DevicePicker::pick() const {
  std::pair<std::int64_t, std::vector<const Device*>> best{-1, {}};
  for (std::size_t seed = 0; seed < std::min(free_.size(), kMostSeeds); ++seed) {
    if (seed > 0 && bucket_.spec.gres(free_[seed].kind).links().empty()) continue;
    auto rival = gather_around(free_[seed]);
    if (rival.first > best.first) best = std::move(rival);
  }
  std::ranges::sort(best.second);
  std::vector<std::vector<std::uint32_t>> devices(wanted_.size());
  for (const Device* device : best.second) devices[device->kind].push_back(device->index);
  return devices;
}

}  // namespace allot::sched
