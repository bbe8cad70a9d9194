#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "cli/about.h"
#include "cli/clusters.h"
#include "cli/grid.h"
#include "client.pb.h"

namespace allot::cli::sreport {

// Reports of one kind take the same terms and have the same fields. Each is a bit, to make sets of them.
enum Kind : unsigned {
  utilization = 1,
  by_account = 2,
  by_wckey = 4,
  top_users = 8,
  job_sizes = 16,
  reservations = 32,
  events = 64,
};
inline constexpr unsigned kByUser = by_account | by_wckey | top_users;
inline constexpr unsigned kEveryKind = ~0U;

struct TimeFormat {
  std::string_view name = "Minutes";
  std::string_view unit = "Minutes";  // Empty: the percentage alone.
  double seconds = 60;
  bool with_percentage = false;

  std::string title() const;
  std::string show(double part, double whole) const;
};

// What lasts from one report to the next.
struct Modes {
  std::string clusters;
  std::string tres;  // Empty: CPUs.
  TimeFormat time;
  Parsable parsable = Parsable::no;
  bool no_header = false;
  Topic topic = Topic::none;
};

Result<> set_time_format(Modes& modes, std::string_view value);

// What follows a report's name.
struct Terms {
  Time now;
  pb::UsageQuery query;
  std::optional<Time> start, end;
  std::string clusters;
  std::string format;
  bool tree = false;

  bool group = false;
  std::uint32_t top_count = 10;

  bool account_as_parent = false;
  bool flat = false;
  bool count_jobs = false;
  std::vector<std::uint64_t> size_bounds{50, 250, 500, 1000};  // None: a column for each size.
  std::vector<pb::JobSelector> jobs;

  bool only_open = false;
  std::uint64_t least_cpus = 0;
  std::uint64_t most_cpus = UINT64_MAX;
  std::vector<std::string> reasons, states;
};

// Each word is NAME or NAME=VALUE, and any start of a name will do.
Result<Terms> parse_terms(Kind kind, std::span<const std::string> words, Time now);
std::string describe_terms(unsigned kinds);

Time start_of_yesterday(Time now);

// Fills in the query's period: whole hours, by default yesterday's.
void settle_hours(Terms& terms);

}  // namespace allot::cli::sreport
