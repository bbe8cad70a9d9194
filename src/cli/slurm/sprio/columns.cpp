#include "cli/slurm/sprio/columns.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"

namespace allot::cli::sprio {
namespace {

using listing::Cell;
using Factors = pb::PriorityFactors;

Cell decimal(double value, int places) {
  constexpr double kRanksInAPoint = 1e7;
  constexpr double kLargestRank = 9e18;
  return Cell::ranked(std::llround(std::clamp(value * kRanksInAPoint, -kLargestRank, kLargestRank)),
                      fmt::format("{:.{}f}", value, places));
}

double share(double points, double weight) { return weight == 0 ? 0 : points / weight; }

template <auto kFactor>
Cell weighted(const Line& line) {
  return decimal((line.factors->*kFactor)(), 0);
}

template <auto kFactor>
Cell normalized(const Line& line) {
  if (line.job == nullptr) return weighted<kFactor>(line);
  return decimal(share((line.factors->*kFactor)(), (line.weights->*kFactor)()), 7);
}

// Sorts by the sum of the parts.
Cell tres_list(const Line& line, const auto& spell) {
  std::vector<std::string> words;
  double sum = 0;
  for (const Factors::TresPart& part : line.factors->tres()) {
    words.push_back(fmt::format("{}={}", part.name(), spell(part)));
    sum += part.points();
  }
  return Cell::ranked(std::llround(std::clamp<double>(sum, INT32_MIN, UINT32_MAX)), join(words));
}

Cell weighted_tres(const Line& line) {
  return tres_list(line, [&](const Factors::TresPart& part) {
    return line.job == nullptr ? fmt::format("{}", part.points()) : fmt::format("{:.0f}", part.points());
  });
}

Cell normalized_tres(const Line& line) {
  if (line.job == nullptr) return "";
  return tres_list(line, [&](const Factors::TresPart& part) {
    const auto& weights = line.weights->tres();
    const auto weight = std::ranges::find(weights, part.name(), &Factors::TresPart::name);
    return fmt::format("{:.2f}", share(part.points(), weight == weights.end() ? 0 : weight->points()));
  });
}

// Empty on the line of weights.
template <auto kValue>
Cell of_job(const Line& line) {
  return line.job == nullptr ? Cell("") : Cell(kValue(*line.job, *line.factors));
}

using Job = const view::JobView&;

std::string account(Job job, const Factors& /*factors*/) { return view::or_null(job.request().account()); }
std::string cluster(Job job, const Factors& /*factors*/) { return job.context().cluster; }
std::string qos(Job job, const Factors& factors) {
  return view::or_null(factors.has_qos_name() ? factors.qos_name() : job.request().qos());
}
std::string user(Job job, const Factors& /*factors*/) { return job.submission().user(); }
std::int32_t nice(Job /*job*/, const Factors& factors) { return factors.nice(); }
std::uint32_t total(Job /*job*/, const Factors& factors) { return factors.total(); }
Cell fraction(Job /*job*/, const Factors& factors) { return view::priority_fraction(factors.total()); }

constexpr listing::Column<Line> kColumns[] = {
    {{'i', "JobID", "JOBID"},
     [](const Line& l) { return l.job == nullptr ? Cell("Weights") : Cell(l.job->record().id()); }},
    {{'r', "PartitionName", "PARTITION"}, [](const Line& l) { return l.factors->partition_name(); }},
    {{'u', "User", "USER"}, of_job<user>},
    {{'o', "Account", "ACCOUNT"}, of_job<account>},
    {{'n', "QOSName", "QOSNAME"}, of_job<qos>},
    {{'c', "Cluster", "CLUSTER"}, of_job<cluster>},
    {{'s', "SLUID", "SLUID"}, [](const Line& l) { return l.job == nullptr ? "" : "N/A"; }},
    {{'Y', "Priority", "PRIORITY"}, of_job<total>},
    {{'y', "NormPriority", "PRIORITY"}, of_job<fraction>},
    {{'A', "Age", "AGE"}, weighted<&Factors::age>},
    {{'a', "NormAge", "AGE"}, normalized<&Factors::age>},
    {{'J', "JobSize", "JOBSIZE"}, weighted<&Factors::size>},
    {{'j', "NormJobSize", "JOBSIZE"}, normalized<&Factors::size>},
    {{'P', "Partition", "PARTITION"}, weighted<&Factors::partition>},
    {{'p', "NormPartition", "PARTITION"}, normalized<&Factors::partition>},
    {{'T', "TRES", "TRES"}, weighted_tres},
    {{'t', "NormTRES", "TRES"}, normalized_tres},
    {{'N', "Nice", "NICE"}, of_job<nice>},
    {{'S', "Site", "SITE"}, [](const Line& l) { return Cell(l.job == nullptr ? 1 : l.factors->site()); }},
    {{'B', "Assoc", "ASSOC"}, weighted<&Factors::association>},
    {{'b', "NormAssoc", "ASSOC"}, normalized<&Factors::association>},
    {{'F', "FairShare", "FAIRSHARE"}, weighted<&Factors::fair_share>},
    {{'f', "NormFairShare", "FAIRSHARE"}, normalized<&Factors::fair_share>},
    {{'Q', "QOS", "QOS"}, weighted<&Factors::qos>},
    {{'q', "NormQOS", "QOS"}, normalized<&Factors::qos>},
};

}  // namespace

std::span<const listing::Column<Line>> columns() { return kColumns; }

}  // namespace allot::cli::sprio
