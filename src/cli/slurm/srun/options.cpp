#include "cli/slurm/srun/options.h"

#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "base/signals.h"
#include "base/text.h"
#include "cli/slurm/job_options/dialect.h"
#include "cli/slurm/job_options/setters.h"
#include "model/binding.h"
#include "model/mpi.h"

namespace allot::cli::srun {
namespace {

using job_options::expect_words;
using job_options::JobOptions;
using job_options::StepOptions;

template <auto kMember>
Result<> step_flag(JobOptions& options, std::string_view /*value*/) {
  options.step.*kMember = true;
  return {};
}

template <auto kMember>
Result<> step_text(JobOptions& options, std::string_view value) {
  options.step.*kMember = std::string(value);
  return {};
}

template <auto kMember>
Result<> step_number(JobOptions& options, std::string_view value) {
  options.step.*kMember = parse_number<std::uint32_t>(value);
  if (options.step.*kMember) return {};
  return Failed(Error{job_options::kBadCount, "must be a whole number, 0 or more"});
}

template <auto kMember, auto kParse>
Result<> step_binding(JobOptions& options, std::string_view value) {
  if (value != "help") ALLOT_TRY(kParse(value));
  return step_text<kMember>(options, value);
}

Result<> set_gpu_binding(JobOptions& options, std::string_view value) {
  ALLOT_TRY(model::parse_gpu_binding(value));
  options.step.gpu_binding = value;
  return job_options::pass_on<"SLURM_GPU_BIND">(options, value);
}

Result<> set_tres_binding(JobOptions& options, std::string_view value) {
  ALLOT_ASSIGN(options.step.gpu_binding, model::gpu_binding_in(value));
  return job_options::pass_on<"SLURM_TRES_BIND">(options, value);
}

Result<> set_plane(JobOptions& options, std::string_view method) {
  const char* fallback = std::getenv("SLURM_DIST_PLANESIZE");
  const std::size_t equals = method.find('=');
  if (equals == std::string_view::npos && fallback == nullptr) return fail("expected plane=SIZE");
  ALLOT_ASSIGN(
      const std::uint32_t size,
      job_options::positive_count(equals == std::string_view::npos ? fallback : method.substr(equals + 1)));
  options.step.request.set_distribution(pb::StepRequest::PLANE);
  options.step.request.set_plane_size(size);
  options.variables["SLURM_DIST_PLANESIZE"] = std::to_string(size);
  return job_options::pass_on<"SLURM_DISTRIBUTION">(options, "plane");
}

// NODES[:SOCKETS[:CORES]][,pack|nopack]
Result<> set_distribution(JobOptions& options, std::string_view value) {
  const std::string text = to_lower(value);
  pb::StepRequest& request = options.step.request;
  request.clear_distribution();
  request.clear_plane_size();
  request.clear_pack();
  options.step.cpu_distribution.clear();
  options.variables["SLURM_DISTRIBUTION"] = text;
  for (const std::string_view item : split(text, ',')) {
    const std::string_view method = item.substr(0, item.find(':'));
    ALLOT_TRY(
        expect_words(method, "", {"*", "block", "cyclic", "arbitrary", "plane", "plane=", "pack", "nopack"}));
    if (method.ends_with("pack")) request.set_pack(method == "pack");
    if (method == "block") request.set_distribution(pb::StepRequest::BLOCK);
    if (method == "cyclic") request.set_distribution(pb::StepRequest::CYCLIC);
    if (method == "arbitrary") request.set_distribution(pb::StepRequest::ARBITRARY);
    if (method.starts_with("plane")) ALLOT_TRY(set_plane(options, method));
    if (method == item) continue;
    options.step.cpu_distribution = item.substr(method.size() + 1);
    ALLOT_TRY(model::parse_cpu_distribution(options.step.cpu_distribution));
  }
  return {};
}

Result<> set_exclusive(JobOptions& options, std::string_view value) {
  if (expect_words(value, "", {"user", "mcs", "topo"}))
    return job_options::unsupported_value("a plain --exclusive keeps every other job off the nodes");
  const bool only_job = equals_any_case(value, "allocation");
  ALLOT_ASSIGN(const bool wanted,
               job_options::yes_or_no(only_job || equals_any_case(value, "exclusive") ? "" : value));
  job_options::resources(options).set_exclusive(wanted);
  if (wanted && !only_job) options.step.request.set_exact(true);
  return {};
}

template <auto kSet, bool kValue = true>
Result<> request_flag(JobOptions& options, std::string_view /*value*/) {
  (options.step.request.*kSet)(kValue);
  return {};
}

Result<> set_interactive(JobOptions& options, std::string_view /*value*/) {
  options.step.request.set_kind(pb::StepRequest::INTERACTIVE);
  return {};
}

Result<> set_kill_on_bad_exit(JobOptions& options, std::string_view value) {
  const auto number = parse_number<std::uint32_t>(value);
  ALLOT_ASSIGN(options.step.kills_on_bad_exit, number ? *number != 0 : job_options::yes_or_no(value));
  return {};
}

Result<> set_mpi(JobOptions& options, std::string_view value) {
  if (const auto kind = model::find_mpi_kind(value); !kind && value != "list")
    return Failed(Error{job_options::kPlainRefusal, kind.error().message});
  return step_text<&StepOptions::mpi>(options, value);
}

Result<> set_terminal(JobOptions& options, std::string_view value) {
  options.step.terminal = value.empty() ? STDIN_FILENO : parse_number<std::uint16_t>(value);
  if (options.step.terminal) return {};
  return fail("expected the number of a file descriptor");
}

Result<> set_ignored_signals(JobOptions& options, std::string_view value) {
  constexpr int kAllowed[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2};
  for (const std::string_view name : split_list(value)) {
    const int number = parse_signal(name).value_or(0);
    if (std::ranges::count(kAllowed, number) == 0) return fail("expected INT, QUIT, TERM, HUP, USR1 or USR2");
    options.step.ignored_signals.push_back(number);
  }
  return {};
}

Result<> set_profile(JobOptions& options, std::string_view value) {
  if (!equals_any_case(value, "none"))
    options.warnings.emplace_back("--profile has no effect: no profiles are kept");
  return {};
}

Result<> refuse_libraries(JobOptions& /*options*/, std::string_view value) {
  ALLOT_ASSIGN(const bool wanted, job_options::yes_or_no(value));
  if (wanted) return job_options::unsupported_value("copy the libraries with sbcast");
  return {};
}

// clang-format off
constexpr job_options::Row kOwnRows[] = {
    {{"jobid", 0, "ID", "", "run in this job, and not in SLURM_JOB_ID or a new one"}, step_text<&StepOptions::job>},
    {{"het-group|pack-group", 0, "LIST", "", "run in these components of the job: 1, 0,2 or 1-3"},
     step_text<&StepOptions::components>},
    {{"relative", 'r', "N", "", "begin at the job's node N, counting from 0"}, step_number<&StepOptions::relative>},
    {{"exact", 0, "", "SLURM_EXACT", "take only the CPUs asked for, and leave the rest to other steps"},
     request_flag<&pb::StepRequest::set_exact>},
    {{"whole", 0, "", "", "take all of the job's CPUs on the step's nodes, even with -c"},
     request_flag<&pb::StepRequest::set_exact, false>},
    {{"exclusive", 0, "[allocation]", "SLURM_EXCLUSIVE", "whole nodes for a new job, and --exact for the step"},
     set_exclusive},
    {{"overlap", 0, "", "SLURM_OVERLAP", "share resources with the job's other steps"},
     request_flag<&pb::StepRequest::set_overlap>},
    {{"external-launcher", 0, "", "", "see all of the job, and hold nothing: for mpirun's daemons"},
     request_flag<&pb::StepRequest::set_is_launcher>},
    {{"interactive", 0, "", "", "salloc's shell on the job's first node"}, set_interactive},
    {{"distribution", 'm', "METHOD", "SLURM_DISTRIBUTION", "block, cyclic, plane=N or arbitrary[:SOCKETS[:CORES]][,pack]"},
     set_distribution},
    {{"multi-prog", 0, "", "", "COMMAND is a file that names each rank's program"},
     step_flag<&StepOptions::has_program_file>},
    {{"mpi", 0, "TYPE", "SLURM_MPI_TYPE", "pmix, pmi2, none or list"}, set_mpi},
    {{"cpu-bind|cpu_bind", 0, "TYPE", "SLURM_CPU_BIND", "bind tasks to CPUs; help lists the types"},
     step_binding<&StepOptions::cpu_binding, model::parse_cpu_binding>},
    {{"mem-bind", 0, "TYPE", "SLURM_MEM_BIND", "bind tasks to NUMA nodes; help lists the types"},
     step_binding<&StepOptions::memory_binding, model::parse_memory_binding>},
    {{"gpu-bind", 0, "TYPE", "SLURM_GPU_BIND", "none, closest, per_task:N, single:N, map_gpu:LIST or mask_gpu:LIST"},
     set_gpu_binding},
    {{"tres-bind", 0, "gres/gpu:TYPE", "SLURM_TRES_BIND", "the same"}, set_tres_binding},

    {{"input", 'i', "WHERE", "SRUN_INPUT", "all, none, a rank, a file, or a pattern with %t, %n or %N"},
     job_options::verbatim<&pb::Invocation::mutable_input_pattern>},
    {{"output", 'o', "WHERE", "SRUN_OUTPUT", "likewise"}, job_options::verbatim<&pb::Invocation::mutable_output_pattern>},
    {{"error", 'e', "WHERE", "SRUN_ERROR", "likewise; with the output if only that is given"},
     job_options::verbatim<&pb::Invocation::mutable_error_pattern>},
    {{"label", 'l', "", "SLURM_LABELIO", "put the rank before each line"}, step_flag<&StepOptions::labels>},
    {{"unbuffered", 'u', "", "SLURM_UNBUFFEREDIO", "pass output on as it comes, not in whole lines"},
     step_flag<&StepOptions::unbuffered>},
    {{"pty", 0, "[FD]", "", "give rank 0 a terminal"}, set_terminal},
    {{"preserve-env", 'E', "", "", "leave SLURM_NTASKS and SLURM_NNODES as they are"},
     step_flag<&StepOptions::keeps_job_size>},
    {{"bcast", 0, "[PATH]", "SLURM_BCAST", "copy the program to the nodes first"}, step_text<&StepOptions::copy_to>},

    {{"prolog", 0, "PROGRAM", "SLURM_PROLOG", "run here before the step; none overrides SrunProlog"},
     step_text<&StepOptions::prolog>},
    {{"epilog", 0, "PROGRAM", "SLURM_EPILOG", "run here after it"}, step_text<&StepOptions::epilog>},
    {{"task-prolog", 0, "PROGRAM", "SLURM_TASK_PROLOG", "run before each task"}, step_text<&StepOptions::task_prolog>},
    {{"task-epilog", 0, "PROGRAM", "SLURM_TASK_EPILOG", "run after each task"}, step_text<&StepOptions::task_epilog>},

    {{"kill-on-bad-exit", 'K', "[0|1]", "SLURM_KILL_BAD_EXIT", "end the step when a task fails"}, set_kill_on_bad_exit},
    {{"wait", 'W', "SECONDS", "SLURM_WAIT", "end the step this long after its first task ends"},
     step_number<&StepOptions::wait_seconds>},
    {{"disable-status", 'X', "", "SLURM_DISABLE_STATUS", "pass Ctrl-C to the tasks"},
     step_flag<&StepOptions::passes_interrupts>},
    {{"quit-on-interrupt", 0, "", "", "end the step at the first Ctrl-C"}, step_flag<&StepOptions::quits_on_interrupt>},
    {{"ignore-signals", 0, "LIST", "", "take no notice of these"}, set_ignored_signals},
    {{"test-only", 0, "", "", "say when and where the job would start, and run nothing"},
     set_flag<&JobOptions::test_only>},

    {{"cpu-freq", 0, "FREQUENCY", "SLURM_CPU_FREQ_REQ", "has no effect, and says so"},
     job_options::warn<"--cpu-freq has no effect: frequencies are left as they are">},
    {{"gpu-freq", 0, "FREQUENCY", "SLURM_GPU_FREQ", "has no effect, and says so"},
     job_options::warn<"--gpu-freq has no effect: frequencies are left as they are">},
    {{"network", 0, "TYPE", "SLURM_NETWORK", "has no effect, and says so"},
     job_options::warn<"--network has no effect: no interconnect is managed">},
    {{"profile", 0, "TYPES", "SLURM_PROFILE", "has no effect, and says so"}, set_profile},
    {{"slurmd-debug", 0, "LEVEL", "", "not needed: a node's errors always reach standard error"}, not_needed},
    {{"compress", 0, "[TYPE]", "", "not needed: the same file arrives"}, not_needed},
    {{"msg-timeout", 0, "SECONDS", "", "not needed: a launch waits for as long as its nodes are up"}, not_needed},
    {{"threads", 'T', "N", "", "not needed: srun has one"}, not_needed},
    {{"treewidth", 0, "N", "", "not needed: the agents fan out by TreeWidth"}, not_needed},
    {{"send-libs", 0, "[no]", "SLURM_SEND_LIBS", "only no: libraries are not copied"}, refuse_libraries},
    {{"bcast-exclude", 0, "PATHS", "", "not needed: libraries are not copied"}, not_needed},
    {{"async"}},
    {{"parsable"}},
    {{"no-allocate", 'Z'}},
    {{"wait-for-children"}},
};

// Of several names, the last wins.
constexpr job_options::Variable kVariables[] = {
    {"account", "SLURM_ACCOUNT"}, {"acctg-freq", "SLURM_ACCTG_FREQ"}, {"bb", "SLURM_BURST_BUFFER"},
    {"chdir", "SLURM_WORKING_DIR|SLURM_REMOTE_CWD"}, {"clusters", "SLURM_CLUSTERS"},
    {"constraint", "SLURM_CONSTRAINT"}, {"container", "SRUN_CONTAINER"}, {"container-id", "SRUN_CONTAINER_ID"},
    {"container-type", "SRUN_CONTAINER_TYPE"}, {"core-spec", "SLURM_CORE_SPEC"},
    {"cpus-per-gpu", "SLURM_CPUS_PER_GPU"}, {"cpus-per-task", "SLURM_CPUS_PER_TASK"},
    {"dependency", "SLURM_DEPENDENCY"}, {"export", "SLURM_EXPORT_ENV|SRUN_EXPORT_ENV"}, {"gpus", "SLURM_GPUS"},
    {"gpus-per-node", "SLURM_GPUS_PER_NODE"}, {"gpus-per-task", "SLURM_GPUS_PER_TASK"},
    {"gres", "SLURM_GRES"}, {"gres-flags", "SLURM_GRES_FLAGS"}, {"hint", "SLURM_HINT"},
    {"immediate", "SLURM_IMMEDIATE"}, {"job-name", "SLURM_JOB_NAME"}, {"mem", "SLURM_MEM_PER_NODE"},
    {"mem-per-cpu", "SLURM_MEM_PER_CPU"}, {"mem-per-gpu", "SLURM_MEM_PER_GPU"}, {"no-kill", "SLURM_NO_KILL"},
    {"nodes", "SLURM_NNODES|SLURM_JOB_NUM_NODES"}, {"ntasks", "SLURM_NPROCS|SLURM_NTASKS"},
    {"ntasks-per-core", "SLURM_NTASKS_PER_CORE"}, {"ntasks-per-gpu", "SLURM_NTASKS_PER_GPU"},
    {"ntasks-per-node", "SLURM_NTASKS_PER_NODE"}, {"ntasks-per-socket", "SLURM_NTASKS_PER_SOCKET"},
    {"oom-kill-step", "SLURM_OOMKILLSTEP"}, {"open-mode", "SLURM_OPEN_MODE"}, {"overcommit", "SLURM_OVERCOMMIT"},
    {"partition", "SLURM_PARTITION"}, {"power", "SLURM_POWER"}, {"qos", "SLURM_QOS"},
    {"reservation", "SLURM_RESERVATION"}, {"resv-ports", "SLURM_RESV_PORTS"}, {"segment", "SRUN_SEGMENT_SIZE"},
    {"signal", "SLURM_SIGNAL"}, {"spread-job", "SLURM_SPREAD_JOB"}, {"switches", "SLURM_REQ_SWITCH"},
    {"thread-spec", "SLURM_THREAD_SPEC"}, {"threads-per-core", "SLURM_THREADS_PER_CORE"},
    {"time", "SLURM_TIMELIMIT"}, {"tres-per-task", "SLURM_TRES_PER_TASK"},
    {"use-min-nodes", "SLURM_USE_MIN_NODES"}, {"verbose", "SLURM_DEBUG"}, {"wait4switch", "SLURM_WAIT4SWITCH"},
    {"wckey", "SLURM_WCKEY"}};
// clang-format on

}  // namespace

const job_options::Table& option_table() {
  static const std::vector<job_options::Row> rows = job_options::dialect_rows(
      kOwnRows, kVariables,
      {"batch", "export-file", "get-user-env", "kill-on-invalid-dep", "wait-all-nodes"});
  static const job_options::Table table(rows);
  return table;
}

}  // namespace allot::cli::srun
