#include "core/selection.h"

#include <algorithm>
#include <queue>

#include "base/hostlist.h"
#include "base/text.h"
#include "core/arrays.h"
#include "core/components.h"
#include "core/privacy.h"
#include "model/reservation.h"
#include "model/selector.h"

namespace allot::core {
namespace {

constexpr int kMostFailuresReported = 1000;
constexpr std::size_t kJobsSelectedInASlice = 250;

bool admits(const auto& wanted, const auto& value) {
  return wanted.empty() || std::ranges::find(wanted, value) != wanted.end();
}

bool admits_any_case(const auto& wanted, const std::string& value) {
  return wanted.empty() ||
         std::ranges::any_of(wanted, [&](const auto& each) { return equals_any_case(each, value); });
}

// Whether any item of the list, less a `:count`, is wanted.
bool admits_one_of(const auto& wanted, std::string_view list) {
  return wanted.empty() || std::ranges::any_of(split_list(list), [&](std::string_view item) {
           return admits(wanted, item.substr(0, item.find(':')));
         });
}

// A failure that only says that the job is not at a stage where the operation applies.
bool is_wrong_stage(Fault fault) {
  return fault == Fault::job_finished || fault == Fault::job_already_done || fault == Fault::job_pending ||
         fault == Fault::job_not_pending || fault == Fault::job_not_suspended;
}

class Sweep {
 public:
  Sweep(State& state, const JobMatcher& matcher, const JobOperation& operation, pb::Outcomes so_far = {})
      : state_(state), matcher_(matcher), operation_(operation), outcomes_(std::move(so_far)) {}

  // Of a group, those at the wrong stage are passed over, unless that leaves none.
  void apply(const std::vector<Selected>& group, const std::optional<std::string>& label) {
    std::optional<Error> excuse;
    bool reached_any = false;
    for (const Selected& selected : group) {
      state_.tidy();
      Job& job = *state_.find_job(selected.key);
      if (!matcher_.matches(job) || (label && is_repeat(job, std::nullopt))) continue;
      const auto done = operation_(job, [&]() -> Job& { return split_off(state_, job, selected.tasks); });
      if (!done && is_wrong_stage(done.error().fault)) {
        excuse = done.error();
        continue;
      }
      reached_any = true;
      if (done) {
        outcomes_.set_changed(outcomes_.changed() + 1);
      } else {
        report(label && group.size() == 1 ? *label : model::job_label(job.record()), done.error());
      }
    }
    if (label && excuse && !reached_any) report(*label, *excuse);
  }

  void apply_to_step(const std::vector<Selected>& group, std::uint32_t step, const std::string& label,
                     const StepOperation& operation) {
    if (!operation) return report(label, fail(Fault::invalid_job_id, "this is not done to steps").value());
    for (const Selected& selected : group) {
      Job& job = *state_.find_job(selected.key);
      if (!matcher_.matches(job)) continue;
      if (is_repeat(job, step)) return;
      const auto done = operation(job, step);
      done ? outcomes_.set_changed(outcomes_.changed() + 1) : report(label, done.error());
      if (job.record().has_het_id()) return;  // Its steps are numbered across its components.
    }
  }

  void report(const std::string& job, const Error& error) {
    if (outcomes_.failures_size() == kMostFailuresReported) return;
    pb::Outcomes::Entry& entry = *outcomes_.add_failures();
    entry.set_job(job);
    *entry.mutable_failure() = model::to_failure(error);
  }

  pb::Outcomes take() { return std::move(outcomes_); }

 private:
  // Acting on a job that has started costs as much as it has steps and nodes, so naming it again does
  // nothing.
  bool is_repeat(const Job& job, std::optional<std::uint32_t> step) {
    return job.phase() == Phase::holding && !reached_.emplace(job.key(), step).second;
  }

  std::set<std::pair<JobKey, std::optional<std::uint32_t>>> reached_;
  State& state_;
  const JobMatcher& matcher_;
  const JobOperation& operation_;
  pb::Outcomes outcomes_;
};

// Whose jobs a filter without selectors may reach. None stands for anyone's.
std::vector<std::uint32_t> owners_in_reach(const Actor& actor, const pb::JobFilter& filter) {
  if (filter.uids().empty() && !actor.may(Operation::control_job, Ownership::coordinated))
    return {raw(actor.caller.uid)};
  return {filter.uids().begin(), filter.uids().end()};
}

bool is_swept_up(State& state, const Actor& actor, const pb::JobFilter& filter, const JobMatcher& matcher,
                 const Job& job) {
  if (job.entries.phase == Phase::ended || !matcher.may_match(job)) return false;
  state.tidy();
  const bool is_in_reach = (!filter.uids().empty() && may_see(state, actor, job)) ||
                           actor.may(Operation::control_job, ownership_of(actor, job));
  return is_in_reach && matcher.matches(job);
}

}  // namespace

JobMatcher::JobMatcher(const pb::JobFilter& filter, Names names) : filter_(&filter), names_(names) {
  admits_phase_.fill(filter.states().empty());
  const auto admit = [&](Phase phase) { admits_phase_.at(static_cast<std::size_t>(phase)) = true; };
  admit(Phase::none);
  for (const int state : filter.states()) {
    const bool holds = state == pb::RUNNING || state == pb::SUSPENDED || state == pb::COMPLETING;
    admit(holds ? Phase::holding : state == pb::PENDING ? Phase::waiting : Phase::ended);
  }
}

bool JobMatcher::may_match(const Job& job) const {
  return admits_phase_.at(static_cast<std::size_t>(job.entries.phase));
}

Result<JobMatcher> JobMatcher::make(const pb::JobFilter& filter, Names names) {
  JobMatcher matcher(filter, names);
  ALLOT_ASSIGN(const std::vector<std::string> nodes, expand_hostlist(filter.nodes()));
  matcher.nodes_.insert(nodes.begin(), nodes.end());
  return matcher;
}

bool JobMatcher::matches(const Job& job) const {
  const pb::JobFilter& filter = *filter_;
  const pb::Submission& submission = job.submission->record();
  const pb::JobRequest& request = job.request();
  const auto is_wanted_node = [&](const pb::NodeShare& share) { return nodes_.contains(share.node()); };
  return admits(filter.states(), static_cast<int>(model::shown_state(job.record()))) &&
         admits(filter.uids(), submission.uid()) && admits(filter.gids(), submission.gid()) &&
         (names_ == Names::exact ? admits(filter.names(), request.name())
                                 : admits_any_case(filter.names(), request.name())) &&
         admits_any_case(filter.accounts(), request.account()) &&
         admits_any_case(filter.qos(), request.qos()) && admits(filter.wckeys(), request.wckey()) &&
         admits_one_of(filter.reservations(), model::reservation_of(job.record(), request)) &&
         admits_one_of(filter.partitions(), model::partition_of(job.record(), submission)) &&
         admits_one_of(filter.licenses(), request.resources().licenses()) &&
         (!filter.has_nodes() || std::ranges::any_of(job.record().allocation().shares(), is_wanted_node));
}

Result<std::vector<Selected>> select(State& state, const pb::JobSelector& selector, JobKey from,
                                     std::size_t most) {
  std::vector<Selected> found;
  const Array* array = state.find_array(JobId{selector.id()});
  if (array == nullptr) {
    const Job* job = selector.has_tasks() ? nullptr : state.find_job(JobId{selector.id()});
    if (job == nullptr) return found;
    const bool names_all = job->record().het_id() == selector.id();
    if (selector.has_component() && !names_all) return found;
    for (const Job* each : names_all ? components_of(state, *job) : std::vector{state.find_job(job->key())}) {
      if (each->key() >= from &&
          (!selector.has_component() || each->record().component() == selector.component()))
        found.push_back({each->key(), each->tasks});
    }
  } else if (selector.has_component()) {
    return found;
  } else if (selector.has_tasks()) {
    ALLOT_ASSIGN(const TaskSet tasks, TaskSet::parse(selector.tasks()));
    for (const Job* job : members_holding(state, *array, tasks)) {
      if (job->key() >= from) found.push_back({job->key(), job->tasks & tasks});
    }
  } else {
    for (auto key = array->members.lower_bound(from); key != array->members.end() && found.size() < most;
         ++key) {
      found.push_back({*key, state.find_job(*key)->tasks});
    }
  }
  return found;
}

void visit_jobs(const State& state, std::span<const std::uint32_t> owners, JobKey from,
                const std::function<bool(const Job&)>& visit) {
  if (owners.empty()) {
    for (auto entry = state.jobs.lower_bound(from); entry != state.jobs.end() && visit(*entry->second);)
      ++entry;
    return;
  }
  using Rest = std::ranges::subrange<absl::btree_set<JobKey>::const_iterator>;
  const auto comes_later = [](const Rest& a, const Rest& b) { return *a.begin() > *b.begin(); };
  std::priority_queue<Rest, std::vector<Rest>, decltype(comes_later)> rests;
  for (const std::uint32_t owner : std::set(owners.begin(), owners.end())) {
    const auto owned = state.owned_jobs.find(Uid{owner});
    if (owned == state.owned_jobs.end()) continue;
    if (const Rest rest(owned->second.lower_bound(from), owned->second.end()); !rest.empty())
      rests.push(rest);
  }
  while (!rests.empty() && visit(*state.find_job(*rests.top().begin()))) {
    const Rest rest = rests.top().next();
    rests.pop();
    if (!rest.empty()) rests.push(rest);
  }
}

void visit_newest_jobs(const State& state, const pb::JobFilter& filter, JobKey from,
                       const std::function<bool(const Job&)>& visit) {
  const auto descend = [&](const auto& index, const auto& key_of) {
    for (auto entry = index.upper_bound(from); entry != index.begin();) {
      if (!visit(*state.find_job(key_of(*--entry)))) break;
    }
  };
  const auto first = [](const auto& entry) { return entry.first; };
  const auto asks_only_for = [&](pb::JobState one, pb::JobState other) {
    return !filter.states().empty() &&
           std::ranges::all_of(filter.states(), [&](int each) { return each == one || each == other; });
  };
  const absl::btree_set<JobKey>* fewest = nullptr;  // Of the indexes that have every job that matches.
  if (filter.uids_size() == 1) {
    const auto owned = state.owned_jobs.find(Uid{filter.uids(0)});
    if (owned == state.owned_jobs.end()) return;
    fewest = &owned->second;
  }
  const auto is_fewer = [&](const auto& index) { return fewest == nullptr || index.size() < fewest->size(); };
  const auto& holdings = state.scheduler->timeline().holdings();
  if (asks_only_for(pb::RUNNING, pb::SUSPENDED) && is_fewer(holdings)) return descend(holdings, first);
  if (asks_only_for(pb::PENDING, pb::PENDING) && is_fewer(state.waiting_jobs)) fewest = &state.waiting_jobs;
  fewest != nullptr ? descend(*fewest, std::identity()) : descend(state.jobs, first);
}

Result<pb::Outcomes> for_each_selected(State& state, const Actor& actor, const pb::JobFilter& filter,
                                       const JobOperation& operation, const StepOperation& step_operation) {
  ALLOT_ASSIGN(const JobMatcher matcher, JobMatcher::make(filter));
  Sweep sweep(state, matcher, operation);
  for (const pb::JobSelector& selector : filter.jobs()) {
    const std::string label = model::selector_label(selector);
    const auto group = select(state, selector);
    if (!group || group->empty()) {
      sweep.report(label, fail(Fault::invalid_job_id).value());
    } else if (!may_see(state, actor, *state.find_job(group->front().key))) {
      sweep.report(label, fail(Fault::access_denied).value());  // Before a filter can tell anything of it.
    } else if (selector.has_step()) {
      sweep.apply_to_step(*group, selector.step(), label, step_operation);
    } else {
      sweep.apply(*group, label);
    }
  }
  if (filter.jobs().empty()) {
    std::vector<Selected> group;
    visit_jobs(state, owners_in_reach(actor, filter), {}, [&](const Job& job) {
      if (is_swept_up(state, actor, filter, matcher, job)) group.push_back({job.key(), job.tasks});
      return true;
    });
    sweep.apply(group, std::nullopt);
  }
  return sweep.take();
}

bool selects_many(State& state, const Actor& actor, const pb::JobFilter& filter) {
  if (filter.jobs().size() > 1 || !JobMatcher::make(filter)) return false;
  if (filter.jobs().empty()) {
    std::size_t count = 0;
    visit_jobs(state, owners_in_reach(actor, filter), {},
               [&](const Job&) { return ++count <= kJobsSelectedInASlice; });
    return count > kJobsSelectedInASlice;
  }
  const pb::JobSelector& selector = filter.jobs(0);
  const Array* array = state.find_array(JobId{selector.id()});
  return array != nullptr && !selector.has_tasks() && !selector.has_step() && !selector.has_component() &&
         array->members.size() > kJobsSelectedInASlice && !array->is_finished() &&
         actor.may(Operation::control_job, ownership_of(actor, *state.find_job(*array->members.begin())));
}

std::optional<JobKey> for_some_selected(State& state, const Actor& actor, const pb::JobFilter& filter,
                                        const JobOperation& operation, JobKey from, std::uint64_t last_rank,
                                        pb::Outcomes& outcomes) {
  const Result<JobMatcher> matcher = JobMatcher::make(filter);
  ALLOT_ASSERT(matcher.has_value());
  std::vector<Selected> group;
  std::optional<JobKey> next;
  std::size_t seen = 0;
  const auto take = [&](const Job& job) {
    if (seen++ == kJobsSelectedInASlice) next = job.key();
    if (next) return false;
    // A task that has been split off since the request has a new key, but its array's rank.
    if (!filter.jobs().empty() ||
        (is_swept_up(state, actor, filter, *matcher, job) && job.record().rank() <= last_rank))
      group.push_back({job.key(), job.tasks});
    return true;
  };
  if (filter.jobs().empty()) {
    visit_jobs(state, owners_in_reach(actor, filter), from, take);
  } else if (const Array* array = state.find_array(JobId{filter.jobs(0).id()})) {
    for (auto key = array->members.lower_bound(from);
         key != array->members.end() && take(*state.find_job(*key));)
      ++key;
  }
  Sweep sweep(state, *matcher, operation, std::move(outcomes));
  sweep.apply(group, std::nullopt);
  outcomes = sweep.take();
  return next;
}

}  // namespace allot::core
