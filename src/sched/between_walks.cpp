// The decisions that do not wait for a walk, or that follow one.

#include <algorithm>
#include <ranges>

#include "sched/scheduler.h"

namespace allot::sched {
namespace {

constexpr std::size_t kFrontEntries = 4;  // Of each lane.

}  // namespace

// Starts a job from the front of a lane, if that passes no job that has no booking to protect it. If it parks
// one instead, it leaves should_hurry_ set.
std::optional<Decision> Scheduler::hurry() {
  std::vector<Entry*> hopeful;
  for (const auto& [key, lane] : lanes_) {
    for (const auto& [ticket, entry] : lane->entries | std::views::take(kFrontEntries)) {
      if (entry->shape->entries.begin()->second == entry && may_have_gained(*entry)) hopeful.push_back(entry);
    }
  }
  std::ranges::sort(hopeful, {}, &Entry::ticket);
  for (Entry* entry : hopeful) {
    if (!is_clear_ahead_of(*entry)) continue;
    if (park_if_hindered(*entry)) return std::nullopt;
    if (auto start = try_to_start(*entry)) {
      note_change(entry->ticket, true);
      return admit(*entry, std::move(*start));
    }
    entry->was_hurried = true;
  }
  should_hurry_ = much_was_freed_ = false;
  freed_nodes_.clear();
  return std::nullopt;
}

bool Scheduler::may_have_gained(const Entry& entry) const {
  if (much_was_freed_ || (!entry.is_settled && !entry.was_hurried)) return true;
  return std::ranges::any_of(freed_nodes_, [&](NodeIndex node) {
    return entry.shape->demand().candidates[node] &&
           search_for(*entry.shape, entry.ticket).offer_at(node, now_);
  });
}

bool Scheduler::is_clear_ahead_of(const Entry& entry) const {
  const bool wants_licenses = !entry.shape->demand().license_choices.empty();
  for (const auto& [key, lane] : lanes_) {
    if (!wants_licenses && !share_nodes(*lane, *entry.shape->lane)) continue;
    std::size_t seen = 0;
    for (const auto& [ticket, other] : lane->entries) {
      if (ticket >= entry.ticket) break;
      const bool is_safe =
          other->booking ||
          (other->is_settled ? !can_be_planned(*other) : other->was_hurried && other->shape->is_wish);
      if (!is_safe || ++seen > kFrontEntries) return false;
    }
  }
  return true;
}

}  // namespace allot::sched
