#include "step/event_log.h"

#include <algorithm>

#include "base/limits.h"

namespace allot::step {
namespace {

constexpr std::size_t kLeastEventCost = 64;
constexpr std::size_t kRecentOutputBytes = 64 * std::size_t{1024};
constexpr std::size_t kObserverLagBytes = 8 * limits::kMiB;

}  // namespace

void EventLog::add(pb::TaskEvent event) {
  const std::size_t cost = std::max({event.output().data().size(), event.mpi().size(), kLeastEventCost});
  const bool is_mpi = event.has_mpi();
  (is_mpi ? mpi_cost_ : output_cost_) += cost;
  event.set_number(last() + 1);
  pb::Upward upward;
  upward.set_slot(slot_);
  *upward.mutable_event() = std::move(event);
  entries_.push_back({frame_of(upward), cost, is_mpi});
}

void EventLog::acknowledge(std::uint64_t number) {
  while (acknowledged_ < std::min(number, last())) {
    const Entry& entry = at(++acknowledged_);
    (entry.is_mpi ? mpi_cost_ : output_cost_) -= entry.cost;
    acknowledged_cost_ += entry.cost;
  }
}

void EventLog::trim(std::uint64_t wanted) {
  while (acknowledged_cost_ > (first_ < wanted ? kRecentOutputBytes : kObserverLagBytes)) {
    acknowledged_cost_ -= entries_.front().cost;
    entries_.pop_front();
    ++first_;
  }
}

}  // namespace allot::step
