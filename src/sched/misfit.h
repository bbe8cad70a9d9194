#pragma once

#include <span>

#include "sched/placement.h"

namespace allot::sched {

// Names the part of a demand that its partition cannot meet even when idle. `offers` are those of the idle
// candidates, less any that could add nothing to the rest.
Error explain_misfit(const Demand& demand, const Partition& partition, const Inventory& inventory,
                     std::span<const Offer> offers);

}  // namespace allot::sched
