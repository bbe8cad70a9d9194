#include "api/slurm/job_parts.h"

#include <algorithm>

#include "api/slurm/common.h"
#include "base/signals.h"
#include "base/text.h"

namespace allot::api::slurm {
namespace {

using Job = const cli::view::JobView&;

const char* status_word(const ExitStatus& status) {
  if (!status.has_ended) return "PENDING";
  if (!status.is_known) return "INVALID";
  if (status.signal != 0) return "SIGNALED";
  return status.code == 0 ? "SUCCESS" : "ERROR";
}

constexpr Schema kExitWords = flags("INVALID|PENDING|SUCCESS|ERROR|SIGNALED");

constexpr Field<ExitStatus> kExitFields[] = {
    {"status", kExitWords, "PENDING until it has ended, and INVALID if its outcome is lost",
     [](const ExitStatus& it, Out out) { out(status_word(it)); }},
    {"return_code", kLimit, "Set if it exited",
     [](const ExitStatus& it, Out out) {
       it.has_ended&& it.is_known&& it.signal == 0 ? out(it.code) : out(std::nullopt);
     }},
    {"signal/id", kLimit, "Set if a signal ended it",
     [](const ExitStatus& it, Out out) { out.unless_zero(it.signal); }},
    {"signal/name", kText, "That signal",
     [](const ExitStatus& it, Out out) {
       out(it.signal == 0 ? "" : signal_name(static_cast<int>(it.signal)));
     }},
};

struct HeldNode {
  int index;
  const pb::NodeShare& share;
};

constexpr Field<HeldNode> kHeldNodeFields[] = {
    {"index", kInteger, "Its place in the job", [](const HeldNode& it, Out out) { out(it.index); }},
    {"name", kText, "The node", [](const HeldNode& it, Out out) { out(it.share.node()); }},
    {"cpus/count", kInteger, "Held there", [](const HeldNode& it, Out out) { out(it.share.cpus()); }},
    {"memory/allocated", kInteger, "Held there, in MiB",
     [](const HeldNode& it, Out out) { out(it.share.memory_mib()); }},
    {"sockets", kAnyObjects, "Empty: `scontrol -d show job` names the CPUs", blank},
};
constexpr Shape<HeldNode> kHeldNode{"job_res_node", kHeldNodeFields};
constexpr Schema kHeldNodes = list_of(kHeldNode);

void write_held_nodes(Job job, Out out) {
  Items items = out.list();
  for (int index = 0; const pb::NodeShare& share : job.record().allocation().shares())
    items.next()(kHeldNode, {index++, share});
}

constexpr Schema kNodeUses = flags("AVAILABLE|ONE_ROW|RESERVED");

void write_node_use(Job job, Out out) {
  const pb::Allocation& held = job.record().allocation();
  if (held.jobs_per_cpu() > 1) return out("AVAILABLE");
  out(held.whole_nodes() ? "RESERVED" : "ONE_ROW");
}

constexpr Field<cli::view::JobView> kResourceFields[] = {
    {"select_type", kTexts, "Empty: see the partition", blank},
    {"nodes/count", kInteger, "How many it was given",
     [](Job j, Out out) { out(j.record().allocation().shares_size()); }},
    {"nodes/list", kText, "A host list of them",
     [](Job j, Out out) { out(model::node_list(j.record().allocation())); }},
    {"nodes/whole", kBoolean, "It has them to itself",
     [](Job j, Out out) { out(j.record().allocation().whole_nodes()); }},
    {"nodes/select_type", kNodeUses,
     "AVAILABLE may share CPUs, ONE_ROW has its own, and RESERVED has whole nodes", write_node_use},
    {"nodes/allocation", kHeldNodes, "Its share of each", write_held_nodes},
    {"cpus", kInteger, "Held in all", [](Job j, Out out) { out(j.cpu_count()); }},
    {"threads_per_core", kLimit, "As asked for",
     [](Job j, Out out) { out.unless_zero(j.resources().threads_per_core()); }},
};

constexpr Field<cli::view::JobView> kStepIdFields[] = {
    {"sluid", kText, kLacking, blank},
    {"job_id", kLimit, "The job", [](Job j, Out out) { out(j.id()); }},
    {"step_het_component", kLimit, "Unset for a job", blank},
    {"step_id", kText, "Empty for a job", blank},
};

}  // namespace

constinit const Shape<ExitStatus> kExitCode{"process_exit_code_verbose", kExitFields};
constinit const Shape<cli::view::JobView> kJobResources{"job_res", kResourceFields};
constinit const Shape<cli::view::JobView> kJobStepId{"slurm_step_id", kStepIdFields};

void write_job_state(Job job, Out out) {
  const pb::JobRecord& record = job.record();
  Items words = out.list();
  if (record.state() == pb::REQUEUED) words.next()("PENDING");
  words.next()(model::state_name(record.state()));
  if (record.state() == pb::PENDING && record.hold() == pb::HOLD_REQUEUED) words.next()("REQUEUE_HOLD");
  if (job.is_stranded()) words.next()(cli::view::kStrandedName);
  if (record.completing()) words.next()("COMPLETING");
}

void write_job_flags(Job job, Out out) {
  const pb::JobRequest& request = job.request();
  const pb::Resources& wanted = job.resources();
  const bool kills = request.kill_on_invalid_dependency();
  out.bits(as_bits({kills, request.has_kill_on_invalid_dependency() && !kills,
                    wanted.gres_binding() == pb::Resources::ENFORCE_BINDING,
                    wanted.gres_binding() == pb::Resources::DISABLE_BINDING, wanted.spread(),
                    wanted.use_min_nodes(), job.record().has_het_id(), wanted.has_tasks(),
                    wanted.has_cpus_per_task(), job.submission().has_default_wckey()}));
}

void write_exit(Job job, Out out) {
  const pb::StepResult& result = job.record().batch_result();
  out(kExitCode, {.has_ended = !model::is_active(job.record().state()),
                  .is_known = !result.lost(),
                  .code = result.exit_code(),
                  .signal = result.signal()});
}

void write_worst_exit(Job job, Out out) {
  const pb::JobRecord& record = job.record();
  out(kExitCode, {.has_ended = record.steps_made() > 0 || !model::is_active(record.state()),
                  .code = record.derived_exit_code(),
                  .signal = record.derived_signal()});
}

void write_billing(Job job, Out out) {
  const pb::Allocation& held = job.record().allocation();
  if (!job.placed()) return out(std::nullopt);
  out(held.has_billing() ? held.billing() : job.cpu_count());
}

void write_gres_detail(Job job, Out out) {
  const auto& shares = job.record().allocation().shares();
  Items items = out.list();
  if (std::ranges::all_of(shares, [](const pb::NodeShare& share) { return share.gres().empty(); })) return;
  for (const pb::NodeShare& share : shares) {
    std::vector<std::string> kinds;
    for (const pb::GresShare& gres : share.gres()) kinds.push_back(cli::view::gres_text(gres));
    items.next()(join(kinds));
  }
}

void write_sizes(Job job, Out out) {
  Items items = out.list();
  for (const std::uint32_t count : job.resources().node_counts()) items.next()(std::to_string(count));
}

void write_memory_per_cpu(Job job, Out out) {
  const pb::Sizing& sizing = job.submission().sizing();
  sizing.has_memory_per_cpu_mib() ? out(sizing.memory_per_cpu_mib()) : out(std::nullopt);
}

void write_memory_per_node(Job job, Out out) {
  const pb::Sizing& sizing = job.submission().sizing();
  sizing.has_memory_per_node_mib() ? out(sizing.memory_per_node_mib()) : out(std::nullopt);
}

std::string expanded_path(Job job, model::Stream stream) {
  return job.is_batch() ? model::stream_path(stream, job.record(), job.submission()) : "";
}

}  // namespace allot::api::slurm
