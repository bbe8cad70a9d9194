// Finds the shape of a request, so that like requests share one.

#include <algorithm>

#include "sched/scheduler.h"

namespace allot::sched {
namespace {

constexpr std::size_t kShapesAlwaysKept = 4096;

// For a request that gives none. A QOS that lifts MaxTime puts its limits on time in that place.
std::uint32_t default_minutes(Quotas& quotas, const Rules& rules, Ask ask) {
  const pb::Partition& partition = ask.partition;
  const bool is_lifted = rules.has(pb::Qos::PARTITION_TIME_LIMIT);
  ask.minutes = std::min(partition.has_default_time_minutes() ? partition.default_time_minutes() : kUnlimited,
                         is_lifted ? kUnlimited : partition.max_time_minutes());
  const std::uint32_t minutes = rules.bounds.empty() ? ask.minutes : quotas.longest_ever_allowed(ask);
  return minutes == kUnlimited ? partition.max_time_minutes() : minutes;
}

std::uint32_t asked_minutes(const pb::JobRequest& request, std::uint32_t most) {
  const bool settles_for_less = request.time_min_minutes() > 0 && request.time_min_minutes() <= most;
  return settles_for_less ? std::min(request.time_limit_minutes(), most) : request.time_limit_minutes();
}

// Tasks fill their nodes in order. If that could break a MaxTRESPerNode on CPUs and equal parts would not,
// this is the size of one part.
std::optional<std::uint32_t> tasks_to_spread(const pb::Resources& asked, const Partition& partition,
                                             const Rules& rules) {
  const std::uint32_t nodes = asked.min_nodes();
  if (nodes < 2 || asked.tasks() <= nodes || asked.has_tasks_per_node()) return std::nullopt;
  for (const Bound& bound : rules.bounds) {
    if (bound.metric != Metric::per_node || bound.tres_name() != "cpu") continue;
    const std::uint64_t allowed = bound.value() / std::max(asked.cpus_per_task(), 1U);
    const std::uint32_t part = (asked.tasks() - 1) / nodes + 1;
    const bool binds = bound.value() < partition.most_cpus_on_a_node && asked.tasks() - (nodes - 1) > allowed;
    if (binds && part <= allowed) return part;
  }
  return std::nullopt;
}

pb::Resources as_read(pb::Resources resources, Reading reading) {
  if (reading.takes_preference) resources.set_constraint(resources.prefer());
  if (!reading.insists_on_switches) resources.clear_switches();
  resources.clear_prefer();
  return resources;
}

}  // namespace

std::shared_ptr<const Need> Scheduler::need_for(const pb::JobRequest& request, const Partition& partition,
                                                const Reading& reading, const Rules& rules) {
  std::optional<pb::Resources> changed;
  const std::optional<std::uint32_t> part = tasks_to_spread(request.resources(), partition, rules);
  if (part || request.resources().has_switches() || request.resources().has_prefer())
    changed = as_read(request.resources(), reading);
  if (part) changed->set_tasks_per_node(*part);
  const pb::Resources& resources = changed ? *changed : request.resources();
  const bool lifts_least = rules.has(pb::Qos::PARTITION_MIN_NODES);
  const bool lifts_most = rules.has(pb::Qos::PARTITION_MAX_NODES);
  std::string key = partition.spec.name() + ' ' + (lifts_least ? 'y' : 'n') + (lifts_most ? 'y' : 'n');
  resources.AppendToString(&key);
  auto& need = needs_[std::move(key)];
  if (need) return need;
  std::optional<Partition> lifted;
  if (lifts_least || lifts_most) lifted = partition;
  if (lifts_least) lifted->spec.clear_min_nodes();
  if (lifts_most) lifted->spec.clear_max_nodes();
  return need = std::make_shared<const Need>(resources, lifted ? *lifted : partition, inventory(), settings_);
}

std::shared_ptr<Shape> Scheduler::shape_for(const pb::JobRequest& request, std::string_view partition_name,
                                            std::string_view reservation, Reading reading) {
  const Partition* partition = find_partition(partition_name);
  ALLOT_ASSERT(partition != nullptr);
  if (shapes_.size() > 2 * shapes_after_sweep_ + kShapesAlwaysKept) forget_unused_shapes();

  const pb::Partition& spec = partition->spec;
  const Rules& rules = policy_.quotas.rules_for(reading.party, spec);
  auto need = need_for(request, *partition, reading, rules);
  auto lane = lane_for(*partition, reservation);
  const bool has_default_time = !request.has_time_limit_minutes();
  const std::uint32_t most = rules.has(pb::Qos::PARTITION_TIME_LIMIT) ? kUnlimited : spec.max_time_minutes();
  const std::uint32_t limit =
      has_default_time ? default_minutes(policy_.quotas, rules, {reading.party, spec, need->sizing()})
                       : asked_minutes(request, most);
  const std::uint32_t least =
      request.time_min_minutes() > 0 ? std::min(request.time_min_minutes(), limit) : limit;
  const bool is_attracted = !reservation.empty() && request.reservation().empty();
  auto& shape =
      shapes_[{lane.get(), need.get(), limit, least, most, has_default_time, reading.takes_preference,
               is_attracted, reading.only_for, reading.party.qos, reading.grants}];
  if (shape) return shape;

  pb::PriorityFactors factors = ranking_.factors().of_shape(need->sizing(), limit, *partition);
  const double points = points_of(factors);
  shape = std::make_shared<Shape>(Shape{.lane = std::move(lane),
                                        .need = need,
                                        .time_limit_minutes = limit,
                                        .least_minutes = least,
                                        .is_wish = reading.takes_preference || is_attracted,
                                        .is_attracted = is_attracted,
                                        .qos = reading.party.qos,
                                        .grants = reading.grants,
                                        .has_default_time = has_default_time,
                                        .factors = std::move(factors),
                                        .backlog = {ranking_, points},
                                        .clock = {pb::Reason::PRIORITY, now_}});
  shape->obstacle = need->obstacle() ? need->obstacle() : admit_time(limit, most, *partition);
  if (shape->obstacle) shape->clock.switch_to(shape->obstacle->reason.code(), now_);
  return shape;
}

std::shared_ptr<Lane> Scheduler::lane_for(const Partition& partition, std::string_view reservation) {
  auto& lane = lanes_[{&partition, std::string(reservation)}];
  if (!lane) {
    lane = std::make_shared<Lane>(Lane{&partition, std::string(reservation)});
    if (!reservation.empty()) lane->reservation = timeline_.find_reservation(reservation);
  }
  return lane;
}

void Scheduler::forget_unused_shapes() {
  const auto is_unused = [](const auto& entry) { return entry.second.use_count() == 1; };
  absl::erase_if(shapes_, is_unused);
  absl::erase_if(needs_, is_unused);
  std::erase_if(lanes_, is_unused);
  shapes_after_sweep_ = shapes_.size();
}

}  // namespace allot::sched
