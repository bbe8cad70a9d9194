#include "model/job_facts.h"

#include <algorithm>
#include <array>
#include <map>

#include "base/hostlist.h"
#include "base/text.h"

namespace allot::model {
namespace {

struct StateWords {
  std::string_view name;
  std::string_view code;
};

// Indexed by pb::JobState.
constexpr std::array<StateWords, pb::JobState_ARRAYSIZE> kStateWords{{
    {"PENDING", "PD"},
    {"RUNNING", "R"},
    {"SUSPENDED", "S"},
    {"COMPLETED", "CD"},
    {"CANCELLED", "CA"},
    {"FAILED", "F"},
    {"TIMEOUT", "TO"},
    {"NODE_FAIL", "NF"},
    {"PREEMPTED", "PR"},
    {"BOOT_FAIL", "BF"},
    {"DEADLINE", "DL"},
    {"OUT_OF_MEMORY", "OOM"},
    {"REQUEUED", "RQ"},
    {"COMPLETING", "CG"},
}};

// Indexed by pb::DependencyTerm::Kind.
constexpr std::array<std::string_view, pb::DependencyTerm::Kind_ARRAYSIZE> kDependencyNames{
    "after", "afterany", "afterok", "afternotok", "aftercorr", "afterburstbuffer", "singleton"};

}  // namespace

std::string_view state_name(pb::JobState state) { return kStateWords.at(state).name; }

std::string_view state_code(pb::JobState state) { return kStateWords.at(state).code; }

std::optional<pb::JobState> parse_job_state(std::string_view text) {
  const auto* found = std::ranges::find_if(kStateWords, [&](const StateWords& words) {
    return equals_any_case(text, words.name) || equals_any_case(text, words.code);
  });
  if (found == kStateWords.end()) return std::nullopt;
  return static_cast<pb::JobState>(found - kStateWords.begin());
}

bool is_active(pb::JobState state) {
  return state == pb::PENDING || state == pb::RUNNING || state == pb::SUSPENDED;
}

pb::JobState shown_state(const pb::JobRecord& job) { return job.completing() ? pb::COMPLETING : job.state(); }

std::string job_label(const pb::JobRecord& job) {
  if (job.has_het_id()) return fmt::format("{}+{}", job.het_id(), job.component());
  if (job.has_array_tasks()) return fmt::format("{}_[{}]", job.array_id(), task_label(job));
  return job.has_array_task() ? fmt::format("{}_{}", job.array_id(), job.array_task())
                              : std::to_string(job.id());
}

std::string task_label(const pb::JobRecord& job) {
  if (job.has_array_task()) return std::to_string(job.array_task());
  if (job.array_throttle() == 0) return job.array_tasks();
  return fmt::format("{}%{}", job.array_tasks(), job.array_throttle());
}

std::string_view dependency_kind_name(pb::DependencyTerm::Kind kind) { return kDependencyNames.at(kind); }

std::string describe_dependencies(const pb::Dependencies& dependencies) {
  std::vector<std::string> terms;
  for (const pb::DependencyTerm& term : dependencies.terms()) {
    if (term.status() == pb::DependencyTerm::FULFILLED) continue;
    std::string text(dependency_kind_name(term.kind()));
    if (term.has_job_id()) text += fmt::format(":{}", term.job_id());
    if (term.has_task()) text += fmt::format("_{}", term.task());
    if (term.whole_array()) text += "_*";
    if (term.delay_minutes() > 0) text += fmt::format("+{}", term.delay_minutes());
    terms.push_back(text + (term.status() == pb::DependencyTerm::FAILED ? "(failed)" : "(unfulfilled)"));
  }
  return join(terms, dependencies.any_of() ? "?" : ",");
}

std::chrono::seconds run_time(const pb::JobRecord& job, Time now) {
  using std::chrono::seconds;
  if (!job.has_start_ms()) return seconds{0};
  if (job.state() == pb::SUSPENDED) now = from_ms(job.suspend_changed_ms());
  if (job.has_end_ms()) now = from_ms(job.end_ms());
  const seconds suspended = std::chrono::floor<seconds>(Duration{job.suspended_total_ms()});
  const Time start = from_ms(job.start_ms() + job.clock_shift_ms());
  return std::max(seconds{0}, whole_seconds(now) - whole_seconds(start) - suspended);
}

std::optional<Time> end_time(const pb::JobRecord& job, Time now) {
  if (job.has_end_ms()) return from_ms(job.end_ms());
  if (!job.has_start_ms() || job.time_limit_minutes() == kUnlimited) return std::nullopt;
  Duration suspended{job.suspended_total_ms()};
  if (job.state() == pb::SUSPENDED) suspended += now - from_ms(job.suspend_changed_ms());
  const Time start = from_ms(job.start_ms() + job.clock_shift_ms());
  return start + suspended + std::chrono::minutes{job.time_limit_minutes()};
}

const std::string& partition_of(const pb::JobRecord& job, const pb::Submission& submission) {
  return job.has_partition() ? job.partition() : submission.request().partitions();
}

std::string node_list(const pb::Allocation& allocation) {
  if (allocation.shares_size() == 1) return allocation.shares(0).node();
  std::vector<std::string> names;
  for (const pb::NodeShare& share : allocation.shares()) names.push_back(share.node());
  return fold_hostlist(names);
}

std::uint32_t total_cpus(const pb::Allocation& allocation) {
  std::uint32_t cpus = 0;
  for (const pb::NodeShare& share : allocation.shares()) cpus += share.cpus();
  return cpus;
}

TresTotals allocated_tres(const pb::Allocation& allocation) {
  TresTotals totals;
  const auto add = [&](std::string name, std::uint64_t count) {
    if (count != 0) totals.try_emplace(totals.end(), std::move(name))->second += count;
  };
  std::uint64_t memory_mib = 0;
  for (const pb::NodeShare& share : allocation.shares()) {
    memory_mib += share.memory_mib();
    for (const pb::GresShare& gres : share.gres()) {
      add("gres/" + gres.name(), gres.count());
      if (!gres.type().empty()) add(fmt::format("gres/{}:{}", gres.name(), gres.type()), gres.count());
    }
  }
  for (const pb::Tres& license : allocation.licenses()) add("license/" + license.name(), license.count());
  add("billing",
      allocation.has_billing() ? static_cast<std::uint64_t>(allocation.billing()) : total_cpus(allocation));
  add("cpu", total_cpus(allocation));
  add("mem", memory_mib);
  add("node", allocation.shares_size());
  return totals;
}

TresTotals requested_tres(const pb::Submission& submission) {
  TresTotals totals;
  for (const pb::Tres& tres : submission.sizing().tres()) totals[tres.name()] = tres.count();
  return totals;
}

}  // namespace allot::model
