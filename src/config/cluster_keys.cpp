// Every cluster-wide key of slurm.conf but those of the other *_keys.cpp files, from Slurm 26.05
// back to the releases whose files are still in use.

#include "config/account_keys.h"
#include "config/cluster_values.h"
#include "config/priority_keys.h"
#include "config/running_keys.h"
#include "config/scheduling_keys.h"
#include "config/store_keys.h"

namespace allot::config {
namespace setting {
namespace {

using Row = Key<ClusterDraft>;
using S = ClusterDraft;
using enum MemoryKey;
using model::CpuUnit;

constexpr std::uint32_t kAny = UINT32_MAX - 1;

constexpr Verdict kAgentsAreTold = needless("an agent is given the controllers' addresses by --controller");
constexpr Verdict kNoFilters = lacking("only job_submit.lua filters submissions");
constexpr Verdict kNoCompletionLog = lacking("ended jobs go to the history only; sacct reads it");
constexpr Verdict kNoFederation = lacking("there is no federation");

constexpr std::string_view kConnectionTuning =
    "conmgr_connect_timeout|conmgr_max_connections|conmgr_quiesce_timeout|conmgr_read_timeout|conmgr_threads|"
    "conmgr_use_poll|conmgr_wait_write_delay|conmgr_write_timeout";

constexpr Row kSelectTypeParameters[] = {
    {"CR_CPU", consumable<CpuUnit::cpu, false>},
    {"CR_CPU_Memory", consumable<CpuUnit::cpu, true>},
    {"CR_Core", consumable<CpuUnit::core, false>},
    {"CR_Core_Memory", consumable<CpuUnit::core, true>},
    {"CR_Socket", consumable<CpuUnit::socket, false>},
    {"CR_Socket_Memory", consumable<CpuUnit::socket, true>},
    {"CR_Memory", flag<&S::count_memory>},
    {"CR_LLN", flag<&S::least_loaded_first>},
    {"CR_ONE_TASK_PER_CORE", flag<&S::one_task_per_core>},
    {"CR_Pack_Nodes", flag<&S::pack_nodes>},
    {"CR_CORE_DEFAULT_DIST_BLOCK", flag<&S::fill_sockets>},
    {"ENFORCE_BINDING_GRES", flag<&S::enforce_binding>},
    {"LL_SHARED_GRES|MULTIPLE_SHARING_GRES_PJ|ONE_TASK_PER_SHARING_GRES", kOtherPlacement},
    {"CR_NO_DIST_TOPO_BLOCK", kAlwaysSo},
    {"OTHER_CONS_RES|OTHER_CONS_TRES|NHC_NO|NHC_NO_STEPS|NHC_ABSOLUTELY_NO|CR_ALLOCATE_FULL_SOCKET",
     kRetired},
};

Result<Verdict> longest_token(ClusterDraft& cluster, std::string_view value) {
  ALLOT_ASSIGN(const std::uint32_t seconds, read_number(value, 1, kAny));
  if (cluster.http.longest_token.count() > 0) cluster.http.longest_token = std::chrono::seconds{seconds};
  return {};
}

Result<Verdict> no_tokens(ClusterDraft& cluster, std::string_view /*value*/) {
  cluster.http.longest_token = {};
  return {};
}

constexpr Row kTokenParameters[] = {
    {"max_token_lifespan", longest_token},
    {"disable_token_creation", no_tokens},
    {"jwt_key|jwks|userclaimfield|use_jwt_client_ids|use_jwt_client_ids_only", kNoForeignTokens},
};

constexpr Row kLicenseParameters[] = {
    {"RemoteFuzzyMatch", turn<&S::license_policy, &model::LicensePolicy::fuzzy_match>},
};

constexpr Row kTopologyParameters[] = {
    {"TopoOptional", flag<&S::topology_optional>},
    {"RoutePart|RouteTree", kOwnNetwork},
    {"TopoMaxSizeUnroll", needless("every size in a range of nodes is tried")},
    {"Dragonfly", kOtherPlacement},
    {"BlockAsNodeRank|SwitchAsNodeRank", lacking("a job's nodes are in the order of their names")},
    {"NoCtldInAddrAny|NoInAddrAny", kRetired},
};

constexpr Row kDependencyParameters[] = {
    {"kill_invalid_depend", flag<&S::kill_invalid_dependents>},
    {"max_depend_depth", needless("the test for a circular dependency has no depth to set")},
    {"disable_remote_singleton", needless("a dependency never spans clusters")},
};

constexpr Row kAgentParameters[] = {
    {"config_overrides", flag<&S::trust_node_sizes>},
    {kConnectionTuning, kOwnNetwork},
    {"allow_ecores|l3cache_as_socket|numa_node_as_socket", needless("a node's declared layout is trusted")},
    {"contain_spank", kNoPlugins},
    {"shutdown_on_reboot", kNoPowerSaving},
};

constexpr Row kControllerParameters[] = {
    {"enable_configless|reconfig_on_restart|disable_triggers", kAlwaysSo},
    {kConnectionTuning, kOwnNetwork},
    {"enable_async_reply|no_quick_restart|validate_nodeaddr_threads|cloud_dns|cloud_reg_addrs", kOwnNetwork},
    {"max_dbd_msg_action", kOwnHistory},
    {"idle_on_node_suspend|max_powered_nodes|power_save_interval|"
     "power_save_min_interval|reboot_from_controller",
     kNoPowerSaving},
    {"rl_enable|rl_bucket_size|rl_log_freq|rl_refill_period|rl_refill_rate|rl_table_size",
     needless("under load the heaviest user is slowed first, and no rate is fixed")},
    {"node_reg_mem_percent", lacking("the tolerance for missing memory is fixed")},
    {"allow_user_triggers", lacking("there are no triggers")},
    {"enable_expedited_requeue", lacking("a requeued job waits its turn")},
    {"enable_stepmgr", needless("the controller manages every step")},
    {"preempt_send_user_signal", send_user_signal},
    {"user_resv_delete", flag<&S::users_delete_reservations>},
};

constexpr Row kReconfigFlags[] = {
    {"KeepPartInfo", flag<&S::keep_partition_edits>},
    {"KeepPartState", lacking("a partition's state is kept only with KeepPartInfo")},
    {"KeepPowerSaveSettings", kOnlyWithPower},
};

constexpr Row kClusterKeys[] = {
    // Names, places and people.
    Row{"ClusterName", cluster_name}.shows(show<&S::cluster_name>),
    Row{"SlurmctldHost", store_key::controller_host}.repeats().shows(store_key::show_controller_hosts),
    Row{"ControlMachine", store_key::controller_host}.yields_to("SlurmctldHost"),
    Row{"BackupController", store_key::backup_controller}.yields_to("SlurmctldHost"),
    {"ControlAddr", kAgentsAreTold},
    {"BackupAddr", kAgentsAreTold},
    {"SlurmctldAddr", kAgentsAreTold},
    Row{"SlurmctldPort", controller_port}.shows(show<&S::controller_port>),
    Row{"StateSaveLocation", text<&S::state_dir>}.shows(show<&S::state_dir>),
    {"SlurmdSpoolDir", needless("an agent keeps a spool of its own, set by its --spool-dir")},
    Row{"SlurmUser", text<&S::slurm_user>}.shows(show<&S::slurm_user>),
    Row{"SlurmdUser", lacking("an agent runs as whoever starts it")}.unless("root"),
    Row{"SlurmctldParameters", kControllerParameters}.shows(kUnset),
    Row{"SlurmdParameters", kAgentParameters}.shows(kUnset),
    Row{"ReconfigFlags", kReconfigFlags}.shows(kUnset),
    Row{"SlurmctldTimeout", needless("LeaseTime, in allot.conf, takes its place")}.shows("120 sec"),
    {"SlurmctldPrimaryOffProg", kNoHooks},
    {"SlurmctldPrimaryOnProg", kNoHooks},

    // Resources.
    Row{"SelectType", select_type}.shows(show_select_type),
    Row{"SelectTypeParameters", kSelectTypeParameters}.shows(show_select_parameters),
    Row{"DependencyParameters", kDependencyParameters}.shows(kUnset),
    Row{"EnforcePartLimits", enforce_part_limits}.shows(show_enforce_part_limits),
    Row{"DefMemPerCPU", memory<default_per_cpu>}
        .yields_to("DefMemPerNode")
        .shows(show_memory<default_per_cpu>),
    Row{"DefMemPerNode", memory<default_per_node>}.shows(show_memory<default_per_node>),
    Row{"DefMemPerGPU", memory<default_per_gpu>}.shows(show_memory<default_per_gpu>),
    Row{"MaxMemPerCPU", memory<max_per_cpu>}.yields_to("MaxMemPerNode").shows(show_memory<max_per_cpu>),
    Row{"MaxMemPerNode", memory<max_per_node>}.shows(show_memory<max_per_node>),
    {"DefCpuPerGPU", number<&S::default_cpus_per_gpu, 0, kLargestShort>},
    Row{"GresTypes", gres_types}.shows(show<&S::gres_types>),
    Row{"Licenses", licenses}.shows(show_licenses),
    Row{"LicenseParameters", kLicenseParameters}.shows(kUnset),
    Row{"CompleteWait", lacking("jobs start without waiting for others to finish ending")}.unless("0").shows(
        "0 sec"),
    {"AllowSpecResourcesUsage", needless("no cores are kept from jobs")},
    Row{"TopologyPlugin", topology_plugin}.shows(show_topology_plugin),
    Row{"TopologyParam", kTopologyParameters}.shows(kUnset),

    // Jobs.
    Row{"FirstJobId", number<&S::first_job_id, 1, 67'043'327>}.shows(show<&S::first_job_id>),
    Row{"MaxJobId", max_job_id}.shows(show<&S::max_job_id>),
    Row{"MaxJobCount", number<&S::max_job_count, 1, kAny>}.shows(show<&S::max_job_count>),
    Row{"MaxArraySize", number<&S::max_array_size, 0, limits::kArraySize>}.shows(show<&S::max_array_size>),
    Row{"MinJobAge", number<&S::min_job_age, 0, kAny>}.shows(show<&S::min_job_age>),
    Row{"KillWait", number<&S::kill_wait, 0, kLargestShort>}.shows(show<&S::kill_wait>),
    Row{"OverTimeLimit", over_time_limit}.shows(show_over_time_limit),
    Row{"JobRequeue", flag<&S::job_requeue>}.shows(show<&S::job_requeue>),
    Row{"JobFileAppend", flag<&S::job_file_append>}.shows(show<&S::job_file_append>),
    Row{"DisableRootJobs", flag<&S::disable_root_jobs>}.shows(show_disable_root_jobs),
    Row{"RequeueExit", exit_codes<&S::requeue_exit_codes>}.shows(show<&S::requeue_exit_codes>),
    Row{"RequeueExitHold", exit_codes<&S::requeue_hold_exit_codes>}.shows(show<&S::requeue_hold_exit_codes>),
    Row{"PropagateResourceLimits", propagate_limits}
        .yields_to("PropagateResourceLimitsExcept")
        .shows(show_propagate_limits),
    Row{"PropagateResourceLimitsExcept", propagate_limits_except}.shows(show<&S::unpropagated_limits>),
    Row{"MailProg", text<&S::mail_program>}.shows(show<&S::mail_program>),
    Row{"MailDomain", text<&S::mail_domain>}.shows(show<&S::mail_domain>),
    {"MaxBatchRequeue", lacking("the number of requeues after a failed launch cannot be set")},
    Row{"PropagatePrioProcess", lacking("a job does not inherit its submitter's nice value")}.unless("0"),
    {"BatchStartTimeout", needless("a launch is repeated until the node answers")},
    {"CliFilterPlugins", kNoFilters},
    {"CliFilterParameters", kNoFilters},
    {"PlugStackConfig", lacking("SPANK plugins are not loaded")},
    {"BurstBufferType", lacking("there are no burst buffers")},
    {"ScronParameters", lacking("there is no scrontab")},

    // Nodes.
    Row{"SlurmdTimeout", number<&S::agent_timeout, 0, kLargestShort>}.shows(show<&S::agent_timeout>),
    Row{"ReturnToService", return_to_service}.shows(show_return_to_service),
    {"FastSchedule", fast_schedule},
    Row{"TmpFS", lacking("temporary disk is measured in /tmp")}.unless("/tmp").shows("/tmp"),
    {"MaxNodeCount", lacking("only the nodes that slurm.conf declares can join")},
    {"NodeFeaturesPlugins", lacking("a node's features are those declared")},
    {"GroupUpdateForce", needless("groups are looked up as jobs arrive")},
    {"GroupUpdateTime", needless("groups are looked up as jobs arrive")},

    // Power.
    {"SuspendProgram", kNoPowerSaving},
    {"ResumeProgram", kNoPowerSaving},
    {"ResumeFailProgram", kNoPowerSaving},
    {"RebootProgram", kNoPowerSaving},
    Row{"SuspendTime", kNoPowerSaving}.unless(kEndless).shows("INFINITE"),
    {"SuspendTimeout", kOnlyWithPower},
    {"SuspendRate", kOnlyWithPower},
    {"SuspendExcNodes", kOnlyWithPower},
    {"SuspendExcParts", kOnlyWithPower},
    {"SuspendExcStates", kOnlyWithPower},
    {"ResumeTimeout", kOnlyWithPower},
    {"ResumeRate", kOnlyWithPower},

    // Accounting.
    {"AccountingStoreJobComment", needless("a job's comment is always kept")},
    Row{"AccountingStorageHost|DefaultStorageHost", kOwnHistory}.shows("localhost"),
    {"AccountingStorageBackupHost", kOwnHistory},
    {"AccountingStorageLoc|DefaultStorageLoc", kOwnHistory},
    {"AccountingStorageParameters", kOwnHistory},
    {"AccountingStoragePass|DefaultStoragePass", kOwnHistory},
    {"AccountingStoragePort|DefaultStoragePort", kOwnHistory},
    {"AccountingStorageUser|DefaultStorageUser", kOwnHistory},
    {"DefaultStorageType", kOwnHistory},
    {"MaxDBDMsgs", kOwnHistory},
    {"AccountingStorageExternalHost", kNoFederation},
    {"FederationParameters", kNoFederation},
    {"AcctGatherFilesystemType", kNoSampling},
    {"AcctGatherInterconnectType|AcctGatherInfinibandType", kNoSampling},
    {"AcctGatherProfileType", kNoSampling},
    Row{"AcctGatherNodeFreq", lacking("energy is measured for jobs, and not for nodes")}.unless("0"),
    Row{"JobCompType", kNoCompletionLog}.shows("jobcomp/none"),
    Row{"JobCompHost|JobCompLoc|JobCompParams|JobCompPass|JobCompPassScript|JobCompPort|JobCompUser",
        needless("it matters only with a JobCompType")}
        .repeats(),

    // Slurm's own plumbing.
    Row{"AuthType|AuthInfo|CredType|CryptoType|HashPlugin|TLSType|TLSParameters|CertgenType|"
        "CertgenParameters|"
        "CertmgrType|CertmgrParameters|JobCredentialPrivateKey|JobCredentialPublicCertificate",
        kOwnIdentity}
        .repeats(),
    Row{"AuthAltTypes|MetricsType", kOwnHttp}.repeats(),
    Row{"AuthAltParameters", kTokenParameters}.repeats(),
    Row{"MetricsParameters|MetricsAuthUsers|SlurmctldHttpAuthParameters|SlurmdHttpAuthParameters",
        lacking("tokens and PrivateData decide who may use HTTP")}
        .repeats(),
    Row{"PluginDir|HttpParserType|UrlParserType|DataParserParameters|SerializerParameters|LaunchType",
        kNoPlugins}
        .repeats(),
    Row{"MessageTimeout", kOwnNetwork}.shows("10 sec"),
    Row{"TCPTimeout|CommunicationParameters|RoutePlugin|KeepAliveTime|MsgAggregationParams", kOwnNetwork}
        .repeats(),
    {"SlurmdPort", kAgentsListen},
    Row{"SlurmctldDebug", log_level}.shows(show<&S::log_level>),
    Row{"SlurmctldLogFile|SlurmctldPidFile|SlurmctldSyslogDebug|SlurmdDebug|SlurmdLogFile|SlurmdPidFile|"
        "SlurmdSyslogDebug|SlurmSchedLogFile|SlurmSchedLogLevel|DebugFlags|LogTimeFormat",
        kOwnLogs}
        .repeats(),

    // Gone from Slurm's manual, but not from sites' files.
    Row{"CacheGroups|SchedulerPort|SchedulerAuth|SchedulerRootFilter|GetEnvTimeout|HeartbeatInterval|"
        "KillTree|"
        "MpichGmDirectSupport|SlurmGroup|JobCheckpointDir|JobAcctLogFile|JobAcctType|JobAcctFrequency|"
        "ExtSensorsFreq|DynAllocPort|DefMemPerTask|MaxMemPerTask",
        kRetired}
        .repeats(),
    Row{"CheckpointType|ChosLoc|CoreSpecPlugin|ExtSensorsType|Layouts|PowerPlugin|PowerParameters|"
        "SlurmctldPlugstack|SlurmdPlugstack|SlurmEventHandler|SlurmEventHandlerLogfile",
        lacking("Slurm has dropped it too")}
        .repeats(),
};

}  // namespace
}  // namespace setting

Keys<ClusterDraft> cluster_keys() {
  static const std::vector<setting::Row> kAll = [] {
    std::vector<setting::Row> keys(std::begin(setting::kClusterKeys), std::end(setting::kClusterKeys));
    std::ranges::copy(account_keys(), std::back_inserter(keys));
    std::ranges::copy(priority_keys(), std::back_inserter(keys));
    std::ranges::copy(scheduling_keys(), std::back_inserter(keys));
    std::ranges::copy(running_keys(), std::back_inserter(keys));
    return keys;
  }();
  return kAll;
}

}  // namespace allot::config
