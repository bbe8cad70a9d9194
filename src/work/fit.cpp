// The request that would have fitted. docs/useful-work.md gives the rules.

#include <algorithm>
#include <cmath>

#include "base/time.h"
#include "base/units.h"
#include "model/job_facts.h"
#include "model/use/job_use.h"
#include "work/efficiency.h"

namespace allot::work {
namespace {

constexpr double kLeastSecondsToJudge = 60;
constexpr double kLeastSecondsForMemory = 120;  // Four samples, at the default JobAcctGatherFrequency.
constexpr double kNoise = 0.05;  // Of one CPU or GPU: what a script and its helpers add to a busy program.
constexpr std::uint64_t kFineGrainMib = 64;
constexpr std::uint64_t kCoarseGrainMib = 1024;
constexpr double kCoarseFromMib = 4096;

std::uint64_t round_up(double amount, std::uint64_t grain = 1) {
  return std::max<std::uint64_t>(static_cast<std::uint64_t>(std::ceil(amount / static_cast<double>(grain))),
                                 1) *
         grain;
}

// Headroom is rounded down, or a program with one thread would be given two CPUs.
std::uint64_t count_for(double busy) {
  return std::max(static_cast<std::uint64_t>(busy * (1 + kHeadroom)), round_up(std::max(busy - kNoise, 0.0)));
}

// Empty if the run was long enough to show what the job needs.
std::string why_cut_short(const Efficiency& run) {
  if (run.job.state() == pb::OUT_OF_MEMORY || run.job.has_step_overrun())
    return "It ran out of memory, so it needs more than it had, and nothing can be said of the rest.";
  switch (run.job.state()) {
    case pb::COMPLETED:
    case pb::FAILED:
    case pb::CANCELLED: return "";
    case pb::TIMEOUT:
      return "It ran out of time, so it needs more than it had, and nothing can be said of the rest.";
    default:
      return fmt::format("It ended {}, so this run does not show what it needs.",
                         model::state_name(run.job.state()));
  }
}

std::uint64_t tasks_of(const Efficiency& run) {
  std::uint64_t tasks = 0;
  for (const pb::NodeShare& share : run.job.allocation().shares()) tasks += share.tasks();
  return std::max<std::uint64_t>(tasks, 1);
}

// What was seen of a node holds only for as many tasks on it. Memory that goes by the CPU follows them.
void keep_layout(const Efficiency& run, Fit& fit) {
  const auto& shares = run.job.allocation().shares();
  if (tasks_of(run) == 1 || (run.ran_tasks && run.submission.sizing().has_memory_per_cpu_mib())) return;
  fit.options.push_back(fmt::format("--nodes={} --ntasks={}", shares.size(), tasks_of(run)));
  if (shares.size() > 1) {
    fit.options.push_back(
        fmt::format("--ntasks-per-node={}", std::ranges::max(shares, {}, &pb::NodeShare::tasks).tasks()));
  }
}

// Returns the CPUs for each task. Tasks are kept, since a script may count on them, as mpirun does.
std::uint64_t fit_cpus(const Efficiency& run, double busy, Fit& fit) {
  const std::uint64_t tasks = tasks_of(run);
  const std::uint64_t each =
      std::min(count_for(busy / static_cast<double>(tasks)), std::max<std::uint64_t>(run.cpus / tasks, 1));
  fit.cpus = std::min(each * tasks, run.cpus);
  fit.options.push_back(fmt::format("--cpus-per-task={}", each));
  if (2 * count_for(busy) <= tasks)
    fit.notes.push_back(
        fmt::format("Its {} tasks kept {:.1f} CPUs busy, so fewer tasks may do.", tasks, busy));
  return each;
}

// Enough for the fullest node even if that has the fewest CPUs, but no more than each task had.
std::uint64_t memory_per_cpu(const Efficiency& run, std::uint64_t node_mib, std::uint64_t cpus_per_task) {
  std::uint64_t fewest = run.cpus, all = 0;
  for (const pb::NodeShare& share : run.job.allocation().shares()) {
    const std::uint64_t cpus =
        std::max<std::uint64_t>(std::min<std::uint64_t>(share.tasks() * cpus_per_task, share.cpus()), 1);
    fewest = std::min(fewest, cpus);
    all += cpus;
  }
  const std::uint64_t each = round_up(static_cast<double>(node_mib) / static_cast<double>(fewest));
  const std::uint64_t held = model::total_memory_mib(run.job.allocation());
  return held >= all ? std::min(each, held / all) : each;
}

// A short run is told to ask for what it held. Silence would not do, as fewer CPUs may bring less memory.
void fit_memory(const Efficiency& run, double seconds, std::uint64_t cpus_per_task, Fit& fit) {
  const std::uint64_t held =
      std::ranges::max(run.job.allocation().shares(), {}, &pb::NodeShare::memory_mib).memory_mib();
  std::uint64_t mib = held;
  if (run.node_memory_kib && seconds >= kLeastSecondsForMemory) {
    const double wanted = static_cast<double>(*run.node_memory_kib) / 1024 * (1 + kHeadroom);
    mib = round_up(wanted, wanted < kCoarseFromMib ? kFineGrainMib : kCoarseGrainMib);
    if (held > 0) mib = std::min(mib, held);
    fit.notes.emplace_back("Memory is sampled, so a burst between samples is missed and may need more.");
  } else {
    fit.notes.emplace_back("Its memory was sampled too few times to advise less.");
  }
  if (mib == 0) return;
  fit.memory_mib_per_node = mib;
  fit.options.push_back(run.submission.sizing().has_memory_per_cpu_mib()
                            ? "--mem-per-cpu=" +
                                  format_memory(Mebibytes{memory_per_cpu(run, mib, cpus_per_task)})
                            : "--mem=" + format_memory(Mebibytes{mib}));
}

void fit_time(const Efficiency& run, double seconds, Fit& fit) {
  const std::uint64_t minutes =
      std::min<std::uint64_t>(round_up(seconds * (1 + kHeadroom) / 60), run.job.time_limit_minutes());
  fit.time_minutes = minutes;
  fit.options.push_back("--time=" + format_long_duration(std::chrono::minutes{minutes}));
}

void fit_gpus(const Efficiency& run, double busy, Fit& fit) {
  if (busy == 0) {
    fit.gpus = 0;
    fit.notes.emplace_back("Its GPUs were never seen at work, so it may need none.");
    return;
  }
  const auto nodes = static_cast<std::uint64_t>(run.job.allocation().shares_size());
  fit.gpus = std::min(std::max(count_for(busy), nodes), run.gpus);
  fit.options.push_back(fmt::format("--gpus={}", *fit.gpus));
  if (*fit.gpus < run.gpus) fit.notes.emplace_back("Fewer GPUs have less memory between them.");
}

void add_cautions(const Efficiency& run, double seconds, Fit& fit) {
  const auto caution = [&](bool applies, std::string_view note) {
    if (applies) fit.notes.emplace_back(note);
  };
  caution(seconds < kLeastSecondsToJudge, "It ran for under a minute, which is too short to judge by.");
  caution(run.job.state() != pb::COMPLETED, "It did not complete, and a whole run may need more.");
  caution(!run.ran_tasks && tasks_of(run) > 1,
          "It started no tasks with srun, so only what its script ran on its first node was seen.");
  caution(!run.cpu.used, "Its use of CPUs and memory is not known.");
  caution(run.gpus > 0 && !run.gpu.used, "Its use of GPUs is not known.");
  caution(fit.cpus.value_or(run.cpus) < run.cpus || fit.gpus.value_or(run.gpus) < run.gpus,
          "Counts are fitted to average use, so a job that works in bursts would take longer.");
  caution(run.job.allocation().whole_nodes(),
          "It held whole nodes, and a smaller request frees nothing while it does.");
}

}  // namespace

std::optional<Fit> fit_for(const Efficiency& run) {
  if (!run.has_run()) return std::nullopt;
  Fit fit;
  if (std::string cause = why_cut_short(run); !cause.empty()) {
    fit.notes.push_back(std::move(cause));
    return fit;
  }
  const double seconds = std::max(run.time.used.value_or(0), 0.001);
  const bool saw_all_nodes = run.ran_tasks || run.job.allocation().shares_size() == 1;
  if (saw_all_nodes && run.cpu.used) {
    keep_layout(run, fit);
    const std::uint64_t cpus_per_task = fit_cpus(run, *run.cpu.used / seconds, fit);
    fit_memory(run, seconds, cpus_per_task, fit);
  }
  fit_time(run, seconds, fit);
  if (saw_all_nodes && run.gpus > 0 && run.gpu.used) fit_gpus(run, *run.gpu.used / seconds, fit);
  add_cautions(run, seconds, fit);
  return fit;
}

}  // namespace allot::work
