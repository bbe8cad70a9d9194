#include "sim/replay.h"

#include <algorithm>

#include "base/text.h"
#include "cli/slurm/sacctmgr/language/dump_reader.h"
#include "model/job_facts.h"
#include "sim/emulated_cluster.h"

namespace allot::sim {
namespace {

// As under load in the controller, one commit covers many events, so most records are written once.
constexpr std::size_t kEventsInACommit = 256;

// A replay ends once nothing has run or arrived for this long.
constexpr std::chrono::minutes kQuietSpell{10};

constexpr std::uint32_t kFirstUid = 1000;

// To the core the time 0 means no time, and an SWF trace begins there. Real dates are left as they are, so
// that usage is reset on the right day.
Time origin_for(const Trace& trace) {
  constexpr std::chrono::days kFirstDay{1};
  return trace.jobs.front().submit < kFirstDay ? Time{kFirstDay} : Time{};
}

model::Config config_to_run(const Setup& setup) {
  model::Config config = setup.config;
  if (!setup.accounts) config.settings.accounts.enforce = {};
  // Ids are no policy. With these they never wrap, and so count the accepted jobs.
  config.settings.first_job_id = 1;
  config.settings.max_job_id = kMostJobs + 1;
  return config;
}

// A trace does not say who is in which group, so everyone is in all that the partitions allow.
std::vector<core::Caller> callers_for(const Trace& trace, const model::Config& config) {
  std::vector<std::string> groups;
  for (const pb::Partition& partition : config.partitions) {
    if (!partition.allow_groups().empty()) groups.push_back(partition.allow_groups(0));
  }
  std::vector<core::Caller> callers;
  for (const std::string& name : trace.users) {
    const Uid uid = name == "root" ? kRoot : Uid{kFirstUid + static_cast<std::uint32_t>(callers.size())};
    callers.push_back(emulated_user(uid, name, groups));
  }
  return callers;
}

std::string partitions_for(const pb::JobRequest& request, const Setup& setup) {
  const std::vector<pb::Partition>& known = setup.config.partitions;
  std::vector<std::string> names;
  for (const std::string_view asked : split_list(request.partitions())) {
    std::string& name = names.emplace_back(asked);
    const auto move = setup.moves.find(name);
    if (move != setup.moves.end() && std::ranges::count(known, name, &pb::Partition::name) == 0)
      name = move->second;
  }
  const auto fallback = std::ranges::find_if(known, &pb::Partition::is_default);
  return names.empty() && fallback != known.end() ? fallback->name() : join(names);
}

std::vector<pb::Request> submissions_for(const Trace& trace, const Setup& setup) {
  std::vector<pb::Request> submissions;
  for (const pb::JobRequest& asked : trace.requests) {
    pb::Submit& submit = *submissions.emplace_back().mutable_submit();
    submit.set_script("#!/bin/sh\n");
    pb::JobRequest& request = *submit.mutable_request() = asked;
    request.set_partitions(partitions_for(asked, setup));
    request.mutable_invocation()->set_work_dir("/");
  }
  return submissions;
}

std::uint32_t total_gpus(const pb::Allocation& allocation) {
  std::uint64_t gpus = 0;
  for (const pb::NodeShare& share : allocation.shares()) {
    for (const pb::GresShare& gres : share.gres()) gpus += gres.name() == "gpu" ? gres.count() : 0;
  }
  return static_cast<std::uint32_t>(gpus);
}

Fate fate_of(const pb::JobRecord& attempt) {
  if (attempt.state() == pb::COMPLETED) return Fate::completed;
  return attempt.state() == pb::TIMEOUT ? Fate::timed_out : Fate::preempted;
}

Result<> add_accounts(EmulatedCluster& cluster, const pb::RegistryChange& accounts) {
  pb::Request request;
  *request.mutable_registry_change() = accounts;
  const pb::Reply reply = cluster.ask(emulated_user(kRoot, "root"), request);
  if (reply.has_failure()) return fail("{}", reply.failure().message());
  return {};
}

class Replay {
 public:
  Replay(const Trace& trace, const Setup& setup, const Progress& progress)
      : trace_(trace),
        second_(setup.trace_second),
        origin_(origin_for(trace)),
        has_accounts_(setup.accounts.has_value()),
        progress_(progress),
        callers_(callers_for(trace, setup.config)),
        submissions_(submissions_for(trace, setup)),
        outcomes_(trace.jobs.size()),
        cluster_(config_to_run(setup), core_time(trace.jobs.front().submit),
                 [this](JobId id) { return launch(id); }) {
    const bool is_loaded = !setup.accounts || add_accounts(cluster_, *setup.accounts);
    ALLOT_ASSERT(is_loaded);
  }

  std::vector<Outcome> run() && {
    Seconds last_eligible{};
    for (std::size_t position = 0; position < trace_.jobs.size(); ++position) {
      const TraceJob& job = trace_.jobs[position];
      last_eligible = std::max(last_eligible, job.eligible);
      cluster_.move_to(core_time(job.submit));
      submit(position);
      count_event();
    }
    run_dry(core_time(last_eligible));
    read_commit();
    explain_stranded_jobs();
    return std::move(outcomes_);
  }

 private:
  Time core_time(Seconds moment) const { return origin_ + moment.count() * second_; }
  Seconds trace_time(std::int64_t ms) const { return Seconds{(from_ms(ms) - origin_) / second_}; }
  std::size_t position_of(std::uint32_t id) const { return accepted_.at(id - 1); }

  std::uint32_t limit_in_minutes(Seconds limit) const {
    if (limit == kNoTimeLimit) return kUnlimited;
    return static_cast<std::uint32_t>(
        std::chrono::ceil<std::chrono::minutes>(limit.count() * second_).count());
  }

  void submit(std::size_t position) {
    const TraceJob& job = trace_.jobs[position];
    pb::Request& submission = submissions_[job.request];
    pb::JobRequest& request = *submission.mutable_submit()->mutable_request();
    job.time_limit ? request.set_time_limit_minutes(limit_in_minutes(*job.time_limit))
                   : request.clear_time_limit_minutes();
    job.eligible > job.submit ? request.set_begin_ms(to_ms(core_time(job.eligible)))
                              : request.clear_begin_ms();

    Outcome& outcome = outcomes_[position];
    outcome.partition = request.partitions();
    outcome.account = has_accounts_ ? to_lower(request.account()) : request.account();
    const pb::Reply reply = cluster_.ask(callers_[job.user], submission);
    if (reply.has_failure()) {
      outcome.fate = Fate::refused;
      outcome.detail = reply.failure().message();
      outcome.cause = words_for(static_cast<Fault>(reply.failure().fault()));
      if (outcome.cause.empty()) outcome.cause = outcome.detail;
      ++done_;
      return;
    }
    accepted_.push_back(position);
    ALLOT_ASSERT(reply.submitted().job_id() == accepted_.size());
    if (has_accounts_ && outcome.account.empty())
      outcome.account = default_account(job.user, reply.submitted().job_id());
  }

  // Learnt from the first job that the user submits without one.
  const std::string& default_account(std::uint32_t user, std::uint32_t job_id) {
    const auto [known, is_new] = default_accounts_.try_emplace(user);
    if (!is_new) return known->second;
    pb::Request request;
    request.mutable_job_query()->mutable_filter()->add_jobs()->set_id(job_id);
    known->second = cluster_.ask(callers_[user], request).job_page().submissions(0).request().account();
    return known->second;
  }

  Duration launch(JobId id) {
    ++launches_;
    return trace_.jobs[position_of(raw(id))].run.count() * second_;
  }

  // The core's own alarms cannot tell when to stop, since priorities age for as long as any job waits.
  void run_dry(Time last_arrival) {
    for (bool is_dry = false; !is_dry; count_event()) {
      const std::size_t launches_before = launches_;
      const bool is_idle = cluster_.next_end() == kNever;
      cluster_.move_to(is_idle ? std::max(cluster_.now(), last_arrival) + kQuietSpell : cluster_.next_end());
      cluster_.settle();
      is_dry = is_idle && launches_ == launches_before;
    }
  }

  void count_event() {
    if (++events_ % kEventsInACommit == 0) read_commit();
  }

  // Outcomes come from the records that history would keep.
  void read_commit() {
    const pb::Commit commit = cluster_.take_changes();
    pb::JobRecord attempt;
    for (const pb::Change& change : commit.changes()) {
      const bool is_job = change.kind() == pb::Change::JOB || change.kind() == pb::Change::PAST_ATTEMPT;
      if (!is_job || !change.has_value()) continue;
      const bool is_parsed = attempt.ParseFromString(change.value());
      ALLOT_ASSERT(is_parsed);
      if (!model::is_active(attempt.state()) && attempt.has_start_ms()) note_run(attempt);
    }
    if (progress_) progress_(done_);
  }

  void note_run(const pb::JobRecord& attempt) {
    Outcome& outcome = outcomes_[position_of(attempt.id())];
    if (attempt.attempt() < outcome.runs) return;  // Its record was written again.
    if (outcome.runs == 0) ++done_;
    outcome.runs = attempt.attempt() + 1;
    outcome.fate = fate_of(attempt);
    outcome.partition = attempt.partition();
    outcome.start = trace_time(attempt.start_ms());
    outcome.end = trace_time(attempt.end_ms());
    outcome.run = outcome.end - outcome.start - Seconds{Duration{attempt.suspended_total_ms()} / second_};
    outcome.cpus = model::total_cpus(attempt.allocation());
    outcome.gpus = total_gpus(attempt.allocation());
    outcome.was_preempted |= attempt.has_preemption() || attempt.has_suspend_changed_ms();
    outcome.cpu_seconds += static_cast<double>(outcome.run.count()) * outcome.cpus;
    outcome.gpu_seconds += static_cast<double>(outcome.run.count()) * outcome.gpus;
    const double billing = attempt.allocation().has_billing() ? attempt.allocation().billing() : outcome.cpus;
    outcome.usage += static_cast<double>(outcome.run.count()) * billing * attempt.usage_factor();
  }

  // What still waits on an idle cluster would wait for ever.
  void explain_stranded_jobs() {
    pb::Request request;
    request.mutable_job_query()->mutable_filter()->add_states(pb::PENDING);
    for (bool has_more = true; has_more;) {
      const pb::Reply reply = cluster_.ask(emulated_user(kRoot, "root"), request);
      for (const pb::JobRecord& job : reply.job_page().jobs()) {
        Outcome& outcome = outcomes_[position_of(job.id())];
        outcome.cause = outcome.detail = model::reason_name(job.reason());
        if (const std::string more = model::reason_detail(job.reason()); !more.empty())
          outcome.detail += ": " + more;
      }
      has_more = reply.job_page().has_cursor();
      request.mutable_job_query()->set_cursor(reply.job_page().cursor());
    }
  }

  const Trace& trace_;
  Duration second_;
  Time origin_;
  bool has_accounts_;
  const Progress& progress_;
  std::vector<core::Caller> callers_;     // By TraceJob::user.
  std::vector<pb::Request> submissions_;  // By TraceJob::request.
  std::vector<Outcome> outcomes_;
  std::vector<std::size_t> accepted_;                      // Positions in the trace, by job id.
  std::map<std::uint32_t, std::string> default_accounts_;  // By TraceJob::user.
  std::size_t events_ = 0;
  std::size_t launches_ = 0;
  std::size_t done_ = 0;
  EmulatedCluster cluster_;
};

}  // namespace

Result<> load_accounts(Setup& setup, std::string_view dump) {
  ALLOT_ASSIGN(pb::RegistryChange accounts,
               cli::sacctmgr::read_dump(dump, {.cluster = setup.config.settings.cluster_name}));
  EmulatedCluster trial(setup.config, Time{std::chrono::days{1}}, {});
  ALLOT_TRY(add_accounts(trial, accounts));
  setup.accounts = std::move(accounts);
  return {};
}

std::vector<Outcome> replay(const Trace& trace, const Setup& setup, const Progress& progress) {
  return Replay(trace, setup, progress).run();
}

}  // namespace allot::sim
