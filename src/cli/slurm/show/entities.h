#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "cli/slurm/show/show.h"
#include "cli/slurm/view/job_view.h"

// What can be shown. Each function returns the exit status.
namespace allot::cli::show {

struct Query {
  Client& client;
  const Style& style;
  std::optional<std::string> name;  // Absent: all of them.
  Arguments words;                  // All that follow the entity.
};

int show_jobs(const Query& query);
int show_steps(const Query& query);
int show_nodes(const Query& query);
int show_aliases(const Query& query);
int show_partitions(const Query& query);
int show_assoc_mgr(const Query& query);
int show_config(const Query& query);
int show_licenses(const Query& query);
int show_reservations(const Query& query);
int show_topology(const Query& query);
int show_daemons(const Query& query);
int show_hostnames(const Query& query);
int show_hostlist(const Query& query);
int show_sorted_hostlist(const Query& query);

// With --json.
Result<> print_jobs_json(const Query& query);
Result<> print_steps_json(const Query& query);
Result<> print_nodes_json(const Query& query);
Result<> print_partitions_json(const Query& query);
Result<> print_licenses_json(const Query& query);
Result<> print_reservations_json(const Query& query);

std::string describe_job(const view::JobView& job, const Style& style);
std::string describe_step(const view::JobView& step, const Style& style);

// All jobs, or those that the query names, one of which must be in the queue.
Result<> load_jobs(const Query& query, pb::JobQuery wanted, view::JobList& list);
int report_load_failure(const Query& query, std::string_view call, const Error& error);

// `Node n1 not found` and `No jobs in the system` go to standard output, as in Slurm.
int report_not_found(const Query& query, std::string_view kind, std::string_view name);
int report_none(const Query& query, std::string_view kinds);

}  // namespace allot::cli::show
