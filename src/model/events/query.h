#pragma once

#include <string_view>

#include "base/result.h"
#include "base/task_set.h"
#include "base/time.h"
#include "events.pb.h"

// Asking for events, from a command or over HTTP.
namespace allot::model {

inline constexpr std::string_view kOldestCursor = "oldest";
inline constexpr Duration kLongestEventWait{10'000};

// Each takes a comma-separated list.
Result<> add_event_kinds(pb::EventQuery& query, std::string_view list);
Result<> add_event_jobs(pb::EventQuery& query, std::string_view list);
Result<> add_event_users(pb::EventQuery& query, std::string_view list);

// Refuses filters that name too much.
Result<> check_event_filters(const pb::EventQuery& query);

pb::Request event_request(const pb::EventQuery& query);
Result<pb::EventPage> event_page_in(const pb::Reply& reply);

// Those of an array's tasks in the event that are wanted.
TaskSet tasks_among(const TaskSet& wanted, const pb::Event::Job& job);

// What the selector names of the job: its tasks in an array, its place in a heterogeneous job, or else 0.
// Empty if it names nothing of it. `wanted` is the selector's tasks, parsed.
TaskSet selected_parts(const pb::JobSelector& selector, const TaskSet& wanted, const pb::Event::Job& job);

}  // namespace allot::model
