// Starts and plans the components of a heterogeneous job together. One of them is queued, for all.

#include <algorithm>

#include "sched/scheduler.h"

namespace allot::sched {
namespace {

constexpr int kMostOrdersTried = 3;
constexpr int kMostStartsTried = 32;

// Members are placed one by one, so one may take what only another could use. `attempt` returns the place of
// the member that failed, which goes first the next time.
template <typename Member>
bool try_in_some_orders(std::vector<Member>& members, const auto& attempt) {
  for (int tries = 0; tries < kMostOrdersTried; ++tries) {
    const std::optional<std::size_t> failed = attempt();
    if (!failed || *failed == 0) return !failed;
    const auto member = members.begin() + static_cast<std::ptrdiff_t>(*failed);
    std::rotate(members.begin(), member, member + 1);
  }
  return false;
}

}  // namespace

struct Scheduler::Member {
  JobKey job{};
  const Shape* shape = nullptr;
  std::size_t number = 0;  // 0 for the queued one, and from 1 for its companions.

  auto& booking_in(auto& entry) const { return number == 0 ? entry.booking : entry.later_tasks[number - 1]; }
};

bool Scheduler::has_companions(const Entry& entry) const {
  if (manifold_.empty()) return false;
  const auto found = manifold_.find(entry.ticket.job);
  return found != manifold_.end() && !found->second->companions.empty();
}

// Those with the least choice come first.
std::vector<Scheduler::Member> Scheduler::members_with(const Entry& entry) const {
  std::vector<Member> members{{entry.ticket.job, entry.shape}};
  for (const Companion& companion : manifold_.at(entry.ticket.job)->companions)
    members.push_back({companion.job, companion.shape.get(), members.size()});
  std::ranges::stable_sort(members, {}, [](const Member& member) {
    const Demand& demand = member.shape->demand();
    return std::pair(demand.required_count == 0, demand.candidates.count());
  });
  return members;
}

// Each is really held while the next is placed, so that their CPUs and devices differ.
std::optional<std::size_t> Scheduler::seat_members(const Entry& entry, std::span<const Member> members,
                                                   std::vector<Start>& starts) {
  struct Seat final : Allotment {
    const pb::Allocation& allocation() const override { return start->allocation; }
    const Start* start = nullptr;
  };
  std::vector<Seat> seats(members.size());
  std::size_t seated = 0;
  for (; seated < members.size(); ++seated) {
    const Member& member = members[seated];
    const Shape& shape = *member.shape;
    const Search search = search_for(shape, entry.ticket);
    const Booking* booking = entry.booking ? member.booking_in(entry).get() : nullptr;
    const bool is_due =
        booking != nullptr && booking->start() <= now_ && search.fits(booking->placement(), now_);
    const std::optional<Placement> placement = is_due ? booking->placement() : search.find_now();
    if (!placement) break;
    Start& start = starts[member.number] = {
        member.job, &shape, shape.least_minutes, entry.ticket.priority(),
        allocate(shape.demand(), inventory(), usage(), placement->parts, placement->licenses)};
    seats[seated].start = &start;
    timeline_.hold(member.job, {.allotment = &seats[seated],
                                .partition = shape.partition().spec.name(),
                                .reservation = shape.lane->reservation_name,
                                .since = now_,
                                .until = search.view().window(now_).until});
  }
  for (const Member& member : members.first(seated)) timeline_.release(member.job);
  return seated == members.size() ? std::nullopt : std::optional(seated);
}

std::optional<Start> Scheduler::start_together(const Entry& entry) {
  std::vector<Member> members = members_with(entry);
  std::vector<Start> starts(members.size());
  if (!try_in_some_orders(members, [&] { return seat_members(entry, members, starts); })) return std::nullopt;
  Start first = std::move(starts.front());
  first.companions.assign(std::move_iterator(starts.begin() + 1), std::move_iterator(starts.end()));
  return first;
}

// A member that cannot start as early as those before it moves the start for all.
std::optional<std::size_t> Scheduler::book_members(Entry& entry, std::span<const Member> members) {
  Time start = now_;
  int tries = 0;
  for (std::size_t place = 0; place < members.size();) {
    if (place == 0) {
      for (const Member& member : members) member.booking_in(entry).reset();
    }
    Ticket ticket = entry.ticket;
    ticket.task += static_cast<std::uint32_t>(place);  // So that it sees the bookings before it.
    steps_ += timeline_.refresh_outlook(SIZE_MAX);
    const Search search = search_for(*members[place].shape, ticket);
    auto slot = search.find_later(now_ + settings_.plan_window, start);
    if (!slot || tries == kMostStartsTried) return place;
    if (std::exchange(start, slot->start) != slot->start && place > 0) {
      place = 0;
      ++tries;
      continue;
    }
    Occupant occupant = search.occupant_for(*slot);
    members[place++].booking_in(entry) =
        std::make_unique<Booking>(timeline_, std::move(occupant), std::move(*slot));
  }
  return std::nullopt;
}

void Scheduler::plan_together(Entry& entry) {
  std::vector<Member> members = members_with(entry);
  entry.later_tasks.resize(members.size() - 1);
  if (entry.is_planned && try_in_some_orders(members, [&] { return book_members(entry, members); })) return;
  entry.booking.reset();
  entry.later_tasks.clear();
}

}  // namespace allot::sched
