#include "core/job_variables.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/hostlist.h"
#include "base/text.h"
#include "core/components.h"
#include "model/job_facts.h"

namespace allot::core {
namespace {

void describe_submission(const State& state, const Job& job, Variables& variables) {
  const pb::Submission& submission = job.submission->record();
  const pb::JobRequest& request = job.request();
  variables.set("SLURM_CLUSTER_NAME", state.settings().cluster_name);
  variables.set("SLURM_JOB_NAME", request.name());
  variables.set("SLURM_JOB_USER", submission.user());
  variables.set("SLURM_JOB_UID", submission.uid());
  variables.set("SLURM_JOB_GID", submission.gid());
  variables.set("SLURM_SUBMIT_DIR", request.invocation().submit_dir());
  variables.set("SLURM_SUBMIT_HOST", request.invocation().submit_host());
  variables.set_if_given("SLURM_JOB_ACCOUNT", request.account());
  variables.set_if_given("SLURM_JOB_QOS", request.qos());
  variables.set_if_given("SLURM_JOB_DEPENDENCY", request.dependency());
  if (job.array == nullptr) return;
  variables.set("SLURM_ARRAY_JOB_ID", job.record().array_id());
  variables.set("SLURM_ARRAY_TASK_COUNT", job.array->size);
  variables.set("SLURM_ARRAY_TASK_MIN", job.array->first);
  variables.set("SLURM_ARRAY_TASK_MAX", job.array->last);
  variables.set("SLURM_ARRAY_TASK_STEP", job.array->step);
}

void describe_attempt(const Job& job, Variables& variables) {
  const pb::JobRecord& record = job.record();
  variables.set("SLURM_JOB_ID", record.id());
  variables.set("SLURM_JOBID", record.id());
  variables.set("SLURM_JOB_PARTITION", model::partition_of(record, job.submission->record()));
  variables.set_if_given("SLURM_JOB_RESERVATION", record.reservation());
  variables.set_if_given("SLURM_RESTART_COUNT", record.attempt());
  if (job.array != nullptr) variables.set("SLURM_ARRAY_TASK_ID", model::task_label(record));
}

void describe_request(const Job& job, Variables& variables) {
  const pb::Resources& asked = job.request().resources();
  variables.set_if_given("SLURM_CPUS_PER_TASK", asked.cpus_per_task());
  variables.set_if_given("SLURM_NTASKS_PER_NODE", asked.tasks_per_node());
  variables.set_if_given("SLURM_NTASKS_PER_CORE", asked.tasks_per_core());
  variables.set_if_given("SLURM_THREADS_PER_CORE", asked.threads_per_core());
  variables.set_if_given("SLURM_OVERCOMMIT", asked.overcommit() ? 1 : 0);
  variables.set_if_given("SLURM_GPUS", asked.gpus());
  variables.set_if_given("SLURM_GPUS_PER_NODE", asked.gpus_per_node());
  variables.set_if_given("SLURM_GPUS_PER_TASK", asked.gpus_per_task());
  variables.set_if_given("SLURM_CPUS_PER_GPU", asked.cpus_per_gpu());
  variables.set_if_given("SLURM_MEM_PER_GPU", asked.memory_per_gpu_mib());
  variables.set_if_given("SLURM_JOB_LICENSES", asked.licenses());
  variables.set_if_given("SLURM_JOB_SEGMENT_SIZE", asked.segment_nodes());
  const pb::Sizing& sizing = job.submission->record().sizing();
  variables.set_if_given("SLURM_MEM_PER_CPU", sizing.memory_per_cpu_mib());
  variables.set_if_given("SLURM_MEM_PER_NODE", sizing.memory_per_node_mib());

  std::vector<std::string> per_task;
  if (asked.has_cpus_per_task()) per_task.push_back(fmt::format("cpu={}", asked.cpus_per_task()));
  const auto add_per_task = [&](std::string_view prefix, std::string_view list) {
    for (const std::string_view item : split_list(list)) {
      std::string& entry = per_task.emplace_back(fmt::format("{}{}", prefix, item));
      if (const std::size_t colon = entry.rfind(':'); colon != std::string::npos) entry[colon] = '=';
    }
  };
  add_per_task("gres/gpu:", asked.gpus_per_task());
  add_per_task("gres/", asked.gres_per_task());
  add_per_task("license/", asked.licenses_per_task());
  variables.set_if_given("SLURM_TRES_PER_TASK", join(per_task));
}

void describe_devices(const pb::NodeSpec& node, const pb::NodeShare& share, Variables& variables) {
  std::map<std::string_view, std::vector<std::string>> devices;  // By variable.
  std::uint64_t gpus = 0;
  for (const pb::GresShare& gres : share.gres()) {
    const auto kind = std::ranges::find_if(node.gres(), [&](const pb::GresSpec& spec) {
      return spec.name() == gres.name() && spec.type() == gres.type();
    });
    if (gres.name() == "gpu") gpus += gres.count();
    for (const std::uint32_t index : gres.indexes()) {
      if (gres.name() == "gpu") devices["SLURM_JOB_GPUS"].push_back(std::to_string(index));
      if (kind == node.gres().end()) continue;
      for (const std::string& name : kind->variables()) devices[name].push_back(std::to_string(index));
    }
  }
  variables.set_if_given("SLURM_GPUS_ON_NODE", gpus);
  for (const auto& [name, indexes] : devices) variables.set(name, join(indexes));
}

// Threads that are held, and that their holder has said it will not use, are left out.
std::uint32_t cpus_for_tasks(const State& state, const pb::NodeShare& share, std::uint32_t threads_per_core) {
  const sched::Inventory& inventory = state.scheduler->inventory();
  const auto node = threads_per_core > 0 ? inventory.find_node(share.node()) : std::nullopt;
  const std::uint32_t threads = node ? inventory.bucket_with(*node).layout.per_core : 1;
  return sched::divide_up(share.cpus(), threads) * std::clamp(threads_per_core, 1U, threads);
}

void describe_place(const State& state, const pb::NodeShare& share, std::uint32_t threads_per_core,
                    Variables& variables) {
  const sched::Inventory& inventory = state.scheduler->inventory();
  const auto address = inventory.topology().address_of(inventory.find_node(share.node()), share.node());
  variables.set("SLURMD_NODENAME", share.node());
  variables.set("SLURM_TOPOLOGY_ADDR", address.path);
  variables.set("SLURM_TOPOLOGY_ADDR_PATTERN", address.pattern);
  variables.set("SLURM_CPUS_ON_NODE", cpus_for_tasks(state, share, threads_per_core));
}

void describe_allocation(const State& state, const Job& job, Variables& variables) {
  const pb::Allocation& allocation = job.record().allocation();
  const std::string nodes = model::node_list(allocation);
  variables.set("SLURM_JOB_NODELIST", nodes);
  variables.set("SLURM_NODELIST", nodes);
  variables.set("SLURM_JOB_NUM_NODES", allocation.shares_size());
  variables.set("SLURM_NNODES", allocation.shares_size());

  const pb::Resources& asked = job.request().resources();
  const auto usable_cpus = [&](const pb::NodeShare& share) {
    return cpus_for_tasks(state, share, asked.threads_per_core());
  };
  variables.set("SLURM_JOB_CPUS_PER_NODE", count_runs(allocation.shares(), usable_cpus));
  if (asked.has_tasks() || asked.has_tasks_per_node()) {
    std::uint64_t tasks = 0;
    for (const pb::NodeShare& share : allocation.shares()) tasks += share.tasks();
    variables.set("SLURM_NTASKS", tasks);
    variables.set("SLURM_NPROCS", tasks);
    variables.set("SLURM_TASKS_PER_NODE", count_runs(allocation.shares(), &pb::NodeShare::tasks));
  } else {  // As many tasks as the CPUs would hold.
    const auto tasks = [&](const pb::NodeShare& share) {
      return usable_cpus(share) / std::max(asked.cpus_per_task(), 1U);
    };
    variables.set("SLURM_TASKS_PER_NODE", count_runs(allocation.shares(), tasks));
  }

  variables.set("SLURM_JOB_START_TIME", whole_seconds(from_ms(job.record().start_ms())).count());
  if (const auto end = model::end_time(job.record(), state.now))
    variables.set("SLURM_JOB_END_TIME", whole_seconds(*end).count());
}

void describe_script(State& state, const Job& job, Variables& variables) {
  const pb::NodeShare& first = job.record().allocation().shares(0);
  variables.set("ENVIRONMENT", "BATCH");
  variables.set("HOSTNAME", first.node());
  describe_place(state, first, job.request().resources().threads_per_core(), variables);
  for (const std::string_view name : {"SLURM_PROCID", "SLURM_LOCALID", "SLURM_NODEID", "SLURM_GTIDS"})
    variables.set(name, "0");
  if (const pb::NodeSpec* node = state.node_named(first.node()).spec)
    describe_devices(*node, first, variables);
}

Variables describe_component(const State& state, const Job& job) {
  auto& [submission_key, shared] = state.shared_variables;
  if (std::exchange(submission_key, job.submission->key()) != job.submission->key()) {
    shared.clear();
    describe_submission(state, job, shared);
    describe_request(job, shared);
  }
  Variables variables;
  variables.add(shared);
  describe_attempt(job, variables);
  if (!job.record().allocation().shares().empty()) describe_allocation(state, job, variables);
  return variables;
}

Variables describe_whole_job(const State& state, const Job& job) {
  Variables variables = describe_component(state, job);
  if (!job.record().has_het_id()) return variables;
  variables.set("SLURM_HET_SIZE", job.record().het_size());
  for (const Job* component : components_of(state, job)) {
    for (const std::string& entry : describe_component(state, *component).entries()) {
      const std::size_t equals = entry.find('=');
      variables.set(fmt::format("{}_HET_GROUP_{}", entry.substr(0, equals), component->record().component()),
                    entry.substr(equals + 1));
    }
  }
  return variables;
}

void describe_step(const pb::StepRecord& step, const pb::Grant& grant, Variables& variables) {
  std::vector<std::string> nodes;
  for (const pb::Grant::Slot& slot : grant.slots()) nodes.push_back(slot.share().node());
  const std::string tasks_per_node =
      count_runs(grant.slots(), [](const auto& slot) { return slot.share().tasks(); });
  for (const std::string_view name : {"SLURM_STEP_ID", "SLURM_STEPID"}) variables.set(name, step.step());
  variables.set("SLURM_STEP_NODELIST", fold_hostlist(nodes));
  variables.set("SLURM_STEP_NUM_NODES", nodes.size());
  variables.set("SLURM_STEP_NUM_TASKS", grant.tasks());
  variables.set("SLURM_STEP_TASKS_PER_NODE", tasks_per_node);
  if (step.request().kind() == pb::StepRequest::INTERACTIVE) return;  // Its steps follow from the job's.
  for (const std::string_view name : {"SLURM_NTASKS", "SLURM_NPROCS"}) variables.set(name, grant.tasks());
  variables.set("SLURM_NNODES", nodes.size());
  variables.set("SLURM_TASKS_PER_NODE", tasks_per_node);
  const pb::Resources& asked = step.request().resources();
  variables.set_if_given("SLURM_CPUS_PER_TASK", asked.cpus_per_task());
  variables.set_if_given("SLURM_NTASKS_PER_NODE", asked.tasks_per_node());
  variables.set_if_given("SLURM_GPUS_PER_TASK", asked.gpus_per_task());
  variables.set_if_given("SLURM_OVERCOMMIT", asked.overcommit() ? 1 : 0);
}

void add_entries(const Variables& variables, auto& field) {
  for (std::string& entry : variables.entries()) field.Add(std::move(entry));
}

}  // namespace

Variables job_variables(State& state, const Job& job) {
  Variables variables = describe_whole_job(state, job);
  if (!job.record().allocation().shares().empty()) describe_script(state, job, variables);
  return variables;
}

std::vector<std::string> allocation_variables(State& state, const Job& job) {
  return describe_whole_job(state, job).entries();
}

std::vector<std::string> hook_variables(State& state, const Job& job) {
  const pb::JobRequest& request = job.request();
  const pb::Allocation& allocation = job.record().allocation();
  Variables variables = describe_component(state, job);
  variables.set("SLURM_JOB_GROUP", job.submission->record().group());
  variables.set("SLURM_JOB_WORK_DIR", request.invocation().work_dir());
  for (const auto& [name, stream] : {std::pair{"SLURM_JOB_STDIN", model::Stream::input},
                                     {"SLURM_JOB_STDOUT", model::Stream::output},
                                     {"SLURM_JOB_STDERR", model::Stream::error}}) {
    if (request.holder() == pb::JobRequest::SCRIPT)
      variables.set(name, model::stream_path(stream, job.record(), job.submission->record()));
  }
  variables.set("SLURM_JOB_RESTART_COUNT", job.record().attempt());
  variables.set("SLURM_JOB_EXCLUSIVE", allocation.whole_nodes() ? "NODE" : "NO");
  variables.set("SLURM_JOB_OVERSUBSCRIBE", allocation.whole_nodes()        ? "NO"
                                           : allocation.jobs_per_cpu() > 1 ? "YES"
                                                                           : "OK");
  variables.set_if_given("SLURM_JOB_COMMENT", request.comment());
  variables.set_if_given("SLURM_JOB_CONSTRAINTS", request.resources().constraint());
  variables.set_if_given("SLURM_JOB_EXTRA", request.extra());
  variables.set_if_given("SLURM_WCKEY", request.wckey());
  if (job.record().has_het_id()) {
    variables.set("SLURM_HET_JOB_ID", job.record().het_id());
    variables.set("SLURM_HET_JOB_OFFSET", job.record().component());
  }
  std::vector<std::string> entries = variables.entries();
  if (job.record().completing()) std::ranges::move(ending_variables(job), std::back_inserter(entries));
  return entries;
}

std::vector<std::string> ending_variables(const Job& job) {
  constexpr int kExitCodeShift = 8;  // As in the status that wait() gives.
  const pb::JobRecord& record = job.record();
  const pb::StepResult& result = record.batch_result();
  Variables variables;
  variables.set("SLURM_JOB_EXIT_CODE", result.exit_code() << kExitCodeShift | result.signal());
  variables.set("SLURM_JOB_EXIT_CODE2", fmt::format("{}:{}", result.exit_code(), result.signal()));
  variables.set("SLURM_JOB_DERIVED_EC",
                record.derived_exit_code() << kExitCodeShift | record.derived_signal());
  variables.set("SLURM_JOB_END_TIME", whole_seconds(from_ms(record.end_ms())).count());
  return variables.entries();
}

void add_step_variables(State& state, std::span<const StepPart> parts, pb::Grant& grant) {
  for (std::size_t part = 0; part < parts.size(); ++part) {
    Variables variables = describe_whole_job(state, *parts[part].job);
    describe_step(parts[part].step->record, grant, variables);
    add_entries(variables, *grant.mutable_parts(static_cast<int>(part))->mutable_variables());
  }
  std::uint32_t place = 0;
  for (pb::Grant::Slot& slot : *grant.mutable_slots()) {
    const auto& [job, step] = parts[slot.part()];
    const pb::Resources& own = step->record.request().resources();
    const pb::Resources& asked = own.has_threads_per_core() ? own : job->request().resources();
    Variables variables;
    describe_place(state, slot.share(), asked.threads_per_core(), variables);
    variables.set("SLURM_NODEID", place++);
    variables.set("SLURM_GTIDS", fmt::to_string(fmt::join(slot.share().ranks(), ",")));
    add_entries(variables, *slot.mutable_variables());
  }
}

}  // namespace allot::core
