#include "base/text.h"
#include "model/file_pattern.h"
#include "model/job_facts.h"
#include "model/step.h"

namespace allot::model {

std::string stream_path(Stream stream, const pb::JobRecord& job, const pb::Submission& submission) {
  const pb::Invocation& invocation = submission.request().invocation();
  std::string_view pattern =
      stream == Stream::input ? invocation.input_pattern() : invocation.output_pattern();
  if (stream == Stream::error && !invocation.error_pattern().empty()) pattern = invocation.error_pattern();
  if (equals_any_case(pattern, "none") || (pattern.empty() && stream == Stream::input)) return "/dev/null";
  if (pattern.empty()) pattern = job.has_array_id() ? "slurm-%A_%a.out" : "slurm-%j.out";

  FileFacts facts{.job_id = job.id(),
                  .attempt = job.attempt(),
                  .step = kBatchStep,
                  .user = submission.user(),
                  .job_name = submission.request().name()};
  if (job.has_array_id()) facts.array_id = job.array_id();
  if (job.has_array_task()) facts.array_task = job.array_task();
  if (!job.allocation().shares().empty()) facts.node = job.allocation().shares(0).node();
  return expand_file_pattern(pattern, facts, invocation.work_dir());
}

}  // namespace allot::model
