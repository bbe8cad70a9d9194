// The scheduler's books: shapes, lines, and what wakes them. Its decisions are in decide.cpp.

#include "sched/scheduler.h"

#include <algorithm>

#include "base/hostlist.h"
#include "sched/node_fit.h"

namespace allot::sched {
namespace {

constexpr std::size_t kShapesAlwaysKept = 1024;

Partition look_up_partition(const pb::Partition& spec, const Inventory& inventory) {
  Partition partition{.spec = spec, .nodes = inventory.no_nodes()};
  for (const std::string& name : expand_hostlist(spec.nodes()).value_or(std::vector<std::string>{})) {
    const auto node = inventory.find_node(name);
    if (!node || partition.nodes.test_set(*node)) continue;
    const std::uint32_t cpus = inventory.nodes()[*node].cpus();
    partition.cpus += cpus;
    partition.most_cpus_on_a_node = std::max(partition.most_cpus_on_a_node, cpus);
  }
  return partition;
}

std::uint32_t time_limit_in(const pb::Partition& partition, const pb::JobRequest& request) {
  if (request.has_time_limit_minutes()) return request.time_limit_minutes();
  return std::min(partition.has_default_time_minutes() ? partition.default_time_minutes() : kUnlimited,
                  partition.max_time_minutes());
}

bool waits_its_turn(const Shape& shape) {
  return shape.parked && shape.parked->code() == pb::Reason::PRIORITY;
}

}  // namespace

Ticket ticket_for(const Candidate& candidate, const Shape& shape) {
  const std::int64_t tier = shape.line->partition.spec.priority_tier();
  return {-((tier << 32) + candidate.priority), candidate.rank, candidate.task, candidate.job};
}

Scheduler::Scheduler(model::Settings settings, Inventory inventory, std::span<const pb::Partition> partitions)
    : settings_(std::move(settings)),
      inventory_(std::move(inventory)),
      timeline_(inventory_),
      usable_(inventory_.no_nodes()) {
  for (const pb::Partition& spec : partitions)
    lines_.push_back({lines_.size(), look_up_partition(spec, inventory_)});
}

const Partition* Scheduler::find_partition(std::string_view name) const {
  const auto line =
      std::ranges::find_if(lines_, [&](const Line& each) { return each.partition.spec.name() == name; });
  return line == lines_.end() ? nullptr : &line->partition;
}

std::shared_ptr<Shape> Scheduler::shape_for(const pb::JobRequest& request, std::string_view partition) {
  const auto line =
      std::ranges::find_if(lines_, [&](const Line& each) { return each.partition.spec.name() == partition; });
  ALLOT_ASSERT(line != lines_.end());
  const std::uint32_t minutes = time_limit_in(line->partition.spec, request);
  if (shapes_.size() > 2 * shapes_after_sweep_ + kShapesAlwaysKept) forget_unused_shapes();
  auto& shape =
      shapes_[fmt::format("{} {} {}", line->number, minutes, request.resources().SerializeAsString())];
  if (shape) return shape;

  shape = std::make_shared<Shape>(Shape{.line = &*line, .time_limit_minutes = minutes});
  if (auto demand = resolve_demand(request.resources(), line->partition, inventory_, settings_)) {
    shape->demand = std::move(*demand);
    shape->sizing = size_up(shape->demand, line->partition, inventory_);
    shape->obstacle = admit_size(shape->demand, line->partition, inventory_, settings_);
    if (!shape->obstacle) shape->obstacle = admit_time(minutes, line->partition);
  } else {
    shape->obstacle = impossible_because(demand.error());
  }
  return shape;
}

void Scheduler::forget_unused_shapes() {
  std::erase_if(shapes_, [](const auto& entry) { return entry.second.use_count() == 1; });
  shapes_after_sweep_ = shapes_.size();
}

void Scheduler::link(Shape& shape) {
  if (shape.waiting.empty()) return;
  const Ticket& head = *shape.waiting.begin();
  shape.line->heads.emplace(head, &shape);
  (shape.parked ? parked_ : awake_).emplace(Turn{head, shape.line->number}, &shape);
}

void Scheduler::unlink(Shape& shape) {
  if (shape.waiting.empty()) return;
  const Ticket& head = *shape.waiting.begin();
  shape.line->heads.erase(head);
  (shape.parked ? parked_ : awake_).erase({head, shape.line->number});
}

void Scheduler::park(Shape& shape, pb::Reason reason) {
  unlink(shape);
  shape.parked = std::move(reason);
  link(shape);
  if (shape.parked->code() == pb::Reason::RESOURCES) wake_if(waits_its_turn);
}

void Scheduler::wake_if(const std::function<bool(const Shape&)>& might_start) {
  for (auto entry = parked_.begin(); entry != parked_.end();) {
    Shape& shape = *entry->second;
    if (!might_start(shape)) {
      ++entry;
      continue;
    }
    shape.parked.reset();
    awake_.insert(parked_.extract(entry++));
  }
}

void Scheduler::enqueue(const Candidate& candidate) {
  for (const auto& shape : candidate.shapes) {
    if (shape->obstacle) continue;
    const Ticket ticket = ticket_for(candidate, *shape);
    if (!shape->waiting.empty() && *shape->waiting.begin() < ticket) {
      shape->waiting.insert(ticket);
      continue;
    }
    unlink(*shape);
    shape->waiting.insert(ticket);
    shape->parked.reset();
    link(*shape);
  }
}

void Scheduler::dequeue(const Candidate& candidate) {
  for (const auto& shape : candidate.shapes) {
    if (shape->obstacle) continue;
    const Ticket ticket = ticket_for(candidate, *shape);
    if (*shape->waiting.begin() != ticket) {
      shape->waiting.erase(ticket);
      continue;
    }
    unlink(*shape);
    shape->waiting.erase(ticket);
    if (shape->waiting.empty()) shape->parked.reset();
    link(*shape);
    if (Line& line = *shape->line; line.promise && line.promise->shape == shape.get()) line.promise.reset();
    wake_if(waits_its_turn);
  }
}

void Scheduler::hold(JobKey job, Holding holding) {
  release(job);
  for (Line& line : lines_) {
    if (!line.promise || !line.promise->forecast || holding.until <= line.promise->forecast->start) continue;
    const NodeSet& promised = line.promise->forecast->placement.nodes;
    const bool intrudes = std::ranges::any_of(holding.allocation.shares(), [&](const pb::NodeShare& share) {
      const auto node = inventory_.find_node(share.node());
      return node && promised[*node];
    });
    if (intrudes) line.promise.reset();
  }
  timeline_.add(job, std::move(holding));
}

void Scheduler::release(JobKey job) {
  if (timeline_.find(job) == nullptr) return;
  const pb::Allocation freed = timeline_.remove(job).allocation;
  for (Line& line : lines_) line.promise.reset();
  wake_if([&](const Shape& shape) {
    if (waits_its_turn(shape)) return true;
    if (shape.parked->code() == pb::Reason::LICENSES) return !freed.licenses().empty();
    return std::ranges::any_of(freed.shares(), [&](const pb::NodeShare& share) {
      const auto node = inventory_.find_node(share.node());
      if (!node || !shape.demand.candidates[*node]) return false;
      const Amounts taken = usage().nodes[*node].seen_by(shape.demand.partition);
      const NodeFit fit(shape.demand, inventory_, *node, taken);
      return fit.shortage(fit.least()) == Shortage::none;
    });
  });
}

void Scheduler::set_usable(NodeIndex node, bool usable) {
  if (usable_.test_set(node, usable) == usable) return;
  for (Line& line : lines_) line.promise.reset();
  wake_if([&](const Shape& shape) { return shape.demand.candidates[node] || waits_its_turn(shape); });
}

void Scheduler::set_real_memory(NodeIndex node, Mebibytes size) {
  if (inventory_.nodes()[node].memory_mib() == size.count) return;
  inventory_.set_real_memory(node, size);
  for (Line& line : lines_) line.promise.reset();
  forget_unused_shapes();
  wake_if([](const Shape&) { return true; });
}

}  // namespace allot::sched
