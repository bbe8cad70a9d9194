#include "cli/why/prospects.h"

#include <algorithm>
#include <span>
#include <utility>

#include "base/text.h"
#include "cli/terminal.h"
#include "cli/why/findings.h"
#include "cli/why/limits.h"
#include "cli/why/phrases.h"
#include "cli/why/remote_licenses.h"
#include "cli/why/shares.h"
#include "model/job_facts.h"

namespace allot::cli::why {
namespace {

// What it needs of its nodes. One CPU a node goes without saying.
std::vector<std::string> needs_of(const pb::Resources& asked, const pb::Sizing& sizing) {
  const bool is_spread = sizing.nodes() > 1;
  const std::string in_all = is_spread ? " in all" : "";
  std::vector<std::string> needs;
  if (sizing.cpus() > sizing.nodes()) needs.push_back(amount_of("cpu", sizing.cpus()) + in_all);
  if (asked.min_cpus_per_node() > 1 && sizing.cpus_per_node() * sizing.nodes() > sizing.cpus())
    needs = {amount_of("cpu", sizing.cpus_per_node()) + (is_spread ? " each" : "")};
  std::uint64_t memory = 0;
  for (const pb::Tres& tres : sizing.tres()) {
    if (tres.name() == "mem") memory = tres.count();
    if (!tres.name().starts_with("gres/")) continue;
    std::uint64_t untyped = tres.count();
    for (const pb::Tres& typed : sizing.tres()) {
      if (typed.name().starts_with(tres.name() + ":")) untyped -= typed.count();
    }
    if (untyped > 0) needs.push_back(amount_of(tres.name(), untyped) + in_all);
  }
  if (sizing.memory_per_node_mib() > 0) {
    needs.push_back(amount_of("mem", sizing.memory_per_node_mib()) + (is_spread ? " each" : ""));
  } else if (sizing.has_memory_per_node_mib() && memory > 0) {
    needs.push_back(fmt::format("all {} memory{}", is_spread ? "their" : "its",
                                asked.has_memory_per_node_mib() ? "" : " (the default without --mem)"));
  } else if (memory > 0) {
    needs.push_back(amount_of("mem", memory) + in_all);
  }
  const auto is_total = [&](const std::string& need) { return need.ends_with(in_all); };
  if (needs.size() > 1 && std::ranges::all_of(needs, is_total)) {  // Once is enough.
    for (std::string& need : std::span(needs).first(needs.size() - 1))
      need.resize(need.size() - in_all.size());
  }
  if (!asked.constraint().empty()) needs.push_back(features_of(asked.constraint()));
  return needs;
}

bool turns_on_time(const pb::Prospect& prospect) {
  return std::ranges::any_of(prospect.nodes(), [](const pb::NodeFinding& finding) {
    return finding.kind() == pb::NodeFinding::PLANNED || finding.kind() == pb::NodeFinding::RESERVED;
  });
}

std::string describe_request(const pb::Resources& asked, const pb::Prospect& prospect) {
  std::string noun = asked.contiguous() && prospect.sizing().nodes() > 1 ? "contiguous " : "";
  std::string text =
      counted(prospect.sizing().nodes(), noun.append(asked.exclusive() ? "whole node" : "node"));
  if (asked.switches() > 0)
    text += fmt::format(" under {} {}", asked.switches(), agree(asked.switches(), "switch", "switches"));
  if (asked.segment_nodes() > 0) text += fmt::format(" in segments of {}", asked.segment_nodes());
  if (const auto needs = needs_of(asked, prospect.sizing()); !needs.empty()) text += " with " + listed(needs);
  if (!asked.required_nodes().empty()) text += ", naming " + printable(asked.required_nodes());
  if (turns_on_time(prospect)) text += ", for " + time_limit(prospect.time_limit_minutes());
  return text;
}

std::string describe_obstacle(const pb::Prospect& prospect) {
  const pb::Reason& obstacle = prospect.obstacle();
  const std::string& name = prospect.partition();
  switch (obstacle.code()) {
    case pb::Reason::PARTITION_DOWN: return fmt::format("Partition {} is down.\n", name);
    case pb::Reason::PARTITION_INACTIVE: return fmt::format("Partition {} is inactive.\n", name);
    case pb::Reason::PARTITION_TIME_LIMIT:
      return fmt::format("It asks for {}, and partition {} allows at most {}.\n",
                         time_limit(obstacle.wanted()), name, time_limit(obstacle.available()));
    case pb::Reason::PARTITION_NODE_LIMIT:
      return fmt::format("It asks for {}, and partition {} gives a job at {} {}.\n",
                         counted(obstacle.wanted(), "node"), name,
                         obstacle.wanted() < obstacle.available() ? "least" : "most", obstacle.available());
    default:
      return fmt::format("It cannot run in partition {}: {}.\n", name,
                         printable(model::reason_detail(obstacle)));
  }
}

std::string describe_nodes(const pb::Prospect& prospect, Time now) {
  std::vector<Row> rows;
  for (const pb::NodeFinding& finding : prospect.nodes()) {
    std::string details = nodes_of(finding) + circumstances_of(finding, now);
    if (finding.named() == 0) details.erase(0, details.find_first_not_of(", "));
    rows.push_back({fmt::format("{} {}", finding.count(), predicate_of(finding, finding.count())), details});
  }
  return fmt::format("Of the {} in partition {}:\n{}", counted(prospect.node_count(), "node"),
                     prospect.partition(), tabulate(rows));
}

std::string describe_license(const pb::LicenseFinding& license, bool is_alternative, Time now) {
  const std::string wanted = amount_of("license/" + license.name(), license.wanted());
  const std::string opening =
      is_alternative ? fmt::format("It could take {} instead", wanted) : "It needs " + wanted;
  if (license.wanted() > license.total())
    return fmt::format("{}, but the cluster has only {}.\n", opening, license.total());
  std::vector<Row> rows;
  for (const pb::Mention& claimant : license.claimants().first()) {
    const bool is_to_come = from_ms(claimant.from_ms()) > now;
    std::string when = is_to_come ? " from " + clock_time(from_ms(claimant.from_ms()), now) : "";
    if (claimant.has_until_ms()) when += " until " + clock_time(from_ms(claimant.until_ms()), now);
    rows.push_back({fmt::format("{} {} {}", claimant.licenses(), agree(claimant.licenses(), "is", "are"),
                                is_to_come ? "kept for" : "held by"),
                    name_of(claimant) + when});
  }
  if (const std::size_t rest = license.claimants().count() - rows.size(); rest > 0)
    rows.push_back({fmt::format("and {} more", rest)});
  if (const std::uint32_t deficit = license.remote().deficit(); deficit > 0)
    rows.push_back({fmt::format("{} {} held by", deficit, agree(deficit, "is", "are")),
                    describe_deficit(license.remote())});
  return fmt::format("{}, and {} of the {} {} free{}\n{}", opening,
                     license.free() == 0 ? "none" : std::to_string(license.free()), license.total(),
                     license.free() > 1 ? "are" : "is", rows.empty() ? "." : ":", tabulate(rows));
}

std::string describe_lead(const pb::JobAhead& ahead, const pb::Prospect& prospect) {
  using Ahead = pb::JobAhead;
  const std::string priorities =
      fmt::format("has priority {} against {}", ahead.priority(), prospect.priority());
  const auto by_points = [&](std::string_view factor) {
    return fmt::format("{}, by {} ({} points against {})", priorities, factor, ahead.theirs(), ahead.ours());
  };
  switch (ahead.factor()) {
    case Ahead::TIER:
      return fmt::format("is in partition {}, of tier {} against {}", ahead.partition(), ahead.theirs(),
                         ahead.ours());
    case Ahead::PREEMPTION: return "has a QOS that may preempt";
    case Ahead::RESERVATION: return "has a reservation";
    case Ahead::SET_PRIORITY: return priorities + ", as set by hand";
    case Ahead::AGE: return by_points("age");
    case Ahead::SIZE: return by_points("size");
    case Ahead::PARTITION: return by_points("partition");
    case Ahead::TRES: return by_points(ahead.tres());
    case Ahead::FAIR_SHARE: return by_points("fair share");
    case Ahead::ASSOCIATION: return by_points("association");
    case Ahead::QOS: return by_points("QOS");
    case Ahead::SITE: return by_points("site factor");
    case Ahead::NICE:
      return fmt::format("{}, by nice ({} against {})", priorities, ahead.theirs(), ahead.ours());
    case Ahead::SUBMISSION_ORDER: break;
  }
  return "was submitted earlier";
}

std::string describe_queue(const pb::Prospect& prospect, bool name_partition) {
  const std::string where = name_partition ? " in partition " + prospect.partition() : "";
  const std::uint32_t count = prospect.ahead_count();
  if (count == 0) return fmt::format("No job is ahead of it{}.\n", where);
  std::vector<Row> rows;
  for (const pb::JobAhead& ahead : prospect.ahead()) {
    const pb::Mention& job = ahead.job();
    rows.push_back({name_of(job) + (job.has_user() ? " of " + printable(job.user()) : ""),
                    describe_lead(ahead, prospect)});
  }
  return fmt::format("{}{} {} ahead of it{}{}{}\n{}", prospect.more_ahead() ? "At least " : "",
                     counted(count, "job"), agree(count, "is", "are"), where,
                     prospect.in_strict_order() ? ", and sched/builtin lets none be passed" : "",
                     rows.empty() ? "." : ":", tabulate(rows));
}

}  // namespace

std::string tell_prospects(const Story& story) {
  const auto& prospects = story.present.prospects();
  const pb::Resources& asked = story.present.submission().request().resources();
  const bool has_choice = asked.licenses().find('|') != std::string::npos;
  std::string text;
  std::string last_request;
  std::string last_licenses;
  std::string last_limits;
  for (const pb::Prospect& prospect : prospects) {
    if (prospect.has_obstacle()) {
      text += describe_obstacle(prospect);
      continue;
    }
    if (!prospect.limits().empty()) {
      std::string limits;
      for (const pb::LimitFinding& limit : prospect.limits()) limits += describe_limit(limit, story.now);
      if (prospects.size() > 1) text += fmt::format("In partition {}: ", prospect.partition());
      text += limits == std::exchange(last_limits, limits) ? "the same.\n" : limits;
      continue;
    }
    std::string licenses;
    for (const pb::LicenseFinding& license : prospect.licenses()) {
      const bool is_alternative = has_choice && !licenses.empty() &&
                                  (asked.licenses_per_task().empty() || license.wanted() > license.total());
      licenses += describe_license(license, is_alternative, story.now);
    }
    if (licenses != std::exchange(last_licenses, licenses)) text += licenses;
    const std::string request = describe_request(asked, prospect);
    if (request != std::exchange(last_request, request)) text += fmt::format("It asks for {}. ", request);
    text += describe_nodes(prospect, story.now);
    if (prospect.has_ahead_count())
      text += describe_queue(prospect, prospects.size() > 1) + describe_shares(prospect);
  }
  return text;
}

}  // namespace allot::cli::why
