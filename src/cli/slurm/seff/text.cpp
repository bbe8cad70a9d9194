#include "cli/slurm/seff/text.h"

#include <cmath>

#include "base/text.h"
#include "cli/terminal.h"
#include "model/job_facts.h"

namespace allot::cli::seff {
namespace {

constexpr const char* kUnknown = "unknown";

std::string duration(std::optional<double> seconds) {
  return seconds ? format_long_duration(std::chrono::seconds{std::llround(*seconds)}) : kUnknown;
}

std::string size(std::optional<double> bytes) {
  if (!bytes) return kUnknown;
  if (*bytes == 0) return "0.00 MB";
  double amount = *bytes / 1024;
  std::string_view letters = "KMGTP";
  for (; amount >= 1024 && letters.size() > 1; letters.remove_prefix(1)) amount /= 1024;
  return fmt::format("{:.2f} {}B", amount, letters[0]);
}

std::string percent(const work::Share& share) {
  const std::optional<double> fraction = share.efficiency();
  return fraction ? fmt::format("{:.2f}%", 100 * *fraction) : kUnknown;
}

std::string identity_lines(const work::Efficiency& run) {
  const pb::JobRecord& job = run.job;
  std::string text = fmt::format("Job ID: {}\n", job.id());
  if (job.has_array_id()) text += fmt::format("Array Job ID: {}\n", model::job_label(job));
  text += fmt::format("Cluster: {}\nUser/Group: {}/{}\nState: {}", printable(run.cluster),
                      printable(run.submission.user()), printable(run.submission.group()),
                      model::state_name(job.state()));
  if (const auto code = run.exit_code()) text += fmt::format(" (exit code {})", *code);
  if (run.cpus == 1) return text + "\nCores: 1\n";
  const std::uint64_t nodes = std::max<std::uint64_t>(
      job.has_allocation() ? job.allocation().shares().size() : run.submission.sizing().nodes(), 1);
  return text + fmt::format("\nNodes: {}\nCores per node: {}\n", nodes, run.cpus / nodes);
}

std::string use_lines(const work::Efficiency& run) {
  const bool is_per_core = run.submission.sizing().has_memory_per_cpu_mib();
  const auto sharers = static_cast<double>(is_per_core ? run.cpus : run.job.allocation().shares().size());
  return fmt::format(
      "CPU Utilized: {}\nCPU Efficiency: {} of {} core-walltime\nJob Wall-clock time: {}\n"
      "Memory Utilized: {}\nMemory Efficiency: {} of {} ({}/{})\n",
      duration(run.cpu.used), percent(run.cpu), duration(run.cpu.held), duration(run.time.used),
      size(run.memory.used), percent(run.memory), size(run.memory.held),
      size(run.memory.held.value_or(0) / sharers), is_per_core ? "core" : "node");
}

std::string device_lines(const work::Efficiency& run) {
  std::string text;
  if (run.gpus > 0) {
    text += fmt::format("GPUs: {}\nGPU Utilized: {}\nGPU Efficiency: {} of {} GPU-walltime\n", run.gpus,
                        duration(run.gpu.used), percent(run.gpu), duration(run.gpu.held));
  }
  if (run.gpu_memory_kib) {
    text += fmt::format("GPU Memory Utilized: {} (on the fullest GPU)\n",
                        size(1024 * static_cast<double>(*run.gpu_memory_kib)));
  }
  if (run.energy_millijoules) {
    const double joules = static_cast<double>(*run.energy_millijoules) / 1000;
    text += fmt::format("Energy: {:.0f} J ({:.3f} kWh)\n", joules, joules / 3.6e6);
  }
  return text;
}

std::string fit_lines(const work::Fit& fit) {
  std::string text = "No request can be suggested.\n";
  if (!fit.options.empty()) {
    text = fmt::format("This would have fitted, with {:.0f}% headroom but no more than the job held:\n  {}\n",
                       100 * work::kHeadroom, join(fit.options, " "));
  }
  for (const std::string& note : fit.notes) text += note + "\n";
  return text;
}

}  // namespace

std::string describe(const work::Efficiency& run) {
  const std::string text = identity_lines(run);
  if (!run.time.used) {
    return text + fmt::format("Efficiency not available for jobs {}.\n",
                              run.job.has_end_ms() ? "that never started" : "in the PENDING state");
  }
  const std::optional<work::Fit> fit = work::fit_for(run);
  if (!fit)
    return text + use_lines(run) +
           "WARNING: Use is recorded once the job has ended. Until then, try sstat.\n";
  return text + use_lines(run) + "\n" + device_lines(run) + fit_lines(*fit);
}

}  // namespace allot::cli::seff
