// The faults that strike a whole process, machine or route.

#include <algorithm>

#include "simulation/cluster.h"

namespace allot::simulation {
namespace {

Controller& leader_of(Cluster& cluster) { return cluster.controllers[cluster.store.holder()]; }

// With one controller, itself.
std::size_t standby_index(const Cluster& cluster) {
  return (cluster.store.holder() + 1) % cluster.controllers.size();
}

Controller& any_controller(Cluster& cluster) {
  return cluster.world.one_in(4) ? cluster.controllers[standby_index(cluster)] : leader_of(cluster);
}

Machine& any_machine(Cluster& cluster) { return cluster.machines[cluster.world.below(kMachines)]; }

// As often short as long enough for a lease to lapse and a node to be given up.
Duration outage(World& world) { return world.between(10ms, world.one_in(2) ? 2s : 25s); }

// A controller notices a jump of 5 s. One of hours is only ever forward, or a requeue's pause would last as
// long.
Duration clock_jump(World& world) {
  if (world.one_in(4)) return world.between(15min, 3h);
  const Duration size = world.between(5s, 100s);
  return world.one_in(3) ? size : -size;
}

void crash_controller(Cluster& cluster) {
  Controller& victim = any_controller(cluster);
  victim.crash(outage(cluster.world));
}

void pause_controller(Cluster& cluster) { leader_of(cluster).pause(outage(cluster.world)); }
void cut_off_controller(Cluster& cluster) { leader_of(cluster).cut_off_from_store(outage(cluster.world)); }
void take_over(Cluster& cluster) { cluster.controllers[standby_index(cluster)].take_over(); }
void reconfigure(Cluster& cluster) { leader_of(cluster).resync_all(); }

void set_controllers_clock(Cluster& cluster) {
  Controller& victim = any_controller(cluster);
  victim.set_clock(clock_jump(cluster.world));
}

void set_nodes_clock(Cluster& cluster) {
  Machine& victim = any_machine(cluster);
  victim.set_clock(clock_jump(cluster.world));
}

void crash_agent(Cluster& cluster) {
  Machine& victim = any_machine(cluster);
  victim.crash_agent(outage(cluster.world));
}

void kill_step(Cluster& cluster) { any_machine(cluster).kill_a_step(); }

void reboot(Cluster& cluster) {
  Machine& victim = any_machine(cluster);
  if (victim.index() == 0 && cluster.world.one_in(4)) return victim.scrap();
  victim.power_cycle(2s + outage(cluster.world));
}

void part(Cluster& cluster) {
  const Machine& victim = any_machine(cluster);
  const Duration length = outage(cluster.world);
  const bool is_from_all = cluster.world.one_in(2);
  cluster.world.say(victim.name(), "is parted from {} for {} ms",
                    is_from_all ? "all" : leader_of(cluster).name(), length.count());
  cluster.network.part(victim.index(), cluster.store.holder(), length);
  if (is_from_all) cluster.network.part(victim.index(), standby_index(cluster), length);
}

// The rest wait for a launch or a fence to be committed, since chance alone seldom finds that moment.
void set_trap(Cluster& cluster, void (*spring)(Cluster&, Machine&)) {
  leader_of(cluster).set_trap([&cluster, spring](const std::string& node) {
    if (!cluster.world.is_calm()) spring(cluster, cluster.machine_named(node));
  });
}

void end_newest_job(Cluster& cluster) {
  const auto jobs = cluster.referee.unfinished_jobs();
  const auto newest = std::ranges::max_element(jobs, {}, &pb::JobRecord::start_ms);
  if (newest != jobs.end()) cluster.users.end_or_requeue((*newest)->id());
}

void crash_before_effect(Cluster& cluster) {
  set_trap(cluster, [](Cluster& all, Machine& /*machine*/) { leader_of(all).crash(outage(all.world)); });
}

// The node is out of the new leader's reach for a moment, in which the job may be ended.
void pause_before_effect(Cluster& cluster) {
  set_trap(cluster, [](Cluster& all, Machine& machine) {
    leader_of(all).pause(all.world.between(100ms, all.world.one_in(2) ? 3s : 60s));
    all.network.part(machine.index(), standby_index(all), all.world.between(0s, 1s));
    take_over(all);
    if (all.world.one_in(2)) all.world.after(20ms, [&all] { end_newest_job(all); });
  });
}

// When the old leader wakes, the node's agent has forgotten every epoch, and can reach no other.
void wake_to_a_new_agent(Cluster& cluster) {
  set_trap(cluster, [](Cluster& all, Machine& machine) {
    const Duration length = all.world.between(3s, 12s);
    const std::size_t successor = standby_index(all);
    leader_of(all).pause(length);
    take_over(all);
    all.world.after(length - 500ms, [&all, &machine, successor] {
      all.network.part(machine.index(), successor, 2s);
      machine.crash_agent(10ms);
    });
  });
}

void lose_node_under_launch(Cluster& cluster) {
  set_trap(cluster, [](Cluster& all, Machine& machine) {
    all.world.after(all.world.between(0ms, 10ms), [&all, &machine] {
      all.world.one_in(4) ? machine.power_cycle(2s) : machine.crash_agent(all.world.between(1ms, 50ms));
    });
  });
}

void cross_launch_with_report(Cluster& cluster) {
  set_trap(cluster, [](Cluster& all, Machine& /*machine*/) {
    reconfigure(all);
    end_newest_job(all);
  });
}

struct Fault {
  std::string_view name;
  void (*strike)(Cluster&);
};

constexpr Fault kFaults[] = {
    {"controller crashes", crash_controller},
    {"controller pauses", pause_controller},
    {"leaders cut off from the store", cut_off_controller},
    {"takeovers", take_over},
    {"reconfigurations", reconfigure},
    {"controllers' clocks set", set_controllers_clock},
    {"nodes' clocks set", set_nodes_clock},
    {"agent crashes", crash_agent},
    {"steps killed", kill_step},
    {"reboots", reboot},
    {"partitions", part},
    {"partitions", part},
    {"traps: crash between commit and effect", crash_before_effect},
    {"traps: pause between commit and effect", pause_before_effect},
    {"traps: old leader wakes to a new agent", wake_to_a_new_agent},
    {"traps: node lost under a launch", lose_node_under_launch},
    {"traps: report crosses a launch", cross_launch_with_report},
};

}  // namespace

// Each run has only some kinds, so that those come thick enough to meet.
void plan_faults(Cluster& cluster, Duration end) {
  World& world = cluster.world;
  std::vector<const Fault*> kinds(2 + world.below(8));
  for (const Fault*& kind : kinds) kind = &kFaults[world.below(std::size(kFaults))];
  for (std::uint32_t left = 3 + world.below(12); left > 0; --left) {
    const Fault* const fault = kinds[world.below(kinds.size())];
    world.after(world.between(0s, end), [&cluster, fault] {
      if (cluster.world.strikes(fault->name, 1)) fault->strike(cluster);
    });
  }
}

}  // namespace allot::simulation
