#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/slurm/job_options/job_options.h"

// What a job takes over from the process that submits it.
namespace allot::cli::job_options {

// Inside a job, removes from this process's environment the variables that describe that job, so that they
// neither steer the submission nor reach the new job. Settings such as SLURM_TIME_FORMAT stay.
void forget_enclosing_job();

// This process's NAME=value entries.
std::vector<std::string_view> own_environment();

// The job's environment as Submit.environment wants it: what --export and --export-file choose of
// `inherited`, and the options' own variables. Turns on the login environment where --export implies it.
Result<std::string> job_environment(JobOptions& options, std::span<const std::string_view> inherited);

// Adds the directories, host, session, umask, resource limits and nice value.
Result<> describe_submitter(JobOptions& options);

}  // namespace allot::cli::job_options
