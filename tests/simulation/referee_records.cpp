// The checks on each commit.

#include <algorithm>
#include <bitset>
#include <cmath>

#include "base/task_set.h"
#include "model/job_facts.h"
#include "model/recorded.h"
#include "simulation/referee.h"

namespace allot::simulation {
namespace {

template <typename Record>
Record decoded(const pb::Change& change) {
  Record record;
  const bool is_sound = record.ParseFromString(change.value());
  ALLOT_ASSERT(is_sound);
  return record;
}

double seconds_in(Duration duration) { return std::chrono::duration<double>(duration).count(); }

double reading_of(const pb::UsageRecord& usage, std::string_view tres, Time now) {
  const auto found = std::ranges::find(usage.readings(), tres, &pb::UsageRecord::Reading::tres);
  if (found == usage.readings().end()) return 0;
  return found->seconds() + found->rate() * seconds_in(now - from_ms(usage.since_ms()));
}

struct Held {
  std::bitset<kCpusOfANode> cpus;
  std::uint64_t memory = 0;
  std::uint64_t gpus = 0;

  // Returns false if the node has no room for it.
  bool add(const pb::NodeShare& share, bool has_cpus) {
    for (int range = 0; has_cpus && range < share.cpu_ranges_size(); range += 2) {
      for (std::uint32_t cpu = share.cpu_ranges(range); cpu <= share.cpu_ranges(range + 1); ++cpu) {
        if (cpu >= kCpusOfANode || cpus[cpu]) return false;
        cpus[cpu] = true;
      }
    }
    memory += share.memory_mib();
    for (const pb::GresShare& gres : share.gres()) gpus += gres.count();
    return memory <= kMemoryOfANode && gpus <= kGpusOfANode;
  }
};

}  // namespace

void Referee::committed(const pb::Commit& commit) {
  for (const pb::Change& change : commit.changes()) take_change(change);
  check_tasks();
  check_allocations();
  check_usage(from_ms(commit.time_ms()));
}

void Referee::take_change(const pb::Change& change) {
  const pb::Change::Kind kind = change.kind();
  if (kind == pb::Change::USAGE) usage_[change.key()] = decoded<pb::UsageRecord>(change);
  if (!change.has_value()) {
    const auto job = kind == pb::Change::JOB ? jobs_.find(change.key()) : jobs_.end();
    world_.require(job == jobs_.end() || has_ended(*stored({change.key(), job->second.attempt})), "lost",
                   "job {} leaves the queue before it has ended", change.key());
  } else if (kind == pb::Change::SUBMISSION) {
    stored_submissions_[change.key()] = decoded<pb::Submission>(change);
  } else if (kind == pb::Change::JOB || kind == pb::Change::PAST_ATTEMPT) {
    take_job(decoded<pb::JobRecord>(change));
  } else if (kind == pb::Change::NODE) {
    auto node = decoded<pb::NodeRecord>(change);
    const std::string name = node.name();
    nodes_[name] = std::move(node);
  }
}

void Referee::take_job(pb::JobRecord record) {
  const std::uint64_t key = record.key();
  const auto source = stored_submissions_.find(record.submission_key());
  if (source == stored_submissions_.end())
    return world_.require(false, "lost", "job {} has no submission", key);
  const pb::JobRequest& request = source->second.request();
  Submission& submission = submissions_.at(request.name());
  const std::uint32_t id = record.has_array_id() ? record.array_id() : record.id();
  if (submission.job_id == 0) submission.job_id = id;
  world_.require(submission.job_id == id, "twice", "{} has become jobs {} and {}", request.name(),
                 submission.job_id, id);

  Job& job = jobs_[key];
  world_.require(job.submission == nullptr || job.submission == &submission, "lost", "key {} is used again",
                 key);
  const Attempt attempt{key, record.attempt()};
  const pb::JobRecord* before = stored(attempt);
  if (before != nullptr) check_progress(*before, record);
  if (record.attempt() < job.attempt) {
    const bool is_withdrawn = record.requeue_withdrawn() && !stored({key, job.attempt})->has_start_ms();
    world_.require(is_withdrawn, "lost", "job {} goes back to attempt {}", key, record.attempt());
    world_.count("requeues withdrawn");
    attempts_.erase({key, job.attempt});
  }
  if (before == nullptr && record.attempt() > 0) world_.count("requeues");
  if (before == nullptr || before->state() != record.state() || before->completing() != record.completing()) {
    world_.say("store", "  {}.{} (job {}) is {}{} {}", key, record.attempt(), model::job_label(record),
               model::state_name(record.state()), record.completing() ? ", completing" : "",
               record.has_allocation() ? model::node_list(record.allocation()) : "");
  }
  const bool has_exited =
      record.state() == pb::COMPLETED || record.reason().code() == pb::Reason::NON_ZERO_EXIT_CODE;
  if (has_exited && record.component() == 0) {
    const auto real = exit_codes_.find(attempt);
    world_.require(real != exit_codes_.end() && real->second == record.batch_result().exit_code(), "lost",
                   "{}.{} is stored with an exit code that it did not give", key, record.attempt());
  }
  job = {record.attempt(), record.has_array_tasks() ? TaskSet::parse(record.array_tasks()).value().size() : 1,
         &submission, source->second.association_id(), request.survive_node_failure()};
  attempts_[attempt] = std::move(record);
}

void Referee::check_progress(const pb::JobRecord& before, const pb::JobRecord& after) {
  world_.require(
      !before.has_start_ms() || (after.start_ms() == before.start_ms() &&
                                 after.allocation().shares(0).node() == before.allocation().shares(0).node()),
      "twice", "the start of {}.{} is undone", after.key(), after.attempt());
  const bool is_late_result = after.requeue_withdrawn() && !before.requeue_withdrawn();
  world_.require(
      !has_ended(before) || (has_ended(after) && after.state() == before.state()) || is_late_result, "lost",
      "{}.{} had ended as {}, and is now {}", after.key(), after.attempt(), model::state_name(before.state()),
      model::state_name(after.state()));
}

void Referee::check_tasks() {
  for (const auto& [name, submission] : submissions_) {
    if (submission.job_id == 0) continue;
    std::uint32_t tasks = 0;
    for (const auto& [key, job] : jobs_) tasks += job.submission == &submission ? job.tasks : 0;
    world_.require(tasks == submission.tasks, tasks < submission.tasks ? "lost" : "twice",
                   "{} has {} of its {} tasks", name, tasks, submission.tasks);
  }
}

void Referee::check_allocations() {
  std::map<std::string_view, Held> held;
  std::uint64_t licenses = 0;
  for (const pb::JobRecord* job : unfinished_jobs()) {
    for (const pb::Tres& license : job->allocation().licenses()) licenses += license.count();
    std::uint32_t place = 0;
    for (const pb::NodeShare& share : job->allocation().shares()) {
      if (std::ranges::count(job->released_shares(), place++) > 0) continue;
      world_.require(held[share.node()].add(share, job->state() != pb::SUSPENDED && !job->cpus_lent()),
                     "allocation", "{} has no room for {}.{}", share.node(), job->key(), job->attempt());
    }
  }
  world_.require(licenses <= kLicenses, "allocation", "{} licences are held", licenses);
}

// What each user is charged must be what history says that their attempts ran for.
void Referee::check_usage(Time now) {
  struct Use {
    double seconds = 0;
    double cpu_seconds = 0;
    bool knows_cpus = true;  // History has only the last size of a job that lost a node.
  };
  std::map<std::uint32_t, Use> uses;
  for (const auto& [attempt, record] : attempts_) {
    if (!record.has_start_ms()) continue;
    const Job& job = jobs_.at(attempt.first);
    const double seconds = seconds_in(model::end_of_usage(record, now) - from_ms(record.start_ms()));
    world_.require(seconds >= 0, "usage", "{}.{} has run for {} s", attempt.first, attempt.second, seconds);
    Use& use = uses[job.association];
    use.seconds += seconds;
    use.cpu_seconds += seconds * model::total_cpus(record.allocation());
    use.knows_cpus &= !job.may_shrink;
  }
  const Time on_ledger = now - Duration{usage_[0].terms().clock_shift_ms()};
  for (const auto& [association, use] : uses) {
    const auto check = [&, id = association](std::string_view tres, double recorded) {
      const double charged = reading_of(usage_[id], tres, on_ledger);
      world_.require(std::abs(charged - recorded) < 1e-4, "usage",
                     "association {} is charged {:.3f} {} seconds, and history has {:.3f}", id, charged, tres,
                     recorded);
    };
    check("wall", use.seconds);
    if (use.knows_cpus) check("raw", use.cpu_seconds);
  }
}

}  // namespace allot::simulation
