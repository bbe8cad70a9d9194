// What follows from several options together.

#include "base/text.h"
#include "cli/slurm/job_options/setters.h"

namespace allot::cli::job_options {
namespace {

Result<std::uint32_t> product(std::initializer_list<std::uint32_t> factors) {
  std::uint64_t total = 1;
  for (const std::uint32_t factor : factors) {
    total *= factor;
    if (total > INT32_MAX) return fail("the options multiply to more than {} tasks or GPUs", INT32_MAX);
  }
  return static_cast<std::uint32_t>(total);
}

Result<> apply_hint(JobOptions& options) {
  if (options.hint.empty()) return {};
  if (const auto known =
          expect_words(options.hint, ",", {"compute_bound", "memory_bound", "multithread", "nomultithread"});
      !known) {
    return fail("unrecognized --hint argument \"{}\": {}", options.hint, known.error().message);
  }
  pb::Resources& wanted = resources(options);
  if (wanted.has_threads_per_core() || wanted.has_tasks_per_core() || wanted.has_min_cores_per_socket() ||
      wanted.has_min_sockets_per_node()) {
    options.warnings.emplace_back("--hint gives way to the options that count sockets, cores or threads");
    return {};
  }
  if (!equals_any_case(options.hint, "multithread")) wanted.set_threads_per_core(1);
  return pass_on<"SLURM_HINT">(options, options.hint);
}

Result<> apply_gpus_per_socket(JobOptions& options) {
  if (resources(options).gpus_per_socket().empty()) return {};
  pb::Resources& wanted = resources(options);
  if (!wanted.has_min_sockets_per_node()) {
    return fail(Fault::invalid_gres, "--gpus-per-socket option requires --sockets-per-node specification");
  }
  return pass_on<"SLURM_GPUS_PER_SOCKET">(options, resources(options).gpus_per_socket());
}

// The GPUs decide the tasks, or else the tasks decide the GPUs.
Result<> apply_tasks_per_gpu(JobOptions& options) {
  const std::uint32_t ratio = resources(options).tasks_per_gpu();
  if (ratio == 0) return {};
  pb::Resources& wanted = resources(options);
  if (wanted.has_gpus_per_task() || wanted.has_tasks_per_node() || wanted.has_gpus_per_socket()) {
    return fail(
        "--ntasks-per-gpu is mutually exclusive with --gpus-per-task, --gpus-per-socket and "
        "--ntasks-per-node");
  }
  const std::uint32_t in_all = count_items(wanted.gpus());
  const std::uint32_t per_node =
      std::max(count_items(wanted.gpus_per_node()), count_items(wanted.gres(), "gpu"));
  if (per_node > 0) {
    ALLOT_ASSIGN(const std::uint32_t tasks, product({per_node, ratio}));
    wanted.set_tasks_per_node(tasks);
  }
  if (in_all > 0 && !wanted.has_tasks()) {
    ALLOT_ASSIGN(const std::uint32_t tasks, product({in_all, ratio}));
    wanted.set_tasks(tasks);
  }
  if (in_all == 0 && per_node == 0) {
    if (!wanted.has_tasks() || wanted.tasks() % ratio != 0) {
      return fail(Fault::invalid_gres,
                  "--ntasks-per-gpu needs GPUs, or an --ntasks that is a multiple of it");
    }
    wanted.set_gpus(std::to_string(wanted.tasks() / ratio));
  }
  return pass_on<"SLURM_NTASKS_PER_GPU">(options, std::to_string(ratio));
}

// A node described down to its threads, with no word of tasks, gets a task for each thread.
Result<> apply_node_shape(JobOptions& options) {
  pb::Resources& wanted = resources(options);
  if (wanted.has_tasks() || wanted.has_tasks_per_node() || wanted.has_cpus_per_task() ||
      !wanted.has_min_sockets_per_node() || !wanted.has_min_cores_per_socket() ||
      !wanted.has_threads_per_core()) {
    return {};
  }
  ALLOT_ASSIGN(const std::uint32_t tasks,
               product({std::max(wanted.min_nodes(), 1U), wanted.min_sockets_per_node(),
                        wanted.min_cores_per_socket(), wanted.threads_per_core()}));
  wanted.set_tasks(tasks);
  return {};
}

Result<> apply_tasks_per_socket(JobOptions& options) {
  if (resources(options).tasks_per_socket() == 0) return {};
  pb::Resources& wanted = resources(options);
  if (wanted.has_min_sockets_per_node() && !wanted.has_tasks_per_node()) {
    ALLOT_ASSIGN(const std::uint32_t tasks,
                 product({wanted.min_sockets_per_node(), wanted.tasks_per_socket()}));
    wanted.set_tasks_per_node(tasks);
  }
  return pass_on<"SLURM_NTASKS_PER_SOCKET">(options, std::to_string(resources(options).tasks_per_socket()));
}

void drop_nodes_without_tasks(JobOptions& options) {
  pb::Resources& wanted = resources(options);
  if (!wanted.has_tasks() || wanted.tasks() >= wanted.min_nodes()) return;
  options.warnings.push_back(fmt::format("can't run {0} processes on {1} nodes, setting nnodes to {0}",
                                         wanted.tasks(), wanted.min_nodes()));
  wanted.clear_node_counts();
  wanted.set_min_nodes(wanted.tasks());
  wanted.set_max_nodes(wanted.tasks());
}

}  // namespace

Result<> complete(JobOptions& options) {
  if (options.verbose && options.quiet) return fail("don't specify both --verbose (-v) and --quiet (-Q)");
  if (options.request.has_deadline_ms() && options.request.deadline_ms() < options.request.begin_ms()) {
    return fail("Incompatible begin and deadline time specification: the deadline comes first");
  }
  if (options.request.array().empty()) options.request.clear_array();
  ALLOT_TRY(apply_hint(options));
  ALLOT_TRY(apply_gpus_per_socket(options));
  ALLOT_TRY(apply_tasks_per_gpu(options));
  ALLOT_TRY(apply_tasks_per_socket(options));
  ALLOT_TRY(apply_node_shape(options));
  drop_nodes_without_tasks(options);
  return {};
}

}  // namespace allot::cli::job_options
