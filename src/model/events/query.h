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
inline constexpr int kMostEventFilters = 10'000;  // Jobs, users and kinds together.

// Each takes a comma-separated list.
Result<> add_event_kinds(pb::EventQuery& query, std::string_view list);
Result<> add_event_jobs(pb::EventQuery& query, std::string_view list);
Result<> add_event_users(pb::EventQuery& query, std::string_view list);

pb::Request event_request(const pb::EventQuery& query);
Result<pb::EventPage> event_page_in(const pb::Reply& reply);

// What the selector names of the job: its tasks in an array, its place in a heterogeneous job, or else 0.
// Empty if it names nothing of it.
TaskSet selected_parts(const pb::JobSelector& selector, const pb::Event::Job& job);

}  // namespace allot::model
