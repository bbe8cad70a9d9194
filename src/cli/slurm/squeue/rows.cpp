#include "cli/slurm/squeue/rows.h"

#include <unistd.h>

#include <algorithm>

#include "base/text.h"

namespace allot::cli::squeue {
namespace {

using view::JobView;

// Slurm's order among ties: the latest start first, then the jobs that wait, then held jobs, newest first.
std::pair<std::int64_t, std::int64_t> tie_order(const JobView& job) {
  const std::int64_t id = job.id();
  if (const auto start = job.start_time()) return {-whole_seconds(*start).count(), id};
  return job.priority() > 0 ? std::pair{0L, id} : std::pair{1L, -id};
}

void add_tasks(const JobView& job, const Settings& settings, std::vector<JobView>& rows) {
  if (settings.row_per_task && job.record().has_array_tasks()) {
    for (const std::uint32_t task : job.tasks().to_vector()) {
      rows.push_back(job.for_task(task));
    }
  } else {
    rows.push_back(job);
  }
}

void add_partitions(const JobView& job, const Settings& settings, std::vector<JobView>& rows) {
  for (const std::string_view partition : split_list(job.partition())) {
    if (settings.partitions) {
      const std::vector<std::string_view> wanted = split_list(*settings.partitions);
      if (std::ranges::find(wanted, partition) == wanted.end()) continue;
    }
    add_tasks(job.in_partition(partition), settings, rows);
  }
}

}  // namespace

bool passes_local_filters(const JobView& job, const Settings& settings) {
  if (settings.not_me && job.submission().uid() == getuid()) return false;
  if (!settings.running_over && !settings.running_under) return true;
  return job.record().has_start_ms() && (!settings.running_over || job.run_time() > *settings.running_over) &&
         (!settings.running_under || job.run_time() < *settings.running_under);
}

std::vector<JobView> make_rows(const std::vector<JobView>& jobs, const Settings& settings) {
  std::vector<std::pair<decltype(tie_order(jobs[0])), const JobView*>> ordered;
  ordered.reserve(jobs.size());
  for (const JobView& job : jobs) {
    if (passes_local_filters(job, settings)) ordered.emplace_back(tie_order(job), &job);
  }
  std::ranges::sort(ordered);

  std::vector<JobView> rows;
  rows.reserve(ordered.size());
  for (const auto& [order, job] : ordered) {
    if (settings.row_per_partition && job->state() == pb::PENDING) {
      add_partitions(*job, settings, rows);
    } else {
      add_tasks(*job, settings, rows);
    }
  }
  return rows;
}

}  // namespace allot::cli::squeue
