#include "simulation/machine.h"

#include "simulation/cluster.h"

namespace allot::simulation {

Machine::Machine(Cluster& cluster, std::size_t index)
    : cluster_(cluster),
      world_(cluster.world),
      index_(index),
      name_(fmt::format("n{}", index + 1)),
      kernel_(world_),
      agent_process_(world_) {}

void Machine::start_agent() {
  world_.say(name_, "starts agent {}", ++generation_);
  agent_ = std::make_unique<Agent>(
      cluster_, *this, agent_process_,
      agent::Attempts::Identity{name_, kernel_boot_id_, kernel_boot_id_, generation_});
  if (!agent_->start()) crash_agent(100ms);
}

void Machine::crash_agent(Duration absence) {
  if (!agent_) return;
  world_.say(name_, "loses its agent for {} ms", absence.count());
  agent_->hang_up(/*is_heard=*/true);
  agent_process_.kill();
  agent_.reset();
  kernel_.after(absence, [this] { start_agent(); });
}

void Machine::kill_a_step() {
  std::vector<Step*> alive;
  for (auto& [name, step] : steps_) {
    if (step.is_alive) alive.push_back(&step);
  }
  if (alive.empty()) return;
  Step& victim = *alive[world_.below(alive.size())];
  world_.say(name_, "loses the allot-step of {}", victim.running ? label_of(*victim.running) : "nothing");
  victim.is_alive = false;
  tell_agent(victim, std::nullopt);
}

// Nothing in the spool is synced, so any claim may be gone, or lack its result.
void Machine::power_off() {
  world_.say(name_, "is powered off");
  if (agent_) agent_->hang_up(/*is_heard=*/false);
  agent_process_.kill();
  agent_.reset();
  kernel_.kill();
  for (auto& [name, step] : steps_) stop_processes(step);
  steps_.clear();
  std::erase_if(claims_, [&](const auto& /*claim*/) { return world_.one_in(2); });
  for (auto& [name, claim] : claims_) {
    if (world_.one_in(3)) claim.second.clear_result();
  }
  kernel_boot_id_ = std::to_string(++boots_);
}

void Machine::power_cycle(Duration absence) {
  if (is_scrapped_) return;
  power_off();
  kernel_.after(absence, [this] { start_agent(); });
}

void Machine::scrap() {
  power_off();
  is_scrapped_ = true;
  claims_.clear();
}

bool Machine::is_clean() const {
  return is_scrapped_ || (claims_.empty() && agent_ && agent_->lists_nothing());
}

std::vector<pb::StepRef> Machine::claims() const {
  std::vector<pb::StepRef> refs;
  refs.reserve(claims_.size());
  for (const auto& [name, claim] : claims_) refs.push_back(claim.first);
  return refs;
}

std::optional<pb::Claim> Machine::read_claim(const pb::StepRef& ref) const {
  const auto found = claims_.find(label_of(ref));
  return found == claims_.end() ? std::nullopt : std::optional(found->second.second);
}

void Machine::remove_claim(const pb::StepRef& ref) {
  world_.say(name_, "forgets {}", label_of(ref));
  cluster_.referee.forgotten(ref);
  claims_.erase(label_of(ref));
}

std::string Machine::spawn_step() {
  const std::string name = std::to_string(++steps_made_);
  steps_[name] = {.name = name, .listener = generation_};
  return name;
}

bool Machine::attach_step(const std::string& name) {
  const auto found = steps_.find(name);
  if (found == steps_.end() || !found->second.is_alive) return false;
  found->second.listener = generation_;
  return true;
}

// An order waits in the step's socket, and is read even if the agent has died since.
void Machine::order_step(const std::string& name, pb::StepOrder order) {
  const auto found = steps_.find(name);
  if (found == steps_.end()) return;
  Step& step = found->second;
  const Duration delay = world_.strikes("steps slow", 10) ? world_.between(10ms, 2s) : 1ms;
  step.last_order = std::max(step.last_order, world_.now() + delay);
  kernel_.after(step.last_order - world_.now(), [this, &step, order = std::move(order)] {
    if (step.is_alive) take_order(step, order);
  });
}

}  // namespace allot::simulation
