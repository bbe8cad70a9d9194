#include "store/work_timeline.h"

namespace allot::store {
namespace {

constexpr std::int64_t kMostSlots = 1 << 16;

}  // namespace

WorkTimeline::WorkTimeline(Period period, std::string tres)
    : period_(period),
      tres_(std::move(tres)),
      slot_length_(std::chrono::seconds{1 + (period.until - period.from) / std::chrono::seconds{kMostSlots}}),
      slots_(static_cast<std::size_t>((period.until - period.from) / slot_length_) + 1) {}

void WorkTimeline::add_era(Period period, const Era& era) {
  add(kCapacity, period, count_in(era.all));
  add(kDown, period, count_in(era.future));
}

void WorkTimeline::add_booking(Period period, const Booking& /*booking*/, const model::TresTotals& held) {
  add(kReserved, period, count_in(held));
}

void WorkTimeline::add_outage(Period period, const Era::Node& node) {
  add(kDown, period, count_in(node.tres));
}

void WorkTimeline::settle_overlap(Period period, const Booking& /*booking*/, const Era::Node& node) {
  add(kReserved, period, -count_in(node.tres));
}

void WorkTimeline::add_holding(Period period, Work count, bool is_in_reservation) {
  add(kHeld, period, count);
  if (is_in_reservation) add(kReserved, period, -count);
}

void WorkTimeline::add(Layer layer, Period period, Work count) {
  const Period inside = period & period_;
  if (inside.empty()) return;
  turn(layer, inside.from, count);
  turn(layer, inside.until, -count);
}

void WorkTimeline::turn(Layer layer, Time time, Work count) {
  const Duration offset = time - period_.from;
  Slot& slot = slots_[static_cast<std::size_t>(offset / slot_length_)];
  slot.within[layer] += count * (slot_length_ - offset % slot_length_).count();
  slot.after[layer] += count;
}

// Each claim on a slot gets what those before it leave, so the parts come to the whole.
WorkTimeline::Division WorkTimeline::divide(const Hourly& purged) const {
  Division division;
  Layers counts{};
  Work unplaced = 0;  // Of what was purged, which takes the first room from its hour on.
  auto next_purged = purged.begin();
  Time end = period_.from;
  for (const Slot& slot : slots_) {
    Layers amounts = slot.within;
    for (std::size_t layer = 0; layer < kLayers; ++layer) {
      amounts[layer] += counts[layer] * slot_length_.count();
      counts[layer] += slot.after[layer];
    }
    end += slot_length_;
    for (; next_purged != purged.end() && next_purged->first < end; ++next_purged)
      unplaced += static_cast<Work>(next_purged->second);

    Work room = std::max<Work>(amounts[kCapacity] - amounts[kHeld], 0);
    division.capacity += amounts[kCapacity];
    division.oversubscribed += std::max<Work>(amounts[kHeld] - amounts[kCapacity], 0);
    const auto claim = [&](pb::WorkReport::Part part, Work wanted) {
      const Work granted = std::clamp<Work>(wanted, 0, room);
      division.parts[part] += granted;
      room -= granted;
      return granted;
    };
    claim(pb::WorkReport::DOWN, amounts[kDown]);
    unplaced -= claim(pb::WorkReport::UNKNOWN, unplaced);
    claim(pb::WorkReport::RESERVED, amounts[kReserved]);
    claim(pb::WorkReport::STRANDED, amounts[kDemand]);
    claim(pb::WorkReport::NO_DEMAND, room);
  }
  return division;
}

}  // namespace allot::store
