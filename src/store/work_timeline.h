#pragma once

#include <array>
#include <string>
#include <vector>

#include "store/machine.h"
#include "work.pb.h"

namespace allot::store {

// A count of a resource times milliseconds. It is whole, so that sums are exact, and a year of a large
// cluster's memory needs over 64 bits.
using Work = __int128;
using WorkParts = std::array<Work, pb::WorkReport::Part_ARRAYSIZE>;

// One resource over a period, in slots of equal length. It says what became of all that no known job held.
class WorkTimeline final : public MachineVisitor {
 public:
  struct Division {
    WorkParts parts{};  // UNKNOWN is what purged jobs held.
    Work capacity = 0;
    Work oversubscribed = 0;
  };

  WorkTimeline(Period period, std::string tres);

  void add_era(Period period, const Era& era) override;
  void add_booking(Period period, const Booking& booking, const model::TresTotals& held) override;
  void add_outage(Period period, const Era::Node& node) override;
  void settle_overlap(Period period, const Booking& booking, const Era::Node& node) override;

  void add_holding(Period period, Work count, bool is_in_reservation);
  void add_demand(Period period, Work count) { add(kDemand, period, count); }

  // `purged` is what jobs held in each hour beyond those that were added.
  Division divide(const Hourly& purged) const;

 private:
  enum Layer : std::uint8_t { kCapacity, kHeld, kDown, kReserved, kDemand, kLayers };
  using Layers = std::array<Work, kLayers>;

  // As in HourlySums.
  struct Slot {
    Layers within{};
    Layers after{};
  };

  void add(Layer layer, Period period, Work count);
  void turn(Layer layer, Time time, Work count);
  Work count_in(const model::TresTotals& totals) const { return static_cast<Work>(count_of(totals, tres_)); }

  Period period_;
  std::string tres_;
  Duration slot_length_;
  std::vector<Slot> slots_;
};

}  // namespace allot::store
