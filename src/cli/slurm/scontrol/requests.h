#pragma once

#include <span>

#include "base/time.h"
#include "cli/slurm/scontrol/keywords.h"
#include "client.pb.h"

// From typed words to requests, with no controller involved.
namespace allot::cli::scontrol {

// Job ids and lists of them, `JobName=NAME`, and for a requeue `Incomplete`.
Result<pb::JobAction> parse_job_action(pb::JobAction::Verb verb, Arguments words);

// Adds a comma-separated list of job ids to a filter.
Result<> add_jobs(pb::JobFilter& filter, std::string_view list);

struct ParsedJobUpdate {
  pb::JobUpdate update;
  std::vector<std::string> warnings;
};

Result<ParsedJobUpdate> parse_job_update(std::span<const Assignment> assignments);
Result<pb::NodeUpdate> parse_node_update(std::span<const Assignment> assignments);
Result<pb::ReservationChange> parse_reservation_change(pb::PartitionChange::Verb verb,
                                                       std::span<const Assignment> assignments, Time now);

// The keys that those take, for the help.
std::vector<std::string_view> job_key_names();
std::vector<std::string_view> node_key_names();
std::vector<std::string_view> reservation_key_names();

}  // namespace allot::cli::scontrol
