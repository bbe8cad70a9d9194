#include "store/history_plan.h"

#include "base/limits.h"
#include "base/text.h"
#include "store/schema.h"

namespace allot::store {
namespace {

constexpr HistoryIndex kById{"by_id", {}, "job_id"};
constexpr HistoryIndex kByArray{"by_array", {"array_id"}, "array_task"};
constexpr HistoryIndex kByHet{"by_het", {"het_id"}, "job_id"};
constexpr HistoryIndex kByTime{"by_time", {"span"}, "end_ms"};
constexpr HistoryIndex kByUser{"by_user", {"span", "uid"}, "end_ms"};

constexpr int kMostSelectors = 100'000;
constexpr std::uint32_t kTasksSoughtSingly = 16;

}  // namespace

Result<HistoryPlan> HistoryPlan::make(const pb::HistoryQuery& query, Window window) {
  const pb::JobFilter& filter = query.filter();
  if (filter.jobs_size() > kMostSelectors)
    return fail("a history query may name at most {} jobs", kMostSelectors);
  HistoryPlan plan;
  std::map<std::uint32_t, std::vector<std::string_view>> task_lists;
  for (const pb::JobSelector& selector : filter.jobs()) {
    if (selector.has_component()) {
      plan.components_.emplace(selector.id(), selector.component());
    } else if (selector.has_tasks()) {
      task_lists[selector.id()].push_back(selector.tasks());
    } else {
      plan.selected_.try_emplace(selector.id());
    }
  }
  std::uint32_t tasks_named = 0;
  for (const auto& [id, lists] : task_lists) {
    ALLOT_ASSIGN(TaskSet tasks, TaskSet::parse(join(lists)));
    tasks_named += tasks.size();
    if (tasks_named > limits::kArraySize)
      return fail("a history query may name at most {} array tasks", limits::kArraySize);
    plan.selected_.try_emplace(id, std::move(tasks));
  }
  for (const auto& [id, tasks] : plan.selected_) plan.sweep_job(id, tasks);
  for (const auto& [het_id, component] : plan.components_) plan.sweep_component(het_id, component);
  if (!filter.jobs().empty()) return plan;

  std::set uids(filter.uids().begin(), filter.uids().end());
  if (query.has_visibility() && query.visibility().accounts().empty()) uids = {query.visibility().uid()};
  if (uids.empty()) plan.sweep_window(std::nullopt, window);
  for (const std::uint32_t uid : uids) plan.sweep_window(uid, window);
  return plan;
}

// Folded records come first, so that a task that leaves one between two pages is met at least once.
void HistoryPlan::sweep_job(std::uint32_t id, const std::optional<TaskSet>& tasks) {
  if (!tasks) {
    sweeps_.push_back({&kByArray, {id}, kNoTask, INT64_MAX});
    sweeps_.push_back({&kByHet, {id}, 0, INT64_MAX});
    sweeps_.push_back({&kById, {}, id, id});
    return;
  }
  sweeps_.push_back({&kByArray, {id}, kNoTask, kNoTask});
  if (tasks->size() > kTasksSoughtSingly) {
    sweeps_.push_back({&kByArray, {id}, tasks->first(), tasks->last()});
    return;
  }
  for (const std::uint32_t task : tasks->to_vector()) sweeps_.push_back({&kByArray, {id}, task, task});
}

void HistoryPlan::sweep_component(std::uint32_t het_id, std::uint32_t component) {
  const std::int64_t id = std::int64_t{het_id} + component;
  if (!selects_whole(het_id)) sweeps_.push_back({&kByHet, {het_id}, id, id});
}

bool HistoryPlan::selects_whole(std::uint32_t id) const {
  const auto found = selected_.find(id);
  return found != selected_.end() && !found->second;
}

// Attempts that have not ended come first, so that one that ends between two pages is met at least once.
void HistoryPlan::sweep_window(std::optional<std::uint32_t> uid, Window window) {
  const HistoryIndex* const index = uid ? &kByUser : &kByTime;
  const std::int64_t user = uid.value_or(0);
  std::int64_t span = 0;
  sweeps_.push_back({index, {span++, user}, 0, 0});
  for (const Duration longest : kSpanLimits) {
    const std::int64_t last_end = std::min(window.until_ms, INT64_MAX - longest.count()) + longest.count();
    sweeps_.push_back({index, {span++, user}, window.from_ms, last_end});
  }
  sweeps_.push_back({index, {span, user}, window.from_ms, INT64_MAX});
}

bool HistoryPlan::select(const Sweep& sweep, pb::JobRecord& job) const {
  if (sweep.index == &kByArray) return selected_through_array(job);
  if (sweep.index == &kById) return !selected_through_array(job) && !selected_as_component(job);
  return true;
}

bool HistoryPlan::selected_through_array(pb::JobRecord& job) const {
  const auto found = job.has_array_id() ? selected_.find(job.array_id()) : selected_.end();
  if (found == selected_.end()) return false;
  const std::optional<TaskSet>& wanted = found->second;
  if (!wanted) return true;
  if (job.has_array_task()) return wanted->contains(job.array_task());
  const TaskSet tasks = TaskSet::parse(job.array_tasks()).value_or(TaskSet()) & *wanted;
  if (!tasks.empty()) job.set_array_tasks(tasks.to_string());
  return !tasks.empty();
}

bool HistoryPlan::selected_as_component(const pb::JobRecord& job) const {
  return job.has_het_id() &&
         (selects_whole(job.het_id()) || components_.contains({job.het_id(), job.component()}));
}

}  // namespace allot::store
