#include "sched/outlook.h"

#include <algorithm>

namespace allot::sched {

Outlook::Minute Outlook::minute_of(Time time) {
  const auto minutes = std::chrono::floor<std::chrono::minutes>(time).time_since_epoch().count();
  return static_cast<Minute>(std::clamp<std::int64_t>(minutes, 0, UINT32_MAX));
}

Outlook::Outlook(std::size_t nodes) : always_(nodes), is_changed_(nodes) {
  for (auto& levels : columns_) levels.fill(always_);
}

void Outlook::note_change(NodeIndex node) {
  if (!is_changed_.test_set(node)) changed_.push_back(node);
}

std::size_t Outlook::refresh(const Inventory& inventory, std::span<const Calendar> calendars,
                             std::size_t most) {
  const std::size_t count = std::min(most, changed_.size());
  for (const NodeIndex node : std::span(changed_).last(count)) {
    is_changed_.reset(node);
    redraw(node, inventory, calendars[node]);
  }
  changed_.resize(changed_.size() - count);
  return count;
}

void Outlook::redraw(NodeIndex node, const Inventory& inventory, const Calendar& calendar) {
  const pb::NodeSpec& spec = inventory.nodes()[node];
  const Room size = room_in(inventory.capacity(node), spec);
  const View holdings_alone{.now = Time::min(), .heeds_reservations = false};
  CalendarReader reader(calendar, holdings_alone, holdings_alone.now);
  std::array<std::int64_t, 3> levels{};  // The first that is not yet reached.
  do {
    const auto free = room_left(size, room_in(reader.taken(), spec)).each();
    for (std::size_t amount = 0; amount < free.size(); ++amount) {
      std::int64_t& level = levels.at(amount);
      const auto is_reached = [&] { return free.at(amount) * kParts >= level * size.each().at(amount); };
      for (; level <= kParts && free.at(amount) > 0 && is_reached(); ++level)
        columns_.at(amount).at(level)[node] = minute_of(reader.at());
    }
  } while (reader.step());
}

Outlook::Bound Outlook::bound(const Room& wanted, const Room& size) const {
  Bound bound;
  for (std::size_t amount = 0; amount < columns_.size(); ++amount) {
    const std::int64_t part = wanted.each().at(amount);
    const std::int64_t whole = std::max(size.each().at(amount), part);
    bound.columns_.at(amount) = (part == 0 ? always_ : columns_.at(amount).at(part * kParts / whole)).data();
  }
  return bound;
}

}  // namespace allot::sched
