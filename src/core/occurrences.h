#pragma once

#include "core/state.h"

// When a reservation is in force. One that repeats by the day or the week keeps its local time of day.
namespace allot::core {

// The occurrence in its record or, if it floats, where that has moved to by `at`.
sched::Interval present_occurrence(const pb::Reservation& record, Time at);

// The first occurrence that ends after `time`, if any does.
std::optional<sched::Interval> occurrence_after(const State& state, const pb::Reservation& record, Time time);

// The present occurrence, and as many more as the scheduler could need before that one ends. The last of
// several is endless: it stands for all the rest, so that no job is planned for after it.
std::vector<sched::Interval> coming_occurrences(const State& state, const pb::Reservation& record);

// Whether two reservations will ever be in force together.
bool coincide(const State& state, const pb::Reservation& one, const pb::Reservation& other);

// The least time from one start to the next. It must repeat.
Duration repeat_period(const pb::Reservation& record);

// The scheduler is told where a floating reservation is once in each of these.
using FloatTick = std::chrono::minutes;

}  // namespace allot::core
