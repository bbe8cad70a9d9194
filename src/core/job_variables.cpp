#include "core/job_variables.h"

#include <algorithm>

#include "base/text.h"

namespace allot::core {
namespace {

class Variables {
 public:
  Variables() { entries_.reserve(kUsualCount); }

  void set(std::string_view name, std::string_view value) {
    std::string& entry = entries_.emplace_back();
    entry.reserve(name.size() + 1 + value.size());
    entry.append(name).append(1, '=').append(value);
  }
  void set(std::string_view name, std::uint64_t value) { set(name, std::to_string(value)); }

  void set_if_given(std::string_view name, std::string_view value) {
    if (!value.empty()) set(name, value);
  }
  void set_if_given(std::string_view name, std::uint64_t value) {
    if (value != 0) set(name, value);
  }

  std::vector<std::string> take() { return std::move(entries_); }

 private:
  static constexpr std::size_t kUsualCount = 48;

  std::vector<std::string> entries_;
};

// `4(x2),1`.
std::string count_runs(const pb::Allocation& allocation, const auto& count) {
  std::vector<std::string> runs;
  const auto& shares = allocation.shares();
  for (auto run = shares.begin(); run != shares.end();) {
    const std::uint32_t value = std::invoke(count, *run);
    const auto end = std::find_if(run, shares.end(),
                                  [&](const auto& share) { return std::invoke(count, share) != value; });
    runs.push_back(end - run == 1 ? std::to_string(value) : fmt::format("{}(x{})", value, end - run));
    run = end;
  }
  return join(runs);
}

void describe_identity(const State& state, const Job& job, Variables& variables) {
  const pb::Submission& submission = job.submission->record;
  const pb::JobRequest& request = job.request();
  variables.set("SLURM_CLUSTER_NAME", state.settings().cluster_name);
  variables.set("SLURM_JOB_ID", job.record.id());
  variables.set("SLURM_JOBID", job.record.id());
  variables.set("SLURM_JOB_NAME", request.name());
  variables.set("SLURM_JOB_USER", submission.user());
  variables.set("SLURM_JOB_UID", submission.uid());
  variables.set("SLURM_JOB_GID", submission.gid());
  variables.set("SLURM_JOB_PARTITION", model::partition_of(job.record, submission));
  variables.set("SLURM_SUBMIT_DIR", request.invocation().submit_dir());
  variables.set("SLURM_SUBMIT_HOST", request.invocation().submit_host());
  variables.set_if_given("SLURM_JOB_ACCOUNT", request.account());
  variables.set_if_given("SLURM_JOB_QOS", request.qos());
  variables.set_if_given("SLURM_JOB_RESERVATION", job.record.reservation());
  variables.set_if_given("SLURM_JOB_DEPENDENCY", request.dependency());
  variables.set_if_given("SLURM_RESTART_COUNT", job.record.attempt());
  if (job.array == nullptr) return;
  variables.set("SLURM_ARRAY_JOB_ID", job.record.array_id());
  variables.set("SLURM_ARRAY_TASK_ID", model::task_label(job.record));
  variables.set("SLURM_ARRAY_TASK_COUNT", job.array->size);
  variables.set("SLURM_ARRAY_TASK_MIN", job.array->first);
  variables.set("SLURM_ARRAY_TASK_MAX", job.array->last);
  variables.set("SLURM_ARRAY_TASK_STEP", job.array->step);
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
  const pb::Sizing& sizing = job.submission->record.sizing();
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

void describe_allocation(State& state, const Job& job, Variables& variables) {
  const pb::Allocation& allocation = job.record.allocation();
  const std::string nodes = model::node_list(allocation);
  variables.set("SLURM_JOB_NODELIST", nodes);
  variables.set("SLURM_NODELIST", nodes);
  variables.set("SLURM_JOB_NUM_NODES", allocation.shares_size());
  variables.set("SLURM_NNODES", allocation.shares_size());

  const pb::Resources& asked = job.request().resources();
  const sched::Inventory& inventory = state.scheduler->inventory();
  // Threads that the job holds and has said it will not use are left out.
  const auto usable_cpus = [&](const pb::NodeShare& share) -> std::uint32_t {
    const auto node = asked.threads_per_core() > 0 ? inventory.find_node(share.node()) : std::nullopt;
    const std::uint32_t threads = node ? inventory.bucket_with(*node).layout.per_core : 1;
    return sched::divide_up(share.cpus(), threads) * std::clamp(asked.threads_per_core(), 1U, threads);
  };
  variables.set("SLURM_JOB_CPUS_PER_NODE", count_runs(allocation, usable_cpus));
  if (asked.has_tasks() || asked.has_tasks_per_node()) {
    std::uint64_t tasks = 0;
    for (const pb::NodeShare& share : allocation.shares()) tasks += share.tasks();
    variables.set("SLURM_NTASKS", tasks);
    variables.set("SLURM_NPROCS", tasks);
    variables.set("SLURM_TASKS_PER_NODE", count_runs(allocation, &pb::NodeShare::tasks));
  } else {  // As many tasks as the CPUs would hold.
    const auto tasks = [&](const pb::NodeShare& share) {
      return usable_cpus(share) / std::max(asked.cpus_per_task(), 1U);
    };
    variables.set("SLURM_TASKS_PER_NODE", count_runs(allocation, tasks));
  }

  const pb::NodeShare& first = allocation.shares(0);
  variables.set("ENVIRONMENT", "BATCH");
  variables.set("HOSTNAME", first.node());
  variables.set("SLURMD_NODENAME", first.node());
  const auto address = inventory.topology().address_of(inventory.find_node(first.node()), first.node());
  variables.set("SLURM_TOPOLOGY_ADDR", address.path);
  variables.set("SLURM_TOPOLOGY_ADDR_PATTERN", address.pattern);
  variables.set("SLURM_CPUS_ON_NODE", usable_cpus(first));
  for (const std::string_view name : {"SLURM_PROCID", "SLURM_LOCALID", "SLURM_NODEID", "SLURM_GTIDS"})
    variables.set(name, "0");
  if (const pb::NodeSpec* node = state.node_named(first.node()).spec)
    describe_devices(*node, first, variables);

  variables.set("SLURM_JOB_START_TIME", whole_seconds(from_ms(job.record.start_ms())).count());
  if (const auto end = model::end_time(job.record, state.now))
    variables.set("SLURM_JOB_END_TIME", whole_seconds(*end).count());
}

}  // namespace

std::vector<std::string> job_variables(State& state, const Job& job) {
  Variables variables;
  describe_identity(state, job, variables);
  describe_request(job, variables);
  if (!job.record.allocation().shares().empty()) describe_allocation(state, job, variables);
  return variables.take();
}

}  // namespace allot::core
