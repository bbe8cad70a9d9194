#pragma once

#include <deque>

#include "simulation/controller.h"
#include "simulation/machine.h"
#include "simulation/store.h"
#include "simulation/users.h"

namespace allot::simulation {

// All the parts of one run.
struct Cluster {
  explicit Cluster(const Plan& plan);

  World world;
  Variant variant;
  Referee referee;
  Store store;
  Network network;
  Users users;
  std::deque<Controller> controllers;  // One or two.
  std::deque<Machine> machines;

  Machine& machine_named(std::string_view name) { return machines.at(name.back() - '1'); }
};

// Has faults strike at random moments until `end`. The smaller ones are rolled for where they happen.
void plan_faults(Cluster& cluster, Duration end);

}  // namespace allot::simulation
