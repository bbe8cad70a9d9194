// The decisions that do not wait for a walk, or that follow one.

#include <algorithm>
#include <ranges>

#include "sched/scheduler.h"

namespace allot::sched {
namespace {

constexpr std::size_t kFrontEntries = 4;  // Of each lane.

bool has_cpus_for(const Claim& claim, const Timeline& timeline) {
  const Calendar& calendar = timeline.node(claim.calendar);
  const Amounts& used = timeline.usage().nodes[claim.calendar].amounts;
  const std::int64_t wanted = claim.amounts.cpus + claim.amounts.shared_cpus;
  const std::int64_t sharable = calendar.size() - used.cpus;
  const bool is_being_cleared = std::ranges::any_of(
      calendar.edges(), [](const Calendar::Edge& edge) { return edge.claim->occupant->is_preempting; });
  return !is_being_cleared && wanted <= sharable &&
         used.shared_cpus + wanted <= sharable * claim.occupant->holding->allocation->jobs_per_cpu();
}

}  // namespace

// Starts a job from the front of a lane, if that passes no job that has no booking to protect it.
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
    if (auto start = try_to_start(*entry)) {
      note_change(entry->ticket, true);
      return start;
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
          (other->is_settled ? !can_be_planned(*other->shape) : other->was_hurried && other->shape->is_wish);
      if (!is_safe || ++seen > kFrontEntries) return false;
    }
  }
  return true;
}

std::optional<Decision> Scheduler::resume_one() {
  for (auto paused = paused_.lower_bound(*resume_from_); paused != paused_.end(); ++paused) {
    const bool has_room =
        std::ranges::all_of(timeline_.find(paused->second)->claims, [&](const Claim& claim) {
          return claim.calendar >= inventory().nodes().size() || has_cpus_for(claim, timeline_);
        });
    if (!has_room) continue;
    resume_from_ = *paused;
    return Resume{paused->second};
  }
  resume_from_.reset();
  return std::nullopt;
}

}  // namespace allot::sched
