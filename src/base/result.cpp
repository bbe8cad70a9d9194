#include "base/result.h"

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <system_error>

namespace allot {

std::string_view words_for(Fault fault) {
  switch (fault) {
    case Fault::other: return "";
    case Fault::unreachable: return "Unable to contact slurm controller (connect failure)";
    case Fault::outcome_unknown: return "Socket timed out on send/recv operation";
    case Fault::storage_failed: return "I/O error writing the controller's state";
    case Fault::busy: return "Resource temporarily unavailable";
    case Fault::incompatible_version: return "Incompatible versions of client and server code";
    case Fault::access_denied: return "Access/permission denied";
    case Fault::invalid_user: return "Invalid user id";
    case Fault::invalid_job_id: return "Invalid job id specified";
    case Fault::invalid_partition: return "Invalid partition name specified";
    case Fault::no_default_partition: return "No partition specified or system default partition";
    case Fault::partition_unavailable: return "Required partition not available (inactive or drain)";
    case Fault::partition_in_use: return "Partition is in use";
    case Fault::partition_group_denied: return "User's group not permitted to use this partition";
    case Fault::invalid_node_name: return "Invalid node name specified";
    case Fault::invalid_node_state: return "Invalid node state specified";
    case Fault::invalid_node_count: return "Node count specification invalid";
    case Fault::reason_required:
      return "You must specify a reason when DOWNING or DRAINING a node. Request denied";
    case Fault::node_config_unavailable: return "Requested node configuration is not available";
    case Fault::invalid_gres: return "Invalid generic resource (gres) specification";
    case Fault::invalid_feature: return "Invalid feature specification";
    case Fault::invalid_license: return "Invalid license specification";
    case Fault::invalid_reservation: return "Requested reservation is invalid";
    case Fault::invalid_time_limit: return "Requested time limit is invalid (missing or exceeds some limit)";
    case Fault::invalid_memory: return "Memory required by task is not available";
    case Fault::invalid_task_count: return "More processors requested than permitted";
    case Fault::invalid_account: return "Invalid account or account/partition combination specified";
    case Fault::invalid_qos: return "Invalid qos specification";
    case Fault::invalid_array: return "Invalid job array specification";
    case Fault::invalid_cluster: return "Invalid cluster name";
    case Fault::dependency_problem: return "Job dependency problem";
    case Fault::circular_dependency: return "Circular job dependency";
    case Fault::too_large: return "Pathname of a file, directory or other parameter too long";
    case Fault::queue_full: return "Resource temporarily unavailable";
    case Fault::job_pending: return "Job is pending execution";
    case Fault::job_not_pending: return "Job is no longer pending execution";
    case Fault::job_not_running: return "Job is not running";
    case Fault::job_suspended: return "Job is currently suspended, requested operation disabled";
    case Fault::job_not_suspended: return "Job is not suspended";
    case Fault::job_finished: return "Job has already finished";
    case Fault::job_already_done: return "Job/step already completing or completed";
    case Fault::disabled: return "Requested operation is presently disabled";
    case Fault::not_supported: return "Requested operation not supported on this system";
    case Fault::invalid_topology: return "Requested topology configuration is not available";
    case Fault::reservation_denied: return "Access denied to requested reservation";
    case Fault::reservation_in_use: return "Requested reservation is in use";
    case Fault::reservation_overlap: return "Requested reservation overlaps with another reservation";
    case Fault::reservation_exists: return "Duplicate reservation name";
    case Fault::invalid_grant: return "Invalid job credential";
    case Fault::step_limit: return "Step limit reached for this job";
    case Fault::policy_violation:
      return "Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)";
    case Fault::invalid_wckey: return "Invalid wckey specification";
    case Fault::nothing_changed: return "Data has not changed since time specified";
    case Fault::refused_by_filter: return "Unspecified error";
    case Fault::nodes_busy: return "Requested nodes are busy";
  }
  return "";
}

Failed fail(Fault fault) { return Failed(Error{fault, std::string(words_for(fault))}); }

Failed fail_because(Fault fault, std::string_view explanation) {
  const std::string_view words = words_for(fault);
  return Failed(Error{fault, fmt::format("{}{}{}", words, words.empty() ? "" : ": ", explanation)});
}

Failed fail_errno(std::string_view what) {
  const int cause = errno;
  return fail("{}: {}", what, std::generic_category().message(cause));
}

void invariant_broken(const char* condition, const char* file, int line) {
  fmt::print(stderr, "{}:{}: broken invariant: {}\n", file, line, condition);
  std::abort();
}

}  // namespace allot
