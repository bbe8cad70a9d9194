#include "core/arrays.h"

#include "base/text.h"
#include "core/tracking.h"

namespace allot::core {
namespace {

// More members are queued than a throttle has room for, in case the first of them cannot start.
constexpr std::size_t kSpareCandidates = 16;

std::uint32_t* tally_for(const Job& job) {
  if (job.entries.phase == Phase::waiting) return &job.array->waiting;
  if (job.entries.phase == Phase::holding) return &job.array->holding;
  return job.entries.has_succeeded ? nullptr : &job.array->unsuccessful;
}

}  // namespace

Result<ArraySpec> parse_array(std::string_view text, std::uint32_t max_array_size) {
  ArraySpec spec;
  if (const std::size_t percent = text.find('%'); percent != std::string_view::npos) {
    const auto throttle = parse_number<std::uint32_t>(text.substr(percent + 1));
    if (!throttle) return fail(Fault::invalid_array, "a number of tasks must follow the %");
    spec.throttle = *throttle;
    text = text.substr(0, percent);
  }
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  auto tasks = TaskSet::parse(text);
  if (!tasks)
    return fail(Fault::invalid_array, "{} (MaxArraySize is {})", tasks.error().message, max_array_size);
  if (tasks->last() >= max_array_size) {
    return fail(Fault::invalid_array, "MaxArraySize is {}, so index {} is too high", max_array_size,
                tasks->last());
  }
  spec.tasks = std::move(*tasks);
  return spec;
}

Result<> add_array(State& state, const pb::ArrayRecord& record) {
  ALLOT_ASSIGN(const TaskSet tasks, TaskSet::parse(record.tasks()));
  // A step is reported for two tasks too, which TaskSet writes as a list.
  const std::uint32_t step = tasks.size() == 2 ? tasks.last() - tasks.first() : tasks.step();
  state.arrays[JobId{record.id()}] = {record, tasks.size(), tasks.first(), tasks.last(), step};
  return {};
}

void list_in_array(const Job& job) {
  Array& array = *job.array;
  if (job.tasks.size() > 1) {
    if (array.folded.insert(job.key()).second) array.members.insert(job.key());
    return;
  }
  array.folded.erase(job.key());
  array.members.insert(array.members.end(), job.key());
  array.by_task.emplace_hint(array.by_task.end(), job.tasks.first(), job.key());
}

void assign_tasks(Job& job, TaskSet tasks) {
  job.tasks = std::move(tasks);
  list_in_array(job);
  pb::JobRecord& record = job.mutable_record();
  record.clear_array_throttle();
  if (job.tasks.size() == 1) {
    record.set_array_task(job.tasks.first());
    record.clear_array_tasks();
    return;
  }
  record.set_array_tasks(job.tasks.to_string());
  if (job.array->record.throttle() > 0) record.set_array_throttle(job.array->record.throttle());
}

pb::JobRecord offshoot_of(State& state, const Job& job) {
  pb::JobRecord record = job.record();
  record.clear_array_task();
  record.set_id(raw(state.new_job_id()));
  return record;
}

Job& split_off(State& state, Job& job, const TaskSet& tasks) {
  if (tasks == job.tasks) return job;
  edit(state, job, [&](pb::JobRecord&) { assign_tasks(job, job.tasks - tasks); });
  return add_job(state, offshoot_of(state, job), *job.submission, tasks);
}

std::vector<Job*> members_holding(const State& state, const Array& array, const TaskSet& tasks) {
  std::vector<Job*> found;
  const auto end = array.by_task.upper_bound(tasks.last());
  for (auto entry = array.by_task.lower_bound(tasks.first()); entry != end; ++entry) {
    if (tasks.contains(entry->first)) found.push_back(state.find_job(entry->second));
  }
  for (const JobKey key : array.folded) {
    Job* job = state.find_job(key);
    if (!(tasks & job->tasks).empty()) found.push_back(job);
  }
  return found;
}

void enter_array(State& state, const Job& job) {
  Array& array = *job.array;
  if (std::uint32_t* tally = tally_for(job)) *tally += job.task_count();
  if (!array.throttled.empty()) state.follow_ups.arrays.insert(JobId{array.record.id()});
}

void leave_array(const Job& job) {
  if (std::uint32_t* tally = tally_for(job)) *tally -= job.task_count();
}

void note_purged_task(State& state, const Job& job, bool has_succeeded) {
  Array& array = *job.array;
  array.members.erase(job.key());
  job.tasks.size() == 1 ? array.by_task.erase(job.tasks.first()) : array.folded.erase(job.key());
  if (array.members.empty()) {
    state.journal.erase(pb::Change::ARRAY, array.record.id());
    state.arrays.erase(JobId{array.record.id()});
  } else if (const std::uint32_t status = has_succeeded ? 0 : exit_status_of(job.record());
             status > array.record.worst_exit_status()) {
    array.record.set_worst_exit_status(status);
    state.save(array);
  }
}

void ease_throttle(State& state, Array& array) {
  const std::uint32_t throttle = array.record.throttle();
  std::size_t room = throttle == 0 ? array.throttled.size() : throttle - array.holding + kSpareCandidates;
  for (; !array.is_full() && room > 0 && !array.throttled.empty(); --room)
    retrack(state, *state.find_job(*array.throttled.begin()));
  state.follow_ups.arrays.erase(JobId{array.record.id()});
}

std::uint32_t exit_status_of(const pb::JobRecord& job) {
  return job.state() == pb::COMPLETED ? 0 : std::max(job.batch_result().exit_code(), 1U);
}

std::uint32_t exit_status_of(const State& state, const Array& array) {
  std::uint32_t worst = array.record.worst_exit_status();
  if (array.unsuccessful == 0) return worst;
  for (const JobKey key : array.members) {
    const Job& member = *state.find_job(key);
    if (!member.entries.has_succeeded) worst = std::max(worst, exit_status_of(member.record()));
  }
  return worst;
}

}  // namespace allot::core
