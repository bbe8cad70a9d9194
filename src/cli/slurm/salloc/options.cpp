#include "cli/slurm/salloc/options.h"

#include "base/signals.h"
#include "cli/slurm/job_options/dialect.h"

namespace allot::cli::salloc {
namespace {

using job_options::JobOptions;

template <bool kRings>
Result<> set_bell(JobOptions& options, std::string_view /*value*/) {
  options.shell.rings_bell = kRings;
  return {};
}

Result<> set_no_shell(JobOptions& options, std::string_view /*value*/) {
  options.request.set_holder(pb::JobRequest::NOBODY);
  return {};
}

Result<> set_kill_signal(JobOptions& options, std::string_view value) {
  options.shell.kill_signal = value.empty() ? 0 : parse_signal(value);
  if (options.shell.kill_signal) return {};
  return fail("expected a signal's name or number");
}

// clang-format off
constexpr job_options::Row kOwnRows[] = {
    {{"no-shell", 0, "", "", "run no command, and leave the job until it is cancelled"}, set_no_shell},
    {{"kill-command", 'K', "[SIGNAL]", "SALLOC_KILL_CMD", "signal the command if the job is taken away"},
     set_kill_signal},
    {{"bell", 0, "", "SALLOC_BELL", "ring when the job is granted, even after less than ten seconds"}, set_bell<true>},
    {{"no-bell", 0, "", "SALLOC_NO_BELL", "never ring"}, set_bell<false>},
};

constexpr job_options::Variable kVariables[] = {
    {"account", "SALLOC_ACCOUNT"}, {"acctg-freq", "SALLOC_ACCTG_FREQ"}, {"bb", "SALLOC_BURST_BUFFER"},
    {"clusters", "SLURM_CLUSTERS|SALLOC_CLUSTERS"}, {"constraint", "SALLOC_CONSTRAINT"},
    {"container", "SALLOC_CONTAINER"}, {"container-id", "SALLOC_CONTAINER_ID"},
    {"container-type", "SALLOC_CONTAINER_TYPE"}, {"core-spec", "SALLOC_CORE_SPEC"},
    {"cpus-per-gpu", "SALLOC_CPUS_PER_GPU"}, {"exclusive", "SALLOC_EXCLUSIVE"}, {"gpu-bind", "SALLOC_GPU_BIND"},
    {"gpu-freq", "SALLOC_GPU_FREQ"}, {"gpus", "SALLOC_GPUS"}, {"gpus-per-node", "SALLOC_GPUS_PER_NODE"},
    {"gpus-per-task", "SALLOC_GPUS_PER_TASK"}, {"gres", "SALLOC_GRES"}, {"gres-flags", "SALLOC_GRES_FLAGS"},
    {"hint", "SLURM_HINT|SALLOC_HINT"}, {"immediate", "SALLOC_IMMEDIATE"}, {"mem", "SALLOC_MEM_PER_NODE"},
    {"mem-bind", "SALLOC_MEM_BIND"}, {"mem-per-cpu", "SALLOC_MEM_PER_CPU"}, {"mem-per-gpu", "SALLOC_MEM_PER_GPU"},
    {"network", "SALLOC_NETWORK"}, {"no-kill", "SALLOC_NO_KILL"}, {"overcommit", "SALLOC_OVERCOMMIT"},
    {"partition", "SALLOC_PARTITION"}, {"power", "SALLOC_POWER"}, {"profile", "SALLOC_PROFILE"},
    {"qos", "SALLOC_QOS"}, {"reservation", "SALLOC_RESERVATION"}, {"segment", "SALLOC_SEGMENT_SIZE"},
    {"signal", "SALLOC_SIGNAL"}, {"spread-job", "SALLOC_SPREAD_JOB"}, {"switches", "SALLOC_REQ_SWITCH"},
    {"thread-spec", "SALLOC_THREAD_SPEC"}, {"threads-per-core", "SALLOC_THREADS_PER_CORE"},
    {"time", "SALLOC_TIMELIMIT"}, {"tres-bind", "SALLOC_TRES_BIND"}, {"tres-per-task", "SALLOC_TRES_PER_TASK"},
    {"use-min-nodes", "SALLOC_USE_MIN_NODES"}, {"verbose", "SALLOC_DEBUG"},
    {"wait-all-nodes", "SALLOC_WAIT_ALL_NODES"}, {"wait4switch", "SALLOC_WAIT4SWITCH"}, {"wckey", "SALLOC_WCKEY"}};
// clang-format on

}  // namespace

const job_options::Table& option_table() {
  static const std::vector<job_options::Row> rows =
      job_options::dialect_rows(kOwnRows, kVariables,
                                {"batch", "error", "export", "export-file", "get-user-env", "input",
                                 "kill-on-invalid-dep", "open-mode", "output", "propagate"});
  static const job_options::Table table(rows);
  return table;
}

}  // namespace allot::cli::salloc
