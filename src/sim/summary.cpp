#include "sim/summary.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "base/hostlist.h"

namespace allot::sim {
namespace {

constexpr Seconds kShortestRunForSlowdown{10};
constexpr double kSecondsInAnHour = 3600;

struct Capacity {
  double cpus = 0;
  double gpus = 0;

  // Only a node in service counts.
  void add(const pb::NodeSpec& node) {
    if (node.initial_state() != pb::NodeSpec::NORMAL) return;
    cpus += node.cpus();
    for (const pb::GresSpec& gres : node.gres())
      gpus += gres.name() == "gpu" ? static_cast<double>(gres.count()) : 0;
  }
};

std::map<std::string, Capacity> partition_capacities(const model::Config& config) {
  std::unordered_map<std::string_view, const pb::NodeSpec*> nodes;
  for (const pb::NodeSpec& node : config.nodes) nodes.emplace(node.name(), &node);
  std::map<std::string, Capacity> capacities;
  for (const pb::Partition& partition : config.partitions) {
    for (const std::string& name : expand_hostlist(partition.nodes()).value_or(std::vector<std::string>{})) {
      capacities[partition.name()].add(*nodes.at(name));
    }
  }
  return capacities;
}

double as_number(Seconds time) { return static_cast<double>(time.count()); }

std::optional<Waits> describe_waits(std::vector<Seconds> waits) {
  if (waits.empty()) return std::nullopt;
  std::ranges::sort(waits);
  const auto total = std::accumulate(waits.begin(), waits.end(), std::chrono::duration<double>{});
  return Waits{.mean = total / static_cast<double>(waits.size()),
               .p99 = waits[(99 * waits.size() + 99) / 100 - 1],
               .longest = waits.back()};
}

class Tally {
 public:
  void add(const TraceJob& job, const Outcome& outcome) {
    figures_.refused += outcome.fate == Fate::refused ? 1 : 0;
    figures_.never_started += outcome.fate == Fate::never_started ? 1 : 0;
    figures_.timed_out += outcome.fate == Fate::timed_out ? 1 : 0;
    figures_.preempted += outcome.was_preempted ? 1 : 0;
    if (!outcome.has_run()) return;
    const Seconds response = outcome.end - job.eligible;
    waits_.push_back(response - outcome.run);
    slowdowns_ +=
        std::max(1.0, as_number(response) / as_number(std::max(outcome.run, kShortestRunForSlowdown)));
    cpu_seconds_ += outcome.cpu_seconds;
    gpu_seconds_ += outcome.gpu_seconds;
    figures_.usage += outcome.usage / kSecondsInAnHour;
  }

  Figures figures(const Capacity& capacity, Seconds span) && {
    const auto share = [&](double used, double size) {
      return size > 0 && span > Seconds{0} ? std::optional(used / (size * as_number(span))) : std::nullopt;
    };
    figures_.ran = waits_.size();
    if (figures_.ran > 0) figures_.mean_bounded_slowdown = slowdowns_ / static_cast<double>(figures_.ran);
    figures_.waits = describe_waits(std::move(waits_));
    figures_.cpu_utilisation = share(cpu_seconds_, capacity.cpus);
    figures_.gpu_utilisation = share(gpu_seconds_, capacity.gpus);
    return figures_;
  }

 private:
  Figures figures_;
  std::vector<Seconds> waits_;
  double slowdowns_ = 0;
  double cpu_seconds_ = 0;
  double gpu_seconds_ = 0;
};

std::vector<Setback> gather_setbacks(const Trace& trace, std::span<const Outcome> outcomes) {
  std::map<std::pair<Fate, std::string_view>, std::size_t> places;
  std::vector<Setback> setbacks;
  for (std::size_t i = 0; i < outcomes.size(); ++i) {
    const Outcome& outcome = outcomes[i];
    if (outcome.has_run()) continue;
    const auto [place, is_new] = places.try_emplace({outcome.fate, outcome.cause}, setbacks.size());
    if (is_new) setbacks.push_back({outcome.fate, outcome.cause, 0, trace.jobs[i].id, outcome.detail});
    ++setbacks[place->second].jobs;
  }
  std::ranges::stable_sort(setbacks, std::greater{}, &Setback::jobs);
  return setbacks;
}

}  // namespace

Summary summarise(const Trace& trace, const Setup& setup, std::span<const Outcome> outcomes) {
  Summary summary{.name = setup.name, .setbacks = gather_setbacks(trace, outcomes)};
  Tally overall;
  std::map<std::uint32_t, Tally> users;
  std::map<std::string, Tally> partitions;
  std::map<std::string, Tally> accounts;
  const bool has_accounts =
      std::ranges::any_of(outcomes, [](const Outcome& outcome) { return !outcome.account.empty(); });
  for (std::size_t i = 0; i < outcomes.size(); ++i) {
    const TraceJob& job = trace.jobs[i];
    for (Tally* tally : {&overall, &users[job.user], &partitions[outcomes[i].partition]})
      tally->add(job, outcomes[i]);
    if (has_accounts) accounts[outcomes[i].account].add(job, outcomes[i]);
    summary.span = std::max(summary.span, outcomes[i].end - trace.jobs.front().submit);
  }

  Capacity cluster;
  for (const pb::NodeSpec& node : setup.config.nodes) cluster.add(node);
  summary.overall = std::move(overall).figures(cluster, summary.span);
  for (auto& [user, tally] : users)
    summary.by_user[trace.users[user]] = std::move(tally).figures(cluster, summary.span);
  std::map<std::string, Capacity> capacities = partition_capacities(setup.config);
  for (auto& [name, tally] : partitions) {
    summary.by_partition[name] = std::move(tally).figures(capacities[name], summary.span);
  }
  for (auto& [name, tally] : accounts) {
    Figures& figures = summary.by_account[name] = std::move(tally).figures(cluster, summary.span);
    if (summary.overall.usage > 0) figures.part_of_usage = figures.usage / summary.overall.usage;
  }
  return summary;
}

std::optional<Waits> recorded_waits(const Trace& trace) {
  std::vector<Seconds> waits;
  for (const TraceJob& job : trace.jobs) {
    if (job.recorded_wait) waits.push_back(*job.recorded_wait);
  }
  return describe_waits(std::move(waits));
}

std::string_view fate_name(Fate fate) {
  constexpr std::array<std::string_view, 5> kNames{"completed", "timed out", "preempted", "refused",
                                                   "never started"};
  return kNames.at(static_cast<std::size_t>(fate));
}

}  // namespace allot::sim
