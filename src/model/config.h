#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "archive.pb.h"
#include "base/limits.h"
#include "cluster.pb.h"
#include "model/license_policy.h"
#include "policy.pb.h"

namespace allot::model {

enum class PartitionEnforcement { no, any, all };
enum class ReturnToService { never, after_silence, always };  // 0, 1 and 2.
enum class CpuUnit { cpu, core, socket, node };               // The least of a node that a job is given.

struct TresWeight {
  std::string name;  // In lower case: cpu, mem, gres/gpu.
  double weight = 0;
};

enum class ShareAlgorithm { fair_tree, classic, depth_oblivious };
enum class UsageReset { never, now, daily, weekly, monthly, quarterly, yearly };
enum class BillingRule { sum, max, max_plus_gres };  // The last two are MAX_TRES and MAX_TRES_GRES.

struct SharePolicy {
  ShareAlgorithm algorithm = ShareAlgorithm::fair_tree;
  std::chrono::seconds half_life = std::chrono::days{7};  // 0: usage never decays.
  UsageReset reset = UsageReset::never;
  std::uint32_t dampening = 1;  // FairShareDampeningFactor
  BillingRule billing = BillingRule::sum;
};

struct PriorityPolicy {
  bool multifactor = true;  // PriorityType
  std::uint32_t age_weight = 0;
  std::uint32_t size_weight = 0;
  std::uint32_t partition_weight = 0;
  std::uint32_t fair_share_weight = 0;
  std::uint32_t association_weight = 0;
  std::uint32_t qos_weight = 0;
  std::vector<TresWeight> tres_weights;
  std::chrono::seconds max_age = std::chrono::days{7};
  std::chrono::seconds period = std::chrono::minutes{5};  // PriorityCalcPeriod
  bool favor_small = false;
  bool accrue_always = false;  // This and the rest are PriorityFlags.
  bool small_relative_to_time = false;
  bool normalize_partition = true;
  bool normalize_tres = true;
  bool normalize_association = true;
  bool normalize_qos = true;
  bool calculate_running = false;
  bool increase_only = false;
};

struct PreemptPolicy {
  bool by_partition = false;  // PreemptType=preempt/partition_prio
  bool by_qos = false;        // PreemptType=preempt/qos
  bool within = false;        // PreemptMode=WITHIN
  bool by_priority = false;   // PreemptMode=PRIORITY
  pb::PreemptMode mode = pb::PREEMPT_OFF;
  bool gang = false;                    // Only shown: jobs are not time-sliced.
  std::chrono::seconds exempt_time{0};  // PreemptExemptTime
  bool youngest_first = false;          // These three are PreemptParameters.
  bool send_user_signal = false;
  std::uint32_t min_exempt_priority = 0;  // 0: no priority exempts a job.
};

// What a user may not see of others.
struct PrivateData {
  bool jobs = false;
  bool history = false;  // Their jobs in sacct.
  bool nodes = false;
  bool partitions = false;
  bool reservations = false;
  bool accounts = false;
  bool users = false;
  bool usage = false;    // In sshare and `scontrol show assoc_mgr`.
  bool reports = false;  // Their usage in sreport.
  bool events = false;   // When nodes were out of service.
  bool past_reservations = false;
};

// AccountingStorageEnforce, with what each flag implies filled in.
struct Enforcement {
  bool associations = false;
  bool limits = false;
  bool qos = false;
  bool safe = false;
  bool wckeys = false;
};

// Most of these are slurmdbd.conf's.
struct AccountPolicy {
  Enforcement enforce;
  bool track_wckeys = false;
  bool allow_no_default_account = false;  // AllowNoDefAcct
  std::string default_qos;                // That a new cluster is given.
  bool coordinators_may_edit = true;      // Not DisableCoordDBD.
  bool preserve_user_case = false;        // Parameters=PreserveCaseUser
};

// JobSubmitPlugins=lua.
struct SubmitFilterPolicy {
  std::string path;  // Of job_submit.lua. Empty: there is no filter.
  std::chrono::milliseconds time_limit{5000};
  std::size_t memory_bytes = 64 * limits::kMiB;
};

// The keys that bear on srun and salloc.
struct StepPolicy {
  std::string mpi_default;  // Empty is none.
  std::string srun_prolog;
  std::string srun_epilog;
  bool kill_on_bad_exit = false;
  std::uint32_t wait_seconds = 0;     // WaitTime
  bool use_interactive_step = false;  // LaunchParameters
  std::string interactive_step_options = "--interactive --preserve-env --pty $SHELL";
  std::string bcast_destination;          // BcastParameters=DestDir
  std::uint32_t max_step_count = 40'000;  // In one job.
  std::uint32_t max_tasks_per_node = 512;
  std::chrono::seconds client_grace{120};  // InactiveLimit, unless that is 0.
};

// PrologSlurmctld and EpilogSlurmctld. Their timeouts are those of the nodes' hooks.
struct ControllerHooks {
  std::vector<std::string> prologs;  // Paths or glob patterns.
  std::vector<std::string> epilogs;
  bool hold_after_failed_prolog = true;  // Not SchedulerParameters=nohold_on_prolog_fail.
};

// What a requeue from a silent node awaits.
struct FencePolicy {
  std::string program;  // FenceProgram. Empty: it awaits nothing.
  std::chrono::seconds timeout{60};
};

// Where the state is kept, and who may lead.
struct StorePolicy {
  std::string database;                  // StateStore: a libpq URI, with no password. Empty: SQLite.
  std::vector<std::string> controllers;  // Each SlurmctldHost's name. With SQLite, only the first.
  std::chrono::seconds lease_time{3};    // LeaseTime
};

// The HTTP server, from allot.conf.
struct HttpPolicy {
  bool is_on = false;
  std::string host;  // HttpListen. Empty: every address.
  std::uint16_t port = 0;
  std::string certificate_file;  // HttpCertificate and HttpKey, which turn TLS on.
  std::string key_file;
  std::string public_url;                                       // HttpUrl
  std::chrono::seconds longest_token = std::chrono::days{366};  // MaxTokenLifespan

  bool operator==(const HttpPolicy&) const = default;
};

// The cluster-wide keys of slurm.conf that are honoured, with Slurm's defaults.
struct Settings {
  std::string cluster_name = "cluster";
  std::string controller_host;     // SlurmctldHost or ControlMachine.
  std::string controller_address;  // Only shown, where it differs from the host's name.
  std::uint16_t controller_port = 6817;
  std::string state_dir = "/var/spool/allot/state";  // StateSaveLocation
  std::string slurm_user = "root";                   // An administrator, besides root.
  bool debug_log = false;                            // SlurmctldDebug is debug or higher.
  bool quiet_log = false;                            // SlurmctldDebug is error or lower.
  StorePolicy store;
  HttpPolicy http;

  bool backfill = true;                                     // SchedulerType
  std::uint32_t plan_depth = 500;                           // bf_max_job_test
  std::uint32_t array_plan_depth = 20;                      // bf_max_job_array_resv
  std::chrono::minutes plan_window = std::chrono::days{1};  // bf_window
  std::chrono::seconds max_switch_wait{300};
  std::uint32_t reservation_overrun_minutes = 0;  // ResvOverRun
  bool users_delete_reservations = false;         // SlurmctldParameters=user_resv_delete
  PriorityPolicy priority;
  std::uint32_t min_priority_to_plan = 0;  // bf_min_prio_reserve
  SharePolicy shares;
  AccountPolicy accounts;
  LicensePolicy license_policy;
  SubmitFilterPolicy submit_filter;
  PreemptPolicy preemption;
  PrivateData private_data;
  pb::ArchivePolicy archiving;

  CpuUnit cpu_unit = CpuUnit::core;
  bool count_memory = true;
  bool least_loaded_first = false;  // CR_LLN
  bool one_task_per_core = false;   // CR_ONE_TASK_PER_CORE
  bool fill_sockets = false;        // CR_CORE_DEFAULT_DIST_BLOCK
  bool pack_nodes = false;          // CR_Pack_Nodes
  bool enforce_binding = false;     // ENFORCE_BINDING_GRES
  bool topology_optional = false;   // TopologyParam=TopoOptional
  pb::MemoryPolicy memory;
  std::uint32_t default_cpus_per_gpu = 0;
  PartitionEnforcement enforce_partition_limits = PartitionEnforcement::no;
  std::vector<std::string> gres_types;  // GresTypes, and every name that a node declares.

  std::uint32_t first_job_id = 1;
  std::uint32_t max_job_id = 67'043'328;
  std::uint32_t max_job_count = 10'000;
  std::uint32_t max_array_size = 1001;
  std::size_t max_script_bytes = 4 * limits::kMiB;  // SchedulerParameters=max_script_size
  std::chrono::seconds min_job_age{300};            // 0 keeps ended jobs in the queue.
  std::chrono::seconds kill_wait{30};
  std::uint32_t over_time_limit_minutes = 0;
  bool job_requeue = true;
  bool job_file_append = false;
  bool kill_invalid_dependents = false;  // DependencyParameters=kill_invalid_depend
  bool disable_root_jobs = false;
  std::vector<std::uint32_t> requeue_exit_codes;
  std::vector<std::uint32_t> requeue_hold_exit_codes;
  std::vector<std::string> unpropagated_limits;  // Upper case. From either PropagateResourceLimits key.
  std::string mail_program = "/bin/mail";
  std::string mail_domain;

  StepPolicy steps;
  ControllerHooks controller_hooks;
  FencePolicy fence;
  pb::NodePolicy node_policy;

  std::chrono::seconds agent_timeout{300};  // SlurmdTimeout; 0 never sets a silent node down.
  ReturnToService return_to_service = ReturnToService::never;
  bool trust_node_sizes = false;      // SlurmdParameters=config_overrides
  bool keep_partition_edits = false;  // ReconfigFlags=KeepPartInfo

  bool accounting_configured = false;     // AccountingStorageType names a database.
  std::vector<std::string> tracked_tres;  // AccountingStorageTRES, in lower case.
};

struct License {
  std::string name;
  std::uint64_t count = 1;
  bool is_remote = false;     // A share of a pool. Its numbers change while jobs wait and run.
  std::uint64_t deficit = 0;  // How many of `count` its server has lent to someone else.
};

// A site's configuration, checked and with every default applied.
struct Config {
  Settings settings;
  std::vector<pb::NodeSpec> nodes;        // In natural order of their names.
  std::vector<pb::Partition> partitions;  // In the order declared.
  std::vector<License> licenses;
  pb::Topology topology;
  std::vector<pb::Setting> shown;  // For `scontrol show config`, in its order and spelling.
};

}  // namespace allot::model
