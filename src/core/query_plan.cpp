// Reads the timeline off a few nodes' calendars. It searches for nothing, and so costs only what it shows.

#include "core/query_plan.h"

#include <algorithm>

#include "core/privacy.h"
#include "core/query_reservations.h"
#include "plan.pb.h"

namespace allot::core {
namespace {

using Stay = pb::Plan::Stay;

constexpr int kMostNodesPlanned = 32;
constexpr int kMostClaimsOnANode = 512;
constexpr int kMostStaysListed = 12;
constexpr std::size_t kMostEntriesRead = 10'000;
constexpr std::size_t kMostStartsTried = 200;  // For one that the caller may see.

// A claim counts 1, and so does each node of a job that is decoded, up to half. Once so much is spent, the
// page takes only nodes whose jobs it has already.
constexpr std::size_t kMostPlanEffort = 10'000;
constexpr std::size_t kEffortOfAStay = 16;

Stay stay_during(Stay::Kind kind, sched::Interval time) {
  Stay stay;
  stay.set_kind(kind);
  stay.set_from_ms(to_ms(time.from));
  if (time.until != kNever) stay.set_until_ms(to_ms(time.until));
  return stay;
}

class PlanBuilder {
 public:
  PlanBuilder(State& state, const Actor& actor, const sched::Partition* partition, Time until)
      : state_(state), actor_(actor), partition_(partition), until_(until) {}

  pb::Plan build(sched::NodeIndex from) && {
    const sched::NodeSet wanted = partition_ != nullptr ? partition_->nodes : ~inventory_.no_nodes();
    plan_.set_node_count(static_cast<std::uint32_t>(wanted.count()));
    sched::NodeIndex index = from == 0 ? wanted.find_first() : wanted.find_next(from - 1);
    for (; index != sched::NodeSet::npos && has_room_for(index); index = wanted.find_next(index))
      add_node(index);
    if (index != sched::NodeSet::npos) plan_.set_next_node(name_at(index));
    list_starts();
    list_reservations();
    return std::move(plan_);
  }

 private:
  bool has_room_for(sched::NodeIndex index) const {
    const auto is_known = [&](const sched::Calendar::Edge& edge) {
      return !edge.begins || edge.at >= until_ || places_.contains(edge.claim->occupant);
    };
    return plan_.nodes_size() < kMostNodesPlanned &&
           (effort_ < kMostPlanEffort || std::ranges::all_of(timeline_.node(index).edges(), is_known));
  }

  const std::string& name_at(sched::NodeIndex index) const { return inventory_.nodes()[index].name(); }

  void add_node(sched::NodeIndex index) {
    const sched::Calendar& calendar = timeline_.node(index);
    pb::Plan::Node& node = *plan_.add_nodes();
    node.set_name(name_at(index));
    node.set_cpus(static_cast<std::uint32_t>(calendar.size()));
    node.set_is_usable(timeline_.usable()[index]);
    for (const sched::Calendar::SetAside& aside : calendar.reserved()) {
      std::span<const sched::Interval> times = aside.reservation->occurrences;
      if (times.size() > 1) times = times.first(times.size() - 1);  // The last only stands for the rest.
      for (const sched::Interval& time : times) {
        if (time.from >= until_) break;
        if (!claim(node, &time, aside.count, [&] { return describe(*aside.reservation, time); })) return;
      }
    }
    for (const sched::Calendar::Edge& edge : calendar.edges()) {
      if (edge.at >= until_) break;
      if (!edge.begins) continue;
      const sched::Occupant& occupant = *edge.claim->occupant;
      const std::int64_t cpus = edge.claim->amounts.cpus + edge.claim->amounts.shared_cpus;
      if (!claim(node, &occupant, cpus, [&] { return describe(occupant); })) return;
    }
  }

  // Returns false if the node has as many as are shown.
  bool claim(pb::Plan::Node& node, const void* claimant, std::int64_t cpus,
             const std::function<Stay()>& make) {
    if (node.claims_size() == kMostClaimsOnANode) {
      node.set_has_more(true);
      return false;
    }
    ++effort_;
    const auto [place, is_new] = places_.try_emplace(claimant, plan_.stays_size());
    if (is_new) *plan_.add_stays() = make();
    pb::Plan::Claim& added = *node.add_claims();
    added.set_stay(place->second);
    added.set_cpus(static_cast<std::uint32_t>(cpus));
    return true;
  }

  Stay describe(const sched::Occupant& occupant) {
    effort_ += kEffortOfAStay + std::min<std::size_t>(occupant.nodes, kMostPlanEffort / 2);
    state_.tidy();
    const Job& job = *state_.find_job(occupant.job);
    Stay stay = occupant.holding
                    ? stay_during(Stay::STARTED, {from_ms(job.record().start_ms()), occupant.time.until})
                    : stay_during(Stay::PLANNED, occupant.time);
    if (!name_job(job, stay)) return stay;
    const auto licenses = std::ranges::partition_point(
        occupant.claims, [&](const sched::Claim& each) { return each.calendar < inventory_.nodes().size(); });
    stay.set_node_count(static_cast<std::uint32_t>(licenses - occupant.claims.begin()));
    return stay;
  }

  bool name_job(const Job& job, Stay& stay) const {
    if (!may_see(state_, actor_, job)) return false;
    const pb::JobRecord& record = job.record();
    stay.set_job(record.has_array_tasks() ? std::to_string(record.array_id()) : model::job_label(record));
    stay.set_name(job.request().name());
    stay.set_user(job.submission->record().user());
    return true;
  }

  Stay describe(const sched::Reservation& reservation, sched::Interval time) {
    effort_ += kEffortOfAStay;
    Stay stay = stay_during(reservation.is_maintenance ? Stay::MAINTENANCE : Stay::RESERVATION, time);
    const Reservation* known = state_.find_reservation(reservation.name);
    if (known == nullptr || !may_know_of(state_, actor_, known->record)) return stay;
    stay.set_name(reservation.name);
    stay.set_node_count(static_cast<std::uint32_t>(reservation.nodes.count()));
    if (reservation.nodes.any()) stay.set_first_node(name_at(reservation.nodes.find_first()));
    return stay;
  }

  void list_starts() {
    std::vector<const sched::Entry*> booked;
    std::size_t read = 0;
    for (const auto& [ticket, entry] : state_.scheduler->queue().entries()) {
      if (++read > kMostEntriesRead) break;
      if (entry.booking && (partition_ == nullptr || &entry.shape->partition() == partition_))
        booked.push_back(&entry);
    }
    std::ranges::stable_sort(booked, {}, [](const sched::Entry* entry) { return entry->booking->start(); });
    booked.resize(std::min(booked.size(), kMostStartsTried));
    std::set<JobKey> listed;  // A job is booked in each of its partitions.
    for (const sched::Entry* entry : booked) {
      if (plan_.starts_size() == kMostStaysListed) break;
      state_.tidy();
      const sched::View view{.minutes = entry->shape->time_limit_minutes};
      Stay stay = stay_during(Stay::PLANNED, view.window(entry->booking->start()));
      if (!listed.insert(entry->ticket.job).second || !name_job(*state_.find_job(entry->ticket.job), stay))
        continue;
      const std::vector<sched::Part>& parts = entry->booking->placement().parts;
      stay.set_node_count(static_cast<std::uint32_t>(parts.size()));
      if (!parts.empty()) stay.set_first_node(name_at(parts.front().node));
      *plan_.add_starts() = std::move(stay);
    }
  }

  void list_reservations() {
    std::vector<const sched::Reservation*> soonest;
    for (const sched::Reservation& each : timeline_.reservations()) soonest.push_back(&each);
    std::ranges::stable_sort(soonest, {}, [](const auto* each) { return each->occurrences.front().from; });
    for (const sched::Reservation* each : soonest) {
      if (plan_.reservations_size() == kMostStaysListed) break;
      if (partition_ != nullptr && !each->nodes.intersects(partition_->nodes)) continue;
      if (Stay stay = describe(*each, each->occurrences.front()); stay.has_name())
        *plan_.add_reservations() = std::move(stay);
    }
  }

  State& state_;
  const Actor& actor_;
  const sched::Partition* partition_;
  Time until_;
  const sched::Timeline& timeline_ = state_.scheduler->timeline();
  const sched::Inventory& inventory_ = timeline_.inventory();
  absl::flat_hash_map<const void*, std::uint32_t> places_;  // In the plan's stays.
  std::size_t effort_ = 0;
  pb::Plan plan_;
};

}  // namespace

Result<pb::Reply> query_plan(State& state, const Actor& actor, const std::string& encoded) {
  pb::PlanQuery query;
  if (!query.ParseFromString(encoded)) return fail("the request cannot be decoded");
  if (!may_see_nodes(state, actor)) return fail(Fault::access_denied, "PrivateData keeps nodes to operators");
  const sched::Partition* partition = nullptr;
  if (query.has_partition()) {
    if (!may_see_partitions(state, actor))
      return fail(Fault::access_denied, "PrivateData keeps partitions to operators");
    partition = state.scheduler->find_partition(query.partition());
    if (partition == nullptr) return fail(Fault::invalid_partition);
  }
  const std::optional<sched::NodeIndex> from =
      query.has_from_node() ? state.scheduler->inventory().find_node(query.from_node()) : 0;
  if (!from) return fail(Fault::invalid_node_name);
  const Time until = query.has_until_ms() ? from_ms(query.until_ms()) : kNever;
  pb::Reply reply;
  reply.set_plan(PlanBuilder(state, actor, partition, until).build(*from).SerializeAsString());
  return reply;
}

}  // namespace allot::core
