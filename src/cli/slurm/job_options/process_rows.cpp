#include "base/text.h"
#include "cli/slurm/job_options/setters.h"

namespace allot::cli::job_options {
namespace {

Result<> set_open_mode(JobOptions& options, std::string_view value) {
  const bool append = starts_with_any_case("append", value);
  if (append == starts_with_any_case("truncate", value)) return fail("expected append or truncate");
  invocation(options).set_append_output(append);
  return pass_on<"SLURM_OPEN_MODE">(options, append ? "a" : "t");
}

// Older releases took a timeout and a mode here, as in 10L.
Result<bool> login_wanted(std::string_view text) {
  if (text.find_first_not_of("0123456789SsLl") == std::string_view::npos) return true;
  return yes_or_no(text);
}

Result<> set_propagated_limits(JobOptions& options, std::string_view value) {
  invocation(options).set_propagate(value.empty() ? "ALL" : to_upper(value));
  return {};
}

constexpr Row kProcessRows[] = {
    {{"chdir", 'D', "DIRECTORY", "", "start there"}, verbatim<&pb::Invocation::mutable_work_dir>},
    {{"input", 'i', "PATTERN", "SBATCH_INPUT", "standard input; /dev/null if not given"},
     verbatim<&pb::Invocation::mutable_input_pattern>},
    {{"output", 'o', "PATTERN", "SBATCH_OUTPUT", "standard output, with %j, %x, %u, %A, %a and %N filled in"},
     verbatim<&pb::Invocation::mutable_output_pattern>},
    {{"error", 'e', "PATTERN", "SBATCH_ERROR", "standard error; with the output if not given"},
     verbatim<&pb::Invocation::mutable_error_pattern>},
    {{"open-mode", 0, "append|truncate", "SBATCH_OPEN_MODE", "how to open those two"}, set_open_mode},
    {{"export", 0, "LIST", "SBATCH_EXPORT", "which variables to pass: ALL, NONE, NIL, NAME or NAME=VALUE"},
     set_text<&JobOptions::exports>},
    {{"export-file", 0, "FILE|FD", "", "take the variables from there, each ended by a NUL"},
     set_text<&JobOptions::export_file>},
    {{"get-user-env", 0, "[yes|no]", "SBATCH_GET_USER_ENV", "start from your login environment on the node"},
     parsed<&pb::Invocation::set_login_environment, login_wanted>},
    {{"propagate", 0, "[LIMITS]", "", "which of your ulimits apply: ALL, NONE, STACK, NOFILE, ..."},
     set_propagated_limits},
    {{"container", 0, "BUNDLE", "SBATCH_CONTAINER"}},
    {{"container-id", 0, "ID", "SBATCH_CONTAINER_ID"}},
    {{"container-type", 0, "TYPE", "SBATCH_CONTAINER_TYPE"}},
};

}  // namespace

std::span<const Row> process_rows() { return kProcessRows; }

}  // namespace allot::cli::job_options
