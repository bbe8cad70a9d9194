#pragma once

#include "core/explain.h"

namespace allot::core {

// Small changes with each of which the scheduler would start the waiting job at once. Each has been put
// through the checks of an update, as its owner's, and through the scheduler's own test.
std::vector<pb::Suggestion> suggest(const Inquiry& inquiry, const Waiter& waiter);

}  // namespace allot::core
