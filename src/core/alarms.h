#pragma once

#include "core/state.h"

// What happens to a job because time passes: its begin time, its deadline, its warnings and its limit.
namespace allot::core {

void set_alarm(State& state, Job& job);  // For track().
void ring_alarm(State& state, Job& job);

void allow_for_clock_change(State& state, Duration forward);

// Sends the job's --signal ahead of its time, unless it has none or has had it.
bool send_warning_now(State& state, Job& job);

}  // namespace allot::core
