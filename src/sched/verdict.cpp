// Why a job that has failed to start waits.

#include <algorithm>

#include "base/hostlist.h"
#include "model/make_reason.h"
#include "sched/scheduler.h"

namespace allot::sched {
namespace {

using model::make_reason;

// What reservations add to the cost of a diagnosis.
constexpr std::uint64_t kStepsToFitIdleNodes = 40;
constexpr std::uint64_t kStepsToFitANode = 8;
constexpr std::uint64_t kNodesInAStep = 512;

bool fits_when_idle(const Shape& shape, const Timeline& timeline, const NodeSet& nodes) {
  return fits_idle_nodes(shape.demand(), timeline.inventory(), nodes);
}

// The nodes that it could have if all were idle, reservations of others aside.
NodeSet open_to(const Shape& shape, const Timeline& timeline) {
  const Reservation* own = shape.lane->reservation;
  return own == nullptr || own->any_nodes ? timeline.usable() : timeline.usable() & own->nodes;
}

std::optional<pb::Reason> reservation_closed(const Shape& shape, const Search& search) {
  const Lane& lane = *shape.lane;
  if (lane.reservation_name.empty()) return std::nullopt;
  if (lane.reservation == nullptr) return make_reason(pb::Reason::RESERVATION_DELETED, lane.reservation_name);
  if (search.view().opening(search.view().now) != search.view().now)
    return make_reason(pb::Reason::RESERVATION, lane.reservation_name);
  if (lane.reservation->can_hold(shape.demand(), search.timeline().inventory())) return std::nullopt;
  return make_reason(pb::Reason::BAD_CONSTRAINTS,
                     fmt::format("what reservation {} has cannot hold it", lane.reservation_name));
}

std::optional<pb::Reason> nodes_out_of_service(const Shape& shape, const Timeline& timeline) {
  if (shape.lane->reservation == nullptr ? shape.need->fits_usable_nodes(timeline)
                                         : fits_when_idle(shape, timeline, open_to(shape, timeline)))
    return std::nullopt;
  std::vector<std::string> missing;
  const Reservation* own = shape.lane->reservation;
  const NodeSet named =
      own == nullptr || own->any_nodes ? shape.demand().required : own->nodes & shape.demand().candidates;
  for (auto node = named.find_first(); node != NodeSet::npos; node = named.find_next(node)) {
    if (!timeline.usable()[node]) missing.push_back(timeline.inventory().nodes()[node].name());
  }
  return missing.empty() ? make_reason(pb::Reason::NODES_DOWN)
                         : make_reason(pb::Reason::NODES_UNAVAILABLE, fold_hostlist(missing));
}

// Names the first licence that the first choice lacks.
std::optional<pb::Reason> licenses_lacking(const Search& search) {
  const Time now = search.view().now;
  if (search.licenses_at(now)) return std::nullopt;
  for (const LicenseNeed& need : search.demand().license_choices[0]) {
    const Calendar& calendar = search.timeline().license(need.license);
    const auto free = static_cast<std::uint64_t>(
        std::max<std::int64_t>(calendar.size() - search.peak(calendar, now).taken.cpus, 0));
    const std::string& name = search.timeline().inventory().licenses()[need.license].name;
    if (free < need.count) return make_reason(pb::Reason::LICENSES, name, need.count, free);
  }
  return std::nullopt;
}

// Reservations of whole nodes that would keep it out even if no job ran. Maintenance is named first.
std::optional<pb::Reason> nodes_reserved(const Shape& shape, const Search& search) {
  const Timeline& timeline = search.timeline();
  if (timeline.reservations().empty()) return std::nullopt;
  const Interval window = search.view().window(search.view().now);
  NodeSet left = open_to(shape, timeline);
  const Reservation* cause = nullptr;
  for (const Reservation& each : timeline.reservations()) {
    const Interval* next = each.current_or_next(window.from);
    if (next == nullptr || next->from >= window.until) continue;
    NodeSet whole = each.nodes & shape.demand().candidates;
    if (!each.shuts_out(shape.lane->reservation)) whole -= shape.lane->reservation->nodes;
    for (const auto& [node, cpus] : each.cpus)
      whole[node] = whole[node] && cpus >= timeline.node(node).size();
    if (whole.any() && (cause == nullptr || (each.is_maintenance && !cause->is_maintenance))) cause = &each;
    left -= whole;
  }
  if (cause == nullptr || fits_when_idle(shape, timeline, left)) return std::nullopt;
  return make_reason(cause->is_maintenance ? pb::Reason::NODES_IN_MAINTENANCE : pb::Reason::NODES_RESERVED,
                     cause->name);
}

}  // namespace

// What would keep it waiting even at the head of the queue. PRIORITY if that is nothing, or only room.
pb::Reason Scheduler::diagnose(const Shape& shape) const {
  const Search search = search_for(shape, kAheadOfAll);
  steps_ +=
      timeline_.reservations().size() * (kStepsToFitIdleNodes + inventory().nodes().size() / kNodesInAStep);
  if (const Reservation* own = shape.lane->reservation) steps_ += kStepsToFitANode * own->nodes.count();
  auto reason = reservation_closed(shape, search);
  if (!reason) reason = licenses_lacking(search);
  if (auto missing = !reason || reason->code() == pb::Reason::LICENSES
                         ? nodes_out_of_service(shape, timeline_)
                         : std::nullopt)
    reason = std::move(missing);
  if (!reason) reason = nodes_reserved(shape, search);
  return reason ? std::move(*reason) : make_reason(pb::Reason::PRIORITY);
}

// The others wait for something that no job's end brings about, or have no right to keep jobs behind them
// out.
bool Scheduler::can_be_planned(const Entry& entry) const {
  const Shape& shape = *entry.shape;
  const pb::Reason::Code code = shape.verdict ? shape.verdict->code() : pb::Reason::PRIORITY;
  const bool awaits_room = code == pb::Reason::PRIORITY || code == pb::Reason::LICENSES ||
                           code == pb::Reason::NODES_RESERVED || code == pb::Reason::NODES_IN_MAINTENANCE;
  return awaits_room && !shape.is_wish &&
         policy_.quotas.may_plan(entry.party(), shape.partition().spec, entry.ticket.priority());
}

void Scheduler::judge(const Entry& entry) {
  Shape& shape = *entry.shape;
  Lane& lane = *shape.lane;
  if (shape.is_wish) return;
  shape.verdict = diagnose(shape);
  shape.clock.switch_to(shape.verdict->code(), now_);
  if (lane.leader && lane.leader->ticket < entry.ticket) return;
  if (shape.waits_its_turn()) {
    const bool has_any_ahead = queue_.entries().begin()->first.job != entry.ticket.job;
    set_leader(lane, Lane::Leader{entry.ticket, &shape,
                                  !has_any_ahead || !search_for(shape, kAheadOfAll).find_now(), now_});
  } else if (lane.leader && lane.leader->shape == &shape) {
    set_leader(lane, std::nullopt);
  }
}

void Scheduler::set_leader(Lane& lane, std::optional<Lane::Leader> leader) {
  const auto& old = lane.leader;
  if (old && leader && old->ticket == leader->ticket && old->lacks_room == leader->lacks_room) return;
  if (old && old->lacks_room) time_in_the_lead_[old->ticket.job] += now_ - old->since;
  lane.leader = leader;
  if (walk_) walk_->is_full = true;
}

pb::Reason Scheduler::why_waiting(const Candidate& candidate) const {
  std::optional<pb::Reason> found;
  for (const auto& shape : candidate.shapes) {
    if (shape->obstacle || shape->is_wish) continue;
    if (auto hindrance = hindrance_to(candidate, *shape)) {
      if (!found) found = std::move(hindrance);
      continue;
    }
    const auto& leader = shape->lane->leader;
    if (leader && leader->ticket.job == candidate.credentials.job && leader->lacks_room)
      return make_reason(pb::Reason::RESOURCES);
    // Its turn is about to be considered.
    if (!shape->verdict && (!leader || ticket_of(candidate, *shape) < leader->ticket)) return {};
    if (shape->waits_its_turn()) {
      found = make_reason(pb::Reason::PRIORITY);
    } else if (!found) {
      found = shape->verdict;
    }
  }
  if (found) return *found;
  const auto& obstacle = candidate.shapes.front()->obstacle;
  ALLOT_ASSERT(obstacle);
  return obstacle->reason;
}

}  // namespace allot::sched
