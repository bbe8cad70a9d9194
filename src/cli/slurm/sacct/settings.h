#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/options.h"
#include "base/time.h"
#include "cli/about.h"
#include "cli/grid.h"
#include "cli/slurm/sacct/amounts.h"
#include "cli/slurm/view/job_view.h"
#include "client.pb.h"

namespace allot::cli::sacct {

struct Range {
  std::uint64_t least = 0;
  std::uint64_t most = UINT64_MAX;

  bool contains(std::uint64_t value) const { return least <= value && value <= most; }
};

struct Settings {
  Time now;

  // Which jobs.
  pb::JobFilter filter;  // All but the job selectors.
  std::vector<pb::JobSelector> jobs;
  std::vector<std::uint32_t> associations;
  std::optional<bool> whole_het_jobs;
  bool states_given = false;  // It may name only what never exists here, and so leave the list empty.
  bool all_users = false;
  std::optional<Time> start, end;
  std::optional<Range> nodes, cpus;
  std::optional<std::uint32_t> least_time_limit, most_time_limit;
  std::vector<std::string> constraints, flags, reasons, clusters;
  bool duplicates = false;

  // Which lines and fields.
  bool allocations_only = false;
  bool expand_arrays = false;
  std::string format;
  bool brief = false;
  bool long_form = false;

  // How they are written.
  Parsable parsable = Parsable::no;
  std::string delimiter = "|";
  bool no_header = false;
  Scaling scaling;
  std::optional<Unit> disk_unit = Unit::mega;  // Unless `scaling` forces another.
  bool truncate = false;
  bool expand_patterns = false;
  bool use_local_uid = false;
  bool verbose = false;

  // Instead of a table.
  bool json = false;
  bool batch_script = false;
  bool environment = false;
  bool help_format = false;
  Topic topic = Topic::none;
};

const OptionTable<Settings>& option_table();

// The `apply` of options that sstat has too.
Result<> add_jobs(Settings& settings, std::string_view value);
Result<> add_format(Settings& settings, std::string_view value);
Result<> keep_units(Settings& settings, std::string_view value);

template <Parsable kStyle>
Result<> set_parsable(Settings& settings, std::string_view /*value*/) {
  settings.parsable = kStyle;
  return {};
}

}  // namespace allot::cli::sacct
