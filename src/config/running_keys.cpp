#include "config/running_keys.h"

#include "config/running_values.h"

namespace allot::config {
namespace running {
namespace {

using Rule = Key<ClusterDraft>;
using model::StepPolicy;
using pb::HealthPolicy;
using pb::HookPolicy;

constexpr Verdict kNoFrequency = lacking("clock frequencies are left alone");
constexpr Verdict kNoLabels = lacking("jobs get no security labels");
constexpr Verdict kNoPolling = lacking("memory is limited only by ConstrainRAMSpace in cgroup.conf");
constexpr Verdict kNoFabric = lacking("no network is set up for a step");
constexpr Verdict kNoLibraries = lacking("a program's libraries are not sent with it");
constexpr Verdict kAsIfUnset = lacking("jobs are launched as if it were not set");

constexpr Rule kTaskPlugins[] = {
    {"task/affinity|affinity", task_affinity},
    {"task/cgroup|cgroup", task_cgroup},
    {"task/cray|task/cray_aries", kRetired},
};

constexpr std::string_view kBindingWords[] = {"none", "sockets", "cores", "threads", "verbose"};

template <std::size_t kWord>
Result<Verdict> binding_word(ClusterDraft& cluster, std::string_view /*value*/) {
  return add_default_binding(cluster, kBindingWords[kWord]);
}

constexpr Rule kTaskParameters[] = {
    {"None", binding_word<0>},
    {"Sockets", binding_word<1>},
    {"Cores", binding_word<2>},
    {"Threads", binding_word<3>},
    {"Verbose", binding_word<4>},
    {"Autobind", autobind},
    {"OOMKillStep", oom_kills_step},
    {"SlurmdOffSpec", needless("no cores are kept from jobs")},
    {"SlurmdSpecOverride", lacking("a node's size is the declared one, whatever cgroup its agent is in")},
    {"Sched|Cpusets|Boards", kRetired},
};

constexpr Rule kGatherParameters[] = {
    {"OverMemoryKill", kNoPolling},
    {"NoOverMemoryKill", kAlwaysSo},
    {"DisableGPUAcct", skip_gpu_use},
    {"no_file_cache|NoShared|UsePss", lacking("memory use is measured in one way")},
};

constexpr Rule kPrologFlags[] = {
    {"Alloc|DeferBatch", kAlwaysSo},
    {"Contain", contain},
    {"RunInJob", run_in_job},
    {"Serial", serial_hooks},
    {"X11", x11_flag},
    {"NoHold", lacking("salloc always waits for the prolog")},
    {"ForceRequeueOnFail", lacking("a job that may not be requeued ends if its prolog fails")},
};

constexpr Rule kLaunchParameters[] = {
    {"use_interactive_step", turn<&ClusterDraft::steps, &StepPolicy::use_interactive_step>},
    {"disable_send_gids|send_gids|enable_nss_slurm",
     lacking("the controller always resolves a job's groups")},
    {"batch_step_set_cpu_freq|interactive_step_set_cpu_freq", kNoFrequency},
    {"mpir_use_nodeaddr", lacking("srun has no interface for parallel debuggers")},
    {"test_exec", lacking("a program is looked for only on the nodes that run it")},
    {"cray_net_exclusive", kNoFabric},
    {"srun_exclusive_allocation|slurmstepd_memlock|slurmstepd_memlock_all|lustre_no_flush|mem_sort|"
     "ulimit_pam_adopt",
     kAsIfUnset},
};

constexpr Rule kMpiParameters[] = {
    {"ports", lacking("no ports are reserved for a step; pmi2 and pmix need none")},
    {"disable_slurm_hydra_bootstrap", needless("no variables are set for Hydra")},
};

constexpr Rule kBcastParameters[] = {
    {"DestDir", step_text<&StepPolicy::bcast_destination>},
    {"Compression", needless("a file arrives the same without")},
    {"send_libs", kNoLibraries},
};

// A key comes after those whose values it overrules or depends on.
constexpr Rule kRunningKeys[] = {
    // Containment.
    Rule{"ProctrackType", process_tracking}.shows("proctrack/linuxproc"),
    Rule{"TaskPlugin", kTaskPlugins}.shows(kUnset),
    Rule{"TaskPluginParam", kTaskParameters}.shows(kUnset),
    Rule{"NamespaceType|JobContainerType", namespace_type}.shows(show_namespace_type),
    Rule{"JobAcctGatherType", needless("every step's use is measured")}.shows("jobacct_gather/none"),
    Rule{"JobAcctGatherFrequency", sampling}.shows(show_sampling),
    Rule{"JobAcctGatherParams", kGatherParameters}.shows(kUnset),
    Rule{"AcctGatherEnergyType", energy_type}.shows(kUnset),
    Rule{"MemLimitEnforce", kNoPolling}.unless(kOff),
    Rule{"VSizeFactor", lacking("virtual memory is not limited")}.unless("0"),
    Rule{"UsePAM", lacking("jobs do not pass through PAM")}.unless(kOff),
    {"MCSPlugin", kNoLabels},
    {"MCSParameters", kNoLabels},
    {"CpuFreqDef", kNoFrequency},
    {"CpuFreqGovernors", kNoFrequency},
    {"GpuFreqDef", kNoFrequency},

    // Site programs.
    Rule{"Prolog", add_prolog}.repeats().shows(show_prologs).shows(kUnset),
    Rule{"Epilog", add_epilog}.repeats().shows(show_epilogs).shows(kUnset),
    Rule{"PrologSlurmctld", add_controller_hook<&model::ControllerHooks::prologs>}
        .repeats()
        .shows(show_controller_hooks<&model::ControllerHooks::prologs>)
        .shows(kUnset),
    Rule{"EpilogSlurmctld", add_controller_hook<&model::ControllerHooks::epilogs>}
        .repeats()
        .shows(show_controller_hooks<&model::ControllerHooks::epilogs>)
        .shows(kUnset),
    Rule{"PrologFlags", kPrologFlags}.shows(kUnset),
    Rule{"PrologEpilogTimeout", hook_timeout<true, true>}.shows("UNLIMITED"),
    Rule{"PrologTimeout", hook_timeout<true, false>}.shows(show_prolog_timeout),
    Rule{"EpilogTimeout", hook_timeout<false, true>}.shows(show_epilog_timeout),
    Rule{"TaskProlog", hook_program<&HookPolicy::mutable_task_prolog>}.shows(
        show_hook<&HookPolicy::task_prolog>),
    Rule{"TaskEpilog", hook_program<&HookPolicy::mutable_task_epilog>}.shows(
        show_hook<&HookPolicy::task_epilog>),
    Rule{"UnkillableStepProgram", hook_program<&HookPolicy::mutable_unkillable_program>}.shows(
        show_hook<&HookPolicy::unkillable_program>),
    Rule{"UnkillableStepTimeout", unkillable_timeout}.shows(show_unkillable_timeout),
    Rule{"HealthCheckProgram", health_program}.shows(show_health_program),
    Rule{"HealthCheckInterval", health_seconds<&HealthPolicy::set_interval_seconds>}.shows(
        show_health_seconds<&HealthPolicy::interval_seconds>),
    Rule{"HealthCheckTimeout", health_seconds<&HealthPolicy::set_timeout_seconds>}.shows(
        show_health_seconds<&HealthPolicy::timeout_seconds>),
    Rule{"HealthCheckNodeState", health_states}.shows(show_health_states),
    {"EpilogMsgTime", kOwnNetwork},
    Rule{"PrEpPlugins", lacking("only programs are run as prologs and epilogs")}.unless("script"),
    {"PrEpParameters", kNoPlugins},

    // Steps.
    Rule{"MpiDefault", mpi_default}.shows(show_step<&StepPolicy::mpi_default>),
    Rule{"MpiParams", kMpiParameters}.shows(kUnset),
    Rule{"LaunchParameters", kLaunchParameters}.shows(kUnset),
    Rule{"InteractiveStepOptions", step_text<&StepPolicy::interactive_step_options>}.shows(
        show_step<&StepPolicy::interactive_step_options>),
    {"SallocDefaultCommand", lacking("LaunchParameters=use_interactive_step has taken its place")},
    Rule{"SrunProlog", step_program<&StepPolicy::srun_prolog>}.shows(show_step<&StepPolicy::srun_prolog>),
    Rule{"SrunEpilog", step_program<&StepPolicy::srun_epilog>}.shows(show_step<&StepPolicy::srun_epilog>),
    {"SrunPortRange", needless("srun opens no port")},
    Rule{"InactiveLimit", inactive_limit}.shows("0 sec"),
    Rule{"WaitTime", step_number<&StepPolicy::wait_seconds, 0>}.shows("0 sec"),
    Rule{"KillOnBadExit", turn<&ClusterDraft::steps, &StepPolicy::kill_on_bad_exit>}.shows(
        show_step<&StepPolicy::kill_on_bad_exit>),
    Rule{"MaxStepCount", step_number<&StepPolicy::max_step_count, 1>}.shows(
        show_step<&StepPolicy::max_step_count>),
    Rule{"MaxTasksPerNode", step_number<&StepPolicy::max_tasks_per_node, 1>}.shows(
        show_step<&StepPolicy::max_tasks_per_node>),
    Rule{"TreeWidth", tree_width}.shows(show_tree_width),
    {"EioTimeout", kOwnNetwork},
    Rule{"BcastParameters|SbcastParameters", kBcastParameters}.shows(kUnset),
    {"BcastExclude", needless(kNoLibraries.why)},
    {"X11Parameters", lacking("X11 is not forwarded")},
    {"SwitchType", kNoFabric},
    {"SwitchParameters", kNoFabric},
};

}  // namespace
}  // namespace running

Keys<ClusterDraft> running_keys() { return running::kRunningKeys; }

}  // namespace allot::config
