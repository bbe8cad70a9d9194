#pragma once

#include "sched/limits/ask.h"

namespace allot::sched {

// How a request is read, where it can be read in more than one way.
struct Reading {
  bool insists_on_switches = false;
  bool takes_preference = false;
  JobKey only_for{};  // Gives a shape that no other job has.
  Party party{};      // Its limits give the default time, and its QOS may lift the partition's.
  Grants grants{};
};

}  // namespace allot::sched
