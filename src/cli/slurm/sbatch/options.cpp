#include "cli/slurm/sbatch/options.h"

#include "base/text.h"
#include "cli/slurm/job_options/setters.h"

namespace allot::cli::sbatch {
namespace {

using job_options::JobOptions;

Result<> allow_requeue(JobOptions& options, std::string_view value) {
  if (equals_any_case(value, "expedite")) {
    options.warnings.emplace_back(
        "--requeue=expedite allows a requeue, but does not raise the job's priority");
    value = {};
  }
  return job_options::parsed<&pb::JobRequest::set_requeue, job_options::yes_or_no>(options, value);
}

Result<> forbid_requeue(JobOptions& options, std::string_view /*value*/) {
  options.request.set_requeue(false);
  return {};
}

constexpr job_options::Row kBatchRows[] = {
    {{"wrap", 0, "COMMAND", "", "run this with sh, in place of a script"}, set_text<&JobOptions::wrap>},
    {{"array", 'a', "INDEXES[%N]", "SBATCH_ARRAY_INX",
      "a task for each of 0-9 or 1,5-20:5, with N running at most"},
     job_options::verbatim<&pb::JobRequest::mutable_array>},
    {{"requeue", 0, "[expedite]", "SBATCH_REQUEUE", "the job may be started again from the top"},
     allow_requeue},
    {{"no-requeue", 0, "", "SBATCH_NO_REQUEUE", "it may not"}, forbid_requeue},
    {{"ignore-pbs", 0, "", "SBATCH_IGNORE_PBS", "take #PBS and #BSUB lines as plain comments"},
     set_flag<&JobOptions::ignore_pbs>},
    {{"wait", 'W', "", "SBATCH_WAIT", "return when the job ends, with its exit status"},
     set_flag<&JobOptions::wait>},
    {{"test-only", 0, "", "", "say when and where the job would start, and submit nothing"},
     set_flag<&JobOptions::test_only>},
    {{"parsable", 0, "", "", "print the bare id; with --clusters, ID;CLUSTER"},
     set_flag<&JobOptions::parsable>},
    {{"quiet", 'Q', "", "", "print only errors"}, set_flag<&JobOptions::quiet>},
    {{"verbose", 'v', "", "SBATCH_DEBUG", "list the options given, and where each came from"},
     set_flag<&JobOptions::verbose>},
    {{"help", 'h', "", "", "show this list"}, ask_about<Topic::help>},
    {{"usage", 0, "", "", "show a short summary"}, ask_about<Topic::usage>},
    {{"version", 'V', "", "", "show the Slurm release that this follows"}, ask_about<Topic::version>},
};

job_options::Table build_table() {
  job_options::Table table(kBatchRows);
  for (const auto theme : {job_options::identity_rows, job_options::scheduling_rows, job_options::node_rows,
                           job_options::task_rows, job_options::device_rows, job_options::process_rows,
                           job_options::step_rows}) {
    table.add(theme());
  }
  return table;
}

}  // namespace

const job_options::Table& option_table() {
  static const job_options::Table table = build_table();
  return table;
}

}  // namespace allot::cli::sbatch
