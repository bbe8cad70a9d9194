#include "core/licenses.h"

#include <algorithm>

#include "base/text.h"
#include "core/chronicle.h"
#include "core/layout.h"
#include "model/licenses/pool.h"

namespace allot::core {
namespace {

using Pool = pb::LicensePool;

// On top of a feed's interval and time limit, before its report counts as late.
constexpr std::chrono::seconds kReportLeeway{5};

const model::LicenseFeed* feed_of(const State& state, const Pool& pool) {
  const std::vector<model::LicenseFeed>& feeds = state.settings().license_policy.feeds;
  const auto found = std::ranges::find_if(
      feeds, [&](const auto& feed) { return equals_any_case(feed.server, pool.server()); });
  return found == feeds.end() ? nullptr : &*found;
}

// None unless the entry is a pool of which this cluster has a share.
std::optional<std::uint32_t> our_total(const State& state, const std::optional<pb::RegistryEntry>& entry) {
  const Pool::Share* share = entry ? model::share_of(entry->pool(), state.cluster()) : nullptr;
  return share == nullptr ? std::nullopt : std::optional(model::total_of(entry->pool(), *share));
}

// Whether priorities, or the limits of a Relative QOS, are reckoned as parts of this resource's total.
bool is_a_yardstick(const State& state, const std::string& tres) {
  const auto is_weighed = [&](const model::TresWeight& weight) { return equals_any_case(weight.name, tres); };
  const auto is_bounded = [&](const pb::Limit& limit) { return equals_any_case(limit.tres(), tres); };
  return std::ranges::any_of(state.settings().priority.tres_weights, is_weighed) ||
         std::ranges::any_of(state.registry.qos().by_name(), [&](const auto& named) {
           const pb::Qos& qos = *named.second;
           return (qos.flags() & pb::Qos::RELATIVE) != 0 && std::ranges::any_of(qos.limits(), is_bounded);
         });
}

// The deficit is set against the jobs that run at this moment, and then stands until the next news. So a job
// that starts does not take up licences that someone else has, and one that ends frees its own at once.
// Returns whether it has changed.
bool settle_deficit(State& state, Pool& pool) {
  const sched::Inventory& inventory = state.scheduler->inventory();
  const auto index = inventory.find_license(model::full_name(pool));
  Pool::Share* share = model::share_of(pool, state.cluster());
  if (share == nullptr || !index || !inventory.licenses()[*index].is_remote) return false;
  const std::uint32_t before = share->deficit();
  share->set_deficit(model::deficit_of(pool, *share, state.scheduler->usage().licenses[*index]));
  state.scheduler->set_license(*index, model::total_of(pool, *share), share->deficit());
  return share->deficit() != before;
}

void store_pool(State& state, const Pool& pool) {
  const pb::RegistryEntry entry = model::entry_of(pool);
  state.journal.put(pb::Change::REGISTRY, raw(model::key_of(entry)), entry.SerializeAsString());
}

// These two return whether the news is worth storing.
bool note_count(State& state, Pool& pool, std::uint32_t in_use) {
  if (pool.has_staleness())
    state.notice(log::Level::info, "licence {} is counted again", model::full_name(pool));
  const bool is_news = pool.has_staleness() || !pool.has_counted_ms() || pool.last_consumed() != in_use;
  pool.clear_staleness();
  pool.set_last_consumed(in_use);
  pool.set_counted_ms(to_ms(state.now));
  pool.set_updated_ms(to_ms(state.now));
  return settle_deficit(state, pool) || is_news;
}

bool note_gap(State& state, Pool& pool, const model::ReportGap& gap) {
  const bool is_news = !pool.has_staleness() || pool.staleness().cause() != gap.cause;
  pb::Staleness& staleness = *pool.mutable_staleness();
  if (!staleness.has_since_ms()) staleness.set_since_ms(to_ms(state.now));
  staleness.set_cause(gap.cause);
  staleness.set_detail(gap.detail);
  if (is_news) {
    state.notice(log::Level::warning, "licence {} keeps LastConsumed={}, since its report is {}: {}",
                 model::full_name(pool), pool.last_consumed(), model::cause_name(staleness), gap.detail);
  }
  return is_news;
}

// Silence is stale too: that of a feed that is stuck, or of a controller that was away.
std::optional<pb::Staleness> staleness_of(const Pool& pool, const model::LicenseFeed& feed, Time now) {
  if (pool.has_staleness()) return pool.staleness();
  pb::Staleness silence;
  if (!pool.has_counted_ms()) {
    silence.set_cause(pb::Staleness::MISSING);
    silence.set_detail("no report has come yet");
    silence.set_since_ms(pool.updated_ms());
    return silence;
  }
  const Time due = from_ms(pool.counted_ms()) + feed.interval + feed.timeout + kReportLeeway;
  if (now <= due) return std::nullopt;
  silence.set_cause(pb::Staleness::LATE);
  silence.set_detail("the next report has not come");
  silence.set_since_ms(to_ms(due));
  return silence;
}

}  // namespace

std::vector<model::License> all_licenses(const State& state) {
  const std::vector<model::License>& local = state.site.config.licenses;
  std::vector<model::License> all = local;
  for (const auto& [parts, pool] : state.registry.pools().by_name()) {
    const Pool::Share* share = model::share_of(*pool, state.cluster());
    std::string name = model::full_name(*pool);
    if (share == nullptr || std::ranges::count(local, name, &model::License::name) > 0) continue;
    all.push_back({std::move(name), model::total_of(*pool, *share), true, share->deficit()});
  }
  return all;
}

void review_licenses(State& state, std::span<const model::Revision> revisions) {
  bool has_new_totals = false;
  bool needs_new_scheduler = false;  // One takes the licences' names, and the totals of yardsticks, as fixed.
  for (const auto& [before, after] : revisions) {
    const auto was = our_total(state, before);
    const auto is = our_total(state, after);
    if (was == is) continue;
    has_new_totals = true;
    needs_new_scheduler = needs_new_scheduler || !was || !is ||
                          is_a_yardstick(state, "license/" + model::full_name(after->pool()));
  }
  if (needs_new_scheduler) lay_out(state);
  if (has_new_totals) chronicle_inventory(state);
  for (const model::Revision& revision : revisions) {
    if (!our_total(state, revision.after)) continue;
    Pool pool = revision.after->pool();
    if (!settle_deficit(state, pool)) continue;
    store_pool(state, pool);
    state.registry.put(model::entry_of(std::move(pool)));
  }
}

std::vector<ReportedPool> read_license_report(State& state, std::string_view server,
                                              const model::LicenseReport& report) {
  std::vector<ReportedPool> reported;
  for (const auto& [parts, known] : state.registry.pools().by_name()) {
    if (!equals_any_case(known->server(), server)) continue;
    auto& [pool, is_news] = reported.emplace_back(ReportedPool{*known});
    const model::LicensesInUse in_use = report.in_use(pool.name());
    is_news = in_use ? note_count(state, pool, *in_use) : note_gap(state, pool, in_use.error());
  }
  return reported;
}

void take_license_report(State& state, std::string_view server, const model::LicenseReport& report) {
  for (auto& [pool, is_news] : read_license_report(state, server, report)) {
    if (is_news) store_pool(state, pool);
    state.registry.put(model::entry_of(std::move(pool)));
  }
}

void save_license_reports(State& state) {
  for (const auto& [parts, pool] : state.registry.pools().by_name()) {
    if (feed_of(state, *pool) != nullptr) store_pool(state, *pool);
  }
}

pb::RemoteLicense describe_remote(const State& state, const model::License& license) {
  const std::size_t at = license.name.find('@');
  const Pool* pool = state.registry.pools().named({license.name.substr(0, at), license.name.substr(at + 1)});
  ALLOT_ASSERT(pool != nullptr);
  pb::RemoteLicense remote;
  remote.set_name(license.name);
  remote.set_count(pool->count());
  remote.set_last_consumed(pool->last_consumed());
  remote.set_deficit(static_cast<std::uint32_t>(license.deficit));
  remote.set_updated_ms(pool->updated_ms());
  if (pool->has_counted_ms()) remote.set_counted_ms(pool->counted_ms());
  const model::LicenseFeed* feed = feed_of(state, *pool);
  remote.set_is_fed(feed != nullptr);
  if (auto staleness = feed == nullptr ? std::nullopt : staleness_of(*pool, *feed, state.now))
    *remote.mutable_staleness() = std::move(*staleness);
  return remote;
}

}  // namespace allot::core
