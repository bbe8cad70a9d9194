#include "simulation/run.h"

#include <algorithm>

#include "model/job_facts.h"
#include "simulation/cluster.h"

namespace allot::simulation {
namespace {

constexpr Duration kTimeOfFaults = 60s;
constexpr Duration kTimeToRecover = 10min;

// Empty once all is over.
std::string what_remains(const Cluster& cluster) {
  if (!cluster.users.await_nothing()) return "a request is not answered";
  if (const auto jobs = cluster.referee.unfinished_jobs(); !jobs.empty()) {
    return fmt::format("{}.{} is still {}", jobs[0]->key(), jobs[0]->attempt(),
                       model::state_name(model::shown_state(*jobs[0])));
  }
  const auto machine = std::ranges::find(cluster.machines, false, &Machine::is_clean);
  return machine == cluster.machines.end() ? "" : machine->name() + " still has attempts";
}

}  // namespace

Cluster::Cluster(const Plan& plan)
    : world(plan),
      variant{world.one_in(2), world.one_in(2), world.one_in(4)},
      referee(world, variant.is_fenced),
      store(world, referee, installation_of(variant).records),
      network(world),
      users(*this) {
  const std::size_t count = world.one_in(4) ? 1 : 2;
  world.say("run", "seed {}: {} controller(s), fencing {}, nodes' hooks {}, controllers' hooks {}", plan.seed,
            count, variant.is_fenced, variant.has_node_hooks, variant.has_controller_hooks);
  for (std::size_t index = 0; index < count; ++index) controllers.emplace_back(*this, index).start();
  for (std::size_t index = 0; index < kMachines; ++index) machines.emplace_back(*this, index).start_agent();
}

Outcome run(const Plan& plan) {
  Cluster cluster(plan);
  World& world = cluster.world;
  cluster.users.plan(kTimeOfFaults - 10s);
  plan_faults(cluster, kTimeOfFaults);
  world.run_until(kTimeOfFaults);

  if (!world.outcome().violation) world.say("run", "faults stop");
  world.calm_down();
  Duration deadline = world.now() + kTimeToRecover;
  while (!world.outcome().violation && !what_remains(cluster).empty()) {
    cluster.users.tidy_up();
    world.run_until(world.now() + 5s);
    // A requeue's pause is a begin time, and so lasts longer if the clock is set back.
    if (cluster.referee.end_of_pauses() > cluster.controllers[cluster.store.holder()].wall_time())
      deadline = world.now() + kTimeToRecover;
    if (world.now() > deadline) world.require(false, "stuck", "{}", what_remains(cluster));
  }
  return world.outcome();
}

}  // namespace allot::simulation
