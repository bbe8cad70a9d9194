// Finds the shape of a request, so that like requests share one.

#include <algorithm>

#include "sched/scheduler.h"

namespace allot::sched {
namespace {

constexpr std::size_t kShapesAlwaysKept = 4096;

std::uint32_t time_limit_in(const pb::Partition& partition, const pb::JobRequest& request) {
  const std::uint32_t most = partition.max_time_minutes();
  if (!request.has_time_limit_minutes())
    return std::min(partition.has_default_time_minutes() ? partition.default_time_minutes() : kUnlimited,
                    most);
  const bool settles_for_less = request.time_min_minutes() > 0 && request.time_min_minutes() <= most;
  return settles_for_less ? std::min(request.time_limit_minutes(), most) : request.time_limit_minutes();
}

pb::Resources as_read(pb::Resources resources, Reading reading) {
  if (reading.takes_preference) resources.set_constraint(resources.prefer());
  if (!reading.insists_on_switches) resources.clear_switches();
  resources.clear_prefer();
  return resources;
}

}  // namespace

std::shared_ptr<Shape> Scheduler::shape_for(const pb::JobRequest& request, std::string_view partition_name,
                                            std::string_view reservation, Reading reading) {
  const Partition* partition = find_partition(partition_name);
  ALLOT_ASSERT(partition != nullptr);
  if (shapes_.size() > 2 * shapes_after_sweep_ + kShapesAlwaysKept) forget_unused_shapes();

  std::optional<pb::Resources> changed;
  if (request.resources().has_switches() || request.resources().has_prefer())
    changed = as_read(request.resources(), reading);
  const pb::Resources& resources = changed ? *changed : request.resources();
  std::string key = partition->spec.name() + ' ';
  resources.AppendToString(&key);
  auto& need = needs_[std::move(key)];
  if (!need) need = std::make_shared<const Need>(resources, *partition, inventory(), settings_);

  auto lane = lane_for(*partition, reservation);
  const std::uint32_t limit = time_limit_in(partition->spec, request);
  const std::uint32_t least =
      request.time_min_minutes() > 0 ? std::min(request.time_min_minutes(), limit) : limit;
  const bool is_attracted = !reservation.empty() && request.reservation().empty();
  auto& shape = shapes_[{lane.get(), need.get(), limit, least, reading.takes_preference, is_attracted,
                         reading.only_for}];
  if (shape) return shape;

  pb::PriorityFactors factors = ranking_.factors().of_shape(need->sizing(), limit, *partition);
  const double points = points_of(factors);
  shape = std::make_shared<Shape>(Shape{.lane = std::move(lane),
                                        .need = need,
                                        .time_limit_minutes = limit,
                                        .least_minutes = least,
                                        .is_wish = reading.takes_preference || is_attracted,
                                        .is_attracted = is_attracted,
                                        .factors = std::move(factors),
                                        .backlog = {ranking_, points},
                                        .clock = {pb::Reason::PRIORITY, now_}});
  shape->obstacle = obstacle_to(*shape);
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

std::optional<Obstacle> Scheduler::obstacle_to(const Shape& shape) const {
  if (shape.need->obstacle()) return shape.need->obstacle();
  return admit_time(shape.time_limit_minutes, shape.partition());
}

void Scheduler::forget_unused_shapes() {
  const auto is_unused = [](const auto& entry) { return entry.second.use_count() == 1; };
  std::erase_if(shapes_, is_unused);
  std::erase_if(needs_, is_unused);
  std::erase_if(lanes_, is_unused);
  shapes_after_sweep_ = shapes_.size();
}

}  // namespace allot::sched
