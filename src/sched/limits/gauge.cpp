#include "sched/limits/gauge.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "sched/shares/billing.h"

namespace allot::sched {
namespace {

// Sums of minutes that should be whole may be off by this much.
constexpr double kSlack = 1e-6;

std::uint64_t as_count(double value) {
  constexpr double kMost = 4e18;  // Three of these can be added.
  return static_cast<std::uint64_t>(std::clamp(value, 0.0, kMost));
}

std::uint64_t rounded_up(double minutes) { return as_count(std::ceil(minutes - kSlack)); }

void add_billing(model::TresTotals& totals, const pb::Partition& partition, const model::Settings& settings) {
  if (!partition.billing_weights().empty())
    totals["billing"] = as_count(billing_of(totals, partition, settings.shares.billing));
}

// The commonest amounts, without working out all the others.
std::optional<std::uint64_t> plain_count(const Ask& ask, std::string_view name) {
  const bool is_gres = name.starts_with("gres/");
  if (!is_gres && name != "cpu" && name != "node") return std::nullopt;
  if (ask.allocation == nullptr) {
    for (const pb::Tres& each : ask.sizing.tres()) {
      if (equals_any_case(each.name(), name)) return each.count();
    }
    return 0;
  }
  if (!is_gres) return name == "cpu" ? model::total_cpus(*ask.allocation) : ask.allocation->shares().size();
  const auto lacks_gres = [](const pb::NodeShare& share) { return share.gres().empty(); };
  return std::ranges::all_of(ask.allocation->shares(), lacks_gres) ? std::optional<std::uint64_t>(0)
                                                                   : std::nullopt;
}

}  // namespace

std::uint64_t whole_minutes(double minutes) { return as_count(std::floor(minutes + kSlack)); }

std::uint64_t tres_count(const model::TresTotals& totals, const std::string& name) {
  const auto found =
      std::ranges::find_if(totals, [&](const auto& each) { return equals_any_case(each.first, name); });
  return found == totals.end() ? 0 : found->second;
}

model::TresTotals counted_tres(const pb::Allocation& allocation, const pb::Partition& partition,
                               const model::Settings& settings) {
  model::TresTotals totals = model::allocated_tres(allocation);
  if (!allocation.has_billing()) add_billing(totals, partition, settings);
  return totals;
}

Level Books::level_of(const Bound& bound) const {
  const Footprint& total = bound.tally->total;
  const auto pledged = [&] {
    census.settle();
    return total.use_of(bound.tres).pledge.minutes_left(now);
  };
  const auto counted = [](std::int64_t count) { return Level{.used = static_cast<std::uint64_t>(count)}; };
  switch (bound.metric) {
    case Metric::running: return counted(total.running);
    case Metric::submitted: return counted(total.submitted);
    case Metric::accruing: return counted(total.accruing);
    case Metric::held:
      return counted(bound.counts_nodes() ? std::ssize(total.nodes) : total.use_of(bound.tres).held);
    case Metric::run_minutes: return {.used = rounded_up(pledged())};
    case Metric::budget: {
      const double spent = ledger.spending(bound.spender, bound.ledger_name()).minutes;
      const std::uint64_t used = whole_minutes(spent);
      if (!settings.accounts.enforce.safe) return {.used = used};
      return {.used = used, .set_aside = whole_minutes(spent + pledged()) - used};
    }
    default: return {};
  }
}

const model::TresTotals& Gauge::tres() {
  if (tres_) return *tres_;
  if (ask_.allocation != nullptr)
    return tres_.emplace(counted_tres(*ask_.allocation, ask_.partition, books_.settings));
  model::TresTotals& totals = tres_.emplace();
  for (const pb::Tres& each : ask_.sizing.tres()) {
    if (!ask_.has_license_choice || !each.name().starts_with("license/")) totals[each.name()] = each.count();
  }
  add_billing(totals, ask_.partition, books_.settings);
  return totals;
}

std::uint64_t Gauge::amount(const Bound& bound) {
  if (bound.tres == kWallIndex) return 1;
  const std::string& name = books_.census.tres_names()[bound.tres];
  if (const auto count = plain_count(ask_, name)) return *count;
  return tres_count(tres(), name);
}

std::uint64_t Gauge::most_on_a_node(const Bound& bound) {
  if (bound.tres_name().starts_with("license/")) return 0;
  if (ask_.allocation == nullptr || ask_.allocation->shares_size() == 1) {
    const std::uint64_t nodes = std::max<std::uint64_t>(tres_count(tres(), "node"), 1);
    return (amount(bound) + nodes - 1) / nodes;
  }
  std::uint64_t most = 0;
  pb::Allocation alone;
  alone.add_shares();
  for (const pb::NodeShare& share : ask_.allocation->shares()) {
    *alone.mutable_shares(0) = share;
    most =
        std::max(most, tres_count(counted_tres(alone, ask_.partition, books_.settings), bound.tres_name()));
  }
  return most;
}

// Until it is placed, it may yet share all of the nodes that the others have.
std::uint64_t Gauge::new_nodes(const Bound& bound) const {
  const std::uint64_t taken = bound.tally->total.nodes.size();
  if (ask_.allocation == nullptr)
    return ask_.sizing.nodes() - std::min<std::uint64_t>(ask_.sizing.nodes(), taken);
  return std::ranges::count_if(ask_.allocation->shares(), [&](const pb::NodeShare& share) {
    return !books_.census.has_node(*bound.tally, share.node());
  });
}

double Gauge::cost_of_a_minute(const Bound& bound) {
  const bool is_weighted = bound.metric == Metric::run_minutes ||
                           (bound.metric == Metric::budget && rules_.has(pb::Qos::USAGE_FACTOR_SAFE));
  return static_cast<double>(amount(bound)) * (is_weighted ? rules_.usage_factor : 1);
}

Level Gauge::read(const Bound& bound) {
  Level level = books_.level_of(bound);
  const bool is_max_wall = bound.kind() == pb::Limit::MAX_WALL_PER_JOB;
  const std::uint32_t minutes = ask_.minutes == kUnlimited && !is_max_wall ? kMinutesInAYear : ask_.minutes;
  switch (bound.metric) {
    case Metric::running: level.wanted = 1; break;
    case Metric::per_job: level.wanted = amount(bound); break;
    case Metric::per_node: level.wanted = most_on_a_node(bound); break;
    case Metric::held: level.wanted = bound.counts_nodes() ? new_nodes(bound) : amount(bound); break;
    case Metric::at_least:
      level.wanted = amount(bound);
      level.is_broken = level.is_outright = level.wanted < bound.value();
      return level;
    case Metric::budget:
      if (!books_.settings.accounts.enforce.safe) {
        level.is_broken = amount(bound) > 0 && level.used >= bound.value();
        level.is_outright = level.is_broken && bound.value() == 0;
        return level;
      }
      [[fallthrough]];
    case Metric::job_minutes:
    case Metric::run_minutes:
      if (!is_max_wall || !ask_.grants.time) level.wanted = rounded_up(cost_of_a_minute(bound) * minutes);
      break;
    default: return level;
  }
  // A limit that was lowered below its use holds back only those who use that resource.
  const bool uses_it = level.wanted > 0 || bound.counts_nodes();
  level.is_broken = uses_it && level.used + level.set_aside + level.wanted > bound.value();
  level.is_outright =
      level.is_broken && (bound.counts_nodes() ? amount(bound) : level.wanted) > bound.value();
  return level;
}

std::uint32_t Gauge::longest(const Bound& bound) {
  const bool turns_on_time = bound.metric == Metric::job_minutes || bound.metric == Metric::run_minutes ||
                             (bound.metric == Metric::budget && books_.settings.accounts.enforce.safe);
  const Level level = turns_on_time ? read(bound) : Level{};
  if (!level.is_broken) return ask_.minutes;
  const std::uint64_t room = bound.value() - std::min(bound.value(), level.used + level.set_aside);
  return static_cast<std::uint32_t>(std::min<std::uint64_t>(
      as_count(std::floor(static_cast<double>(room) / cost_of_a_minute(bound))), ask_.minutes));
}

}  // namespace allot::sched
