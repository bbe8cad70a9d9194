#pragma once

#include <set>
#include <span>
#include <unordered_map>
#include <vector>

#include <absl/container/btree_map.h>

#include "sched/free_index.h"
#include "sched/outlook.h"
#include "sched/placement.h"

namespace allot::sched {

// Where a job goes, and with which licences.
struct Placement {
  std::vector<Part> parts;
  std::span<const LicenseNeed> licenses;  // One of its demand's choices.
};

struct Slot {
  Time start;
  Placement placement;
};

std::string node_list(const Placement& placement, const Inventory& inventory);

// What is in use now, when each part of it is due back, and what is booked or reserved after that. Backfill,
// reservations, licences, preemption and start estimates all read it.
class Timeline {
 public:
  Timeline(Inventory inventory, std::span<const pb::Partition> partitions);
  Timeline(const Timeline&) = delete;
  Timeline& operator=(const Timeline&) = delete;

  const Inventory& inventory() const { return inventory_; }
  std::span<const Partition> partitions() const { return partitions_; }
  const Partition* find_partition(std::string_view name) const;
  const Usage& usage() const { return usage_; }
  const Calendar& node(NodeIndex index) const { return calendars_[index]; }
  const Calendar& license(std::size_t index) const { return calendars_[usage_.nodes.size() + index]; }
  const FreeIndex& free_index() const { return free_index_; }
  const Outlook& outlook() const { return outlook_; }
  std::size_t refresh_outlook(std::size_t most) { return outlook_.refresh(inventory_, calendars_, most); }

  // A node's setters return whether anything changed. The versions tell a cache that something has.
  const NodeSet& usable() const { return usable_; }
  bool set_usable(NodeIndex node, bool usable);
  bool set_real_memory(NodeIndex node, Mebibytes size);
  void set_license(std::size_t index, std::uint64_t count, std::uint64_t deficit);
  std::uint64_t usable_version() const { return usable_version_; }
  std::uint64_t size_version() const { return size_version_; }

  const Occupant* find(JobKey job) const;
  const auto& holdings() const { return holdings_; }
  std::size_t holding_count() const { return holdings_.size(); }
  const Occupant& hold(JobKey job, Holding holding, Terms terms = {});
  void revise_terms(const std::function<Terms(const Occupant&)>& revise);  // Of each holding.
  void release(JobKey job);
  void expect_resume(JobKey paused, Time time);

  // No booking may exist, and every pointer to a reservation is void afterwards.
  void set_reservations(std::vector<Reservation> reservations);
  std::span<const Reservation> reservations() const { return reservations_; }
  const Reservation* find_reservation(std::string_view name) const;

 private:
  friend class Booking;

  std::string_view keep_name(std::string_view name);
  void enter(Occupant& occupant);
  void withdraw(const Occupant& occupant);
  void locate(Occupant& occupant) const;
  void relocate(Occupant& occupant);
  void update_indexes(const Occupant& occupant);
  void update_indexes(NodeIndex node);

  Inventory inventory_;
  std::vector<Partition> partitions_;
  Usage usage_;
  NodeSet usable_;
  std::uint64_t usable_version_ = 1;
  std::uint64_t size_version_ = 1;
  std::vector<Calendar> calendars_;
  absl::btree_map<JobKey, std::unique_ptr<Occupant>> holdings_;
  std::set<std::string, std::less<>> names_;  // Of all partitions and reservations that holdings have named.
  std::vector<Reservation> reservations_;
  FreeIndex free_index_;
  Outlook outlook_;
};

// A booking whose time has come waits this long for late jobs to leave, and is then made afresh.
inline constexpr std::chrono::minutes kBookingPatience{1};

// A planned start. It is on the timeline for as long as this lives.
class Booking {
 public:
  Booking(Timeline& timeline, Occupant occupant, Slot slot);
  Booking(const Booking&) = delete;
  Booking& operator=(const Booking&) = delete;
  ~Booking() { timeline_.withdraw(occupant_); }

  Time start() const { return slot_.start; }
  bool is_preempting() const { return occupant_.is_preempting; }
  const Placement& placement() const { return slot_.placement; }

 private:
  Timeline& timeline_;
  Ticket ticket_;
  Occupant occupant_;
  Slot slot_;
};

}  // namespace allot::sched
