#pragma once

#include <string>
#include <string_view>

#include "cluster.pb.h"
#include "events.pb.h"

// What an event says of a record.
namespace allot::model {

pb::Event::Job job_event(const pb::JobRecord& job, const pb::Submission& submission);
pb::Event::Node node_event(const pb::NodeRecord& node);
pb::Event::Reservation reservation_event(const pb::Reservation& reservation);

// Only what job_event() reads.
pb::Submission submission_for_events(const pb::Submission& submission);

pb::Event::Kind kind_of(const pb::Event& event);
std::string event_kind_name(pb::Event::Kind kind);  // job
std::string_view state_of(const pb::Event& event);  // RUNNING, DRAINED or REMOVED

// On one line. docs/events.md lists the keys.
std::string event_json(const pb::Event& event);

}  // namespace allot::model
