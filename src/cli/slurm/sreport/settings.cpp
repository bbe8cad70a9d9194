#include "cli/slurm/sreport/settings.h"

#include <algorithm>

#include "base/hostlist.h"
#include "base/options.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "base/units.h"
#include "cli/terminal.h"
#include "model/selector.h"

namespace allot::cli::sreport {
namespace {

constexpr std::size_t kMostSizeBounds = 1000;

constexpr TimeFormat kTimeFormats[] = {
    {"Seconds", "Seconds", 1},      {"Minutes", "Minutes", 60},      {"Hours", "Hours", 3600},
    {"SecPer", "Seconds", 1, true}, {"MinPer", "Minutes", 60, true}, {"HourPer", "Hours", 3600, true},
    {"Percent", "", 1, true},
};

template <std::string* (pb::UsageQuery::*kAdd)()>
Result<> add_to_query(Terms& terms, std::string_view value) {
  for (const std::string_view word : split_list(value)) *(terms.query.*kAdd)() = word;
  return {};
}

template <auto kMember>
Result<> add_words(Terms& terms, std::string_view value) {
  for (const std::string_view word : split_list(value)) (terms.*kMember).emplace_back(word);
  return {};
}

template <auto kMember>
Result<> add_list(Terms& terms, std::string_view value) {
  (terms.*kMember).append(value).append(",");
  return {};
}

template <auto kMember>
Result<> set_time(Terms& terms, std::string_view value) {
  terms.*kMember = parse_timestamp(value, terms.now, Leaning::past);
  if (!(terms.*kMember)) return fail("Invalid time specification (pos=0): {}", value);
  return {};
}

template <auto kMember>
Result<> set_number(Terms& terms, std::string_view value) {
  const auto number = parse_number<std::uint32_t>(value);
  if (!number) return fail("'{}' is not a whole number", value);
  terms.*kMember = *number;
  return {};
}

Result<> add_all_clusters(Terms& terms, std::string_view /*value*/) {
  return add_list<&Terms::clusters>(terms, "all");
}

Result<> set_all_time(Terms& terms, std::string_view /*value*/) {
  terms.start = Time{};
  return {};
}

Result<> add_groups(Terms& terms, std::string_view value) {
  for (const std::string_view name : split_list(value)) {
    const auto gid = find_group(name);
    if (!gid) return fail("Invalid group id: {}", name);
    terms.query.add_gids(raw(*gid));
  }
  return {};
}

Result<> add_jobs(Terms& terms, std::string_view value) {
  for (const std::string_view word : model::split_job_list(value)) {
    const auto selector = model::parse_selector(word);
    if (!selector) return fail("Bad job/step specified: {}", word);
    terms.jobs.push_back(*selector);
  }
  return {};
}

Result<> set_nodes(Terms& terms, std::string_view value) {
  ALLOT_TRY(expand_hostlist(value));
  terms.query.set_nodes(std::string(value));
  return {};
}

Result<> set_grouping(Terms& terms, std::string_view value) {
  std::vector<std::uint64_t>& bounds = terms.size_bounds = {};
  if (!value.empty() && starts_with_any_case("individual", value)) return {};
  for (const std::string_view word : split_list(value)) {
    const std::uint64_t bound = parse_count(word).value_or(0);
    if (bound <= (bounds.empty() ? 0 : bounds.back()) || bounds.size() == kMostSizeBounds) {
      bounds.clear();
      break;
    }
    bounds.push_back(bound);
  }
  if (bounds.empty()) {
    return fail("Grouping is 'individual', or up to {} rising numbers above 0, and not '{}'", kMostSizeBounds,
                value);
  }
  return {};
}

Result<> set_event_flags(Terms& terms, std::string_view value) {
  if (!equals_any_case(value, "Open")) return fail("CondFlags can only be Open, and not '{}'", value);
  terms.only_open = true;
  return {};
}

Result<> check_event_type(Terms& /*terms*/, std::string_view value) {
  if (equals_any_case(value, "Node")) return {};
  return fail(Fault::not_supported, "Event={}: only nodes' events are listed", value);
}

Result<> add_node_states(Terms& terms, std::string_view value) {
  for (const std::string_view word : split_list(value)) {
    const std::string state = to_upper(word);
    if (state != "DOWN" && state != "DRAIN" && state != "FAIL")
      return fail("an event's state is DOWN, DRAIN or FAIL, and not '{}'", word);
    terms.states.push_back(state);
  }
  return {};
}

struct Term {
  std::string_view name;
  std::string_view value;  // Its name in the help. Empty if it takes none.
  unsigned kinds;
  std::string_view help;
  Result<> (*apply)(Terms&, std::string_view value);
};

using Query = pb::UsageQuery;

constexpr Term kTerms[] = {
    {"Start", "TIME", kEveryKind, "by default, the start of yesterday", set_time<&Terms::start>},
    {"End", "TIME", kEveryKind, "by default, the end of yesterday", set_time<&Terms::end>},
    {"Format", "LIST", kEveryKind, "fields to show, each as NAME[%[-]WIDTH]", add_list<&Terms::format>},
    {"Clusters", "LIST", kEveryKind, "these clusters, or all", add_list<&Terms::clusters>},
    {"Accounts", "LIST", by_account | top_users | job_sizes, "these accounts",
     add_to_query<&Query::add_accounts>},
    {"All_Clusters", "", kEveryKind, "every cluster", add_all_clusters},
    {"Users", "LIST", kByUser | job_sizes | events, "these users", add_to_query<&Query::add_users>},
    {"Wckeys", "LIST", by_wckey | job_sizes, "these workload keys", add_to_query<&Query::add_wckeys>},
    {"Tree", "", by_account, "indent accounts by their depth", set_flag<&Terms::tree>},
    {"Group", "", top_users, "one line for all of a user's accounts", set_flag<&Terms::group>},
    {"TopCount", "N", top_users, "how many to show; by default 10", set_number<&Terms::top_count>},
    {"AcctAsParent", "", job_sizes, "a line for each child of the accounts",
     set_flag<&Terms::account_as_parent>},
    {"FlatView", "", job_sizes, "a line for each account that ran jobs", set_flag<&Terms::flat>},
    {"Grouping", "LIST", job_sizes, "the sizes at which columns begin, or individual", set_grouping},
    {"GID", "LIST", job_sizes, "these groups", add_groups},
    {"Jobs", "LIST", job_sizes, "these jobs", add_jobs},
    {"Partitions", "LIST", job_sizes, "these partitions", add_to_query<&Query::add_partitions>},
    {"PrintJobCount", "", job_sizes, "count jobs, not time", set_flag<&Terms::count_jobs>},
    {"Names", "LIST", reservations, "these reservations", add_to_query<&Query::add_reservations>},
    {"Nodes", "NODES", job_sizes | reservations | events, "what had any of these nodes", set_nodes},
    {"All_Time", "", events, "from the first", set_all_time},
    {"CondFlags", "Open", events, "those that still last", set_event_flags},
    {"Events", "Node", events, "the only type", check_event_type},
    {"MaxCPUs", "N", events, "of nodes with at most this many", set_number<&Terms::most_cpus>},
    {"MinCPUs", "N", events, "of nodes with at least this many", set_number<&Terms::least_cpus>},
    {"Reasons", "LIST", events, "with these reasons", add_words<&Terms::reasons>},
    {"States", "LIST", events, "DOWN, DRAIN or FAIL", add_node_states},
};

Time start_of_day(Time time) { return parse_timestamp("today", time, Leaning::past).value_or(time); }

// Totals are kept by hours of UTC, so where local time is half an hour off this is that much earlier.
Time up_to_local_hour(Time time) {
  using std::chrono::hours;
  const std::chrono::seconds offset = local_utc_offset(time);
  return std::chrono::floor<hours>(std::chrono::ceil<hours>(Time{whole_seconds(time)} + offset) - offset);
}

}  // namespace

std::string TimeFormat::title() const {
  return fmt::format("{}{}{}", unit, !unit.empty() && with_percentage ? "/" : "",
                     with_percentage ? "Percentage of Total" : "");
}

std::string TimeFormat::show(double part, double whole) const {
  const double percentage = whole > 0 ? 100 * part / whole : 0;
  if (unit.empty()) return fmt::format("{:.2f}%", percentage);
  if (!with_percentage) return fmt::format("{:.0f}", part / seconds);
  return fmt::format("{:.0f}({:.2f}%)", part / seconds, percentage);
}

Result<> set_time_format(Modes& modes, std::string_view value) {
  std::vector<std::string_view> names;
  for (const TimeFormat& format : kTimeFormats) {
    names.push_back(format.name);
    if (value.empty() || !starts_with_any_case(format.name, value)) continue;
    modes.time = format;
    return {};
  }
  return fail("unknown time format {}; there are {}", value, join(names, ", "));
}

Result<Terms> parse_terms(Kind kind, std::span<const std::string> words, Time now) {
  Terms terms{.now = now};
  for (const std::string_view word : words) {
    if (equals_any_case(word, "where")) continue;
    const std::string_view name = word.substr(0, word.find('='));
    const bool has_value = name.size() < word.size();
    const auto* term = std::ranges::find_if(kTerms, [&](const Term& one) {
      return (one.kinds & kind) != 0 && one.value.empty() != has_value &&
             starts_with_any_case(one.name, name);
    });
    if (name.empty() || term == std::end(kTerms))
      return fail("Unknown condition: {}; this report takes\n{}", word, describe_terms(kind));
    ALLOT_TRY(term->apply(terms, has_value ? word.substr(name.size() + 1) : ""));
  }
  if (terms.start && terms.end && terms.start > terms.end) {
    return fail("Start time ({}) requested is after end time ({}).", format_iso_timestamp(*terms.start),
                format_iso_timestamp(*terms.end));
  }
  return terms;
}

std::string describe_terms(unsigned kinds) {
  std::vector<std::string> lines;
  for (const Term& term : kTerms) {
    const std::string usage = fmt::format("{}{}{}", term.name, term.value.empty() ? "" : "=", term.value);
    if ((term.kinds & kinds) != 0) lines.push_back(fmt::format("  {:<17} {}", usage, term.help));
  }
  return join(lines, "\n");
}

Time start_of_yesterday(Time now) { return start_of_day(start_of_day(now) - std::chrono::hours{1}); }

void settle_hours(Terms& terms) {
  using std::chrono::hours;
  const auto down = [](Time time) { return std::chrono::floor<hours>(time); };
  const Time from = up_to_local_hour(terms.start.value_or(start_of_yesterday(terms.now)));
  // The last second of an hour, which is how a report names its own end, stands for all of that hour.
  const Time end = down(terms.end.value_or(start_of_day(terms.now)) + std::chrono::seconds{1});
  const Time until = std::min<Time>(end, down(terms.now) + hours{1});
  terms.query.set_from_ms(to_ms(from));
  terms.query.set_until_ms(to_ms(std::max(until, from + hours{1})));
}

}  // namespace allot::cli::sreport
