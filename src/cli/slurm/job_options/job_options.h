#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/options.h"
#include "cli/about.h"
#include "job.pb.h"

// The options that describe a job, in tables by theme. Each command that submits jobs picks its themes.
namespace allot::cli::job_options {

struct JobOptions {
  pb::JobRequest request;
  std::map<std::string, std::string, std::less<>> variables;  // For the job's environment, and so its steps.
  std::vector<std::string> warnings;

  // What complete() turns into fields of the request, once every option is known.
  std::string hint;

  std::string exports = "ALL";
  std::string export_file;
  std::string clusters;
  std::optional<std::string> wrap;
  bool ignore_pbs = false;
  bool parsable = false;
  bool quiet = false;
  bool test_only = false;
  bool verbose = false;
  bool wait = false;
  Topic topic = Topic::none;
};

// A row's `apply` fails with the cause alone. apply_choices() puts Slurm's words and the option before it.
using Row = Option<JobOptions>;
using Table = OptionTable<JobOptions>;

std::span<const Row> identity_rows();    // Who and what for: name, account, mail.
std::span<const Row> scheduling_rows();  // Where and when: partition, limits, dependencies.
std::span<const Row> node_rows();        // Which nodes.
std::span<const Row> task_rows();        // Tasks, CPUs and memory.
std::span<const Row> device_rows();      // GPUs, other generic resources and licences.
std::span<const Row> step_rows();        // Defaults for the job's steps.
std::span<const Row> process_rows();     // Directory, streams, environment and limits.

// Works out the fields that follow from several options, and refuses those that contradict each other.
Result<> complete(JobOptions& options);

}  // namespace allot::cli::job_options
