#pragma once

#include "api/requests/job_draft.h"

// The fields of a job_desc_msg that no one option of sbatch reads.
namespace allot::api::requests {

Result<> read_arguments(JobDraft& draft, const In& in);
Result<> read_environment(JobDraft& draft, const In& in);
Result<> read_limits(JobDraft& draft, const In& in);
Result<> read_work_dir(JobDraft& draft, const In& in);
Result<> read_job_id(JobDraft& draft, const In& in);

Result<> read_flags(JobDraft& draft, const In& in);
Result<> read_sharing(JobDraft& draft, const In& in);
Result<> read_profile(JobDraft& draft, const In& in);
Result<> read_mail_types(JobDraft& draft, const In& in);
Result<> read_warning_flags(JobDraft& draft, const In& in);
Result<> read_warning_signal(JobDraft& draft, const In& in);

Result<> read_begin_time(JobDraft& draft, const In& in);
Result<> read_deadline(JobDraft& draft, const In& in);
Result<> read_end_time(JobDraft& draft, const In& in);
Result<> read_hold(JobDraft& draft, const In& in);
Result<> read_priority(JobDraft& draft, const In& in);
Result<> read_nice(JobDraft& draft, const In& in);
Result<> read_site_factor(JobDraft& draft, const In& in);

Result<> read_minimum_nodes(JobDraft& draft, const In& in);
Result<> read_maximum_nodes(JobDraft& draft, const In& in);
Result<> read_minimum_cpus(JobDraft& draft, const In& in);
Result<> read_tres_per_job(JobDraft& draft, const In& in);
Result<> read_tres_per_node(JobDraft& draft, const In& in);

// Gives an option what `gres/gpu:a100=2` says of GPUs.
Result<> choose_for_gpus(JobDraft& draft, std::string_view option, const In& in);

}  // namespace allot::api::requests
