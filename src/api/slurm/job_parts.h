#pragma once

#include "api/shape.h"
#include "cli/slurm/view/job_view.h"

// The fields of a job_info that take more than a line.
namespace allot::api::slurm {

struct ExitStatus {
  bool has_ended = false;
  bool is_known = true;
  std::uint32_t code = 0;
  std::uint32_t signal = 0;
};

extern const Shape<ExitStatus> kExitCode;
extern const Shape<cli::view::JobView> kJobResources;
extern const Shape<cli::view::JobView> kJobStepId;

inline constexpr Schema kSharing = flags("none|oversubscribe");
inline constexpr Schema kJobFlags = flags(
    "KILL_INVALID_DEPENDENCY|NO_KILL_INVALID_DEPENDENCY|GRES_BINDING_ENFORCED|GRES_BINDING_DISABLED|SPREAD_"
    "JOB|"
    "PREFER_MINIMUM_NODE_COUNT|HETEROGENEOUS_JOB|EXACT_TASK_COUNT_REQUESTED|EXACT_CPU_COUNT_REQUESTED|"
    "USING_DEFAULT_WCKEY");
inline constexpr Schema kJobStates = flags(
    "PENDING|RUNNING|SUSPENDED|COMPLETED|CANCELLED|FAILED|TIMEOUT|NODE_FAIL|PREEMPTED|BOOT_FAIL|DEADLINE|"
    "OUT_OF_MEMORY|REQUEUED|REQUEUE_HOLD|RESV_DEL_HOLD|COMPLETING");

void write_job_state(const cli::view::JobView& job, Out out);
void write_job_flags(const cli::view::JobView& job, Out out);
void write_exit(const cli::view::JobView& job, Out out);
void write_worst_exit(const cli::view::JobView& job, Out out);
void write_billing(const cli::view::JobView& job, Out out);
void write_gres_detail(const cli::view::JobView& job, Out out);
void write_sizes(const cli::view::JobView& job, Out out);
void write_memory_per_cpu(const cli::view::JobView& job, Out out);
void write_memory_per_node(const cli::view::JobView& job, Out out);

std::string expanded_path(const cli::view::JobView& job, model::Stream stream);

}  // namespace allot::api::slurm
