#include "cli/slurm/sacct/settings.h"

#include <algorithm>
#include <array>

#include "base/hostlist.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "base/units.h"
#include "cli/json/json.h"
#include "cli/terminal.h"
#include "model/job_facts.h"
#include "model/selector.h"

namespace allot::cli::sacct {
namespace {

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> choices) {
  return std::ranges::any_of(choices, [&](std::string_view choice) { return equals_any_case(word, choice); });
}

template <auto kMember>
Result<> add_words(Settings& settings, std::string_view value) {
  for (const std::string_view word : split_list(value)) (settings.*kMember).emplace_back(word);
  return {};
}

template <std::string* (pb::JobFilter::*kAdd)()>
Result<> add_to_filter(Settings& settings, std::string_view value) {
  for (const std::string_view word : split_list(value)) *(settings.filter.*kAdd)() = word;
  return {};
}

Result<> set_whole_het_jobs(Settings& settings, std::string_view value) {
  settings.whole_het_jobs = value.empty() ? true : parse_yes_no(value);
  if (!settings.whole_het_jobs)
    return fail("Invalid --whole-hetjob value \"{}\". Valid values: [yes|no].", value);
  return {};
}

Result<> add_states(Settings& settings, std::string_view value) {
  for (const std::string_view word : split_list(value)) {
    settings.states_given = true;
    if (is_one_of(word, {"RS", "RESIZING", "RV", "REVOKED"})) continue;
    const auto state = model::parse_job_state(word);
    if (!state) return fail("unrecognized job state value '{}'", word);
    if (state == pb::COMPLETING) return fail("job state {} is not supported / accounted", word);
    settings.filter.add_states(*state);
  }
  return {};
}

Result<> set_all_users(Settings& settings, std::string_view /*value*/) {
  settings.all_users = true;
  settings.filter.clear_uids();
  return {};
}

Result<> add_users(Settings& settings, std::string_view value) {
  if (value == "-1") return set_all_users(settings, value);
  for (const std::string_view name : split_list(value)) {
    const auto uid = find_user(name);
    if (!uid) return fail("Invalid user id: {}", name);
    settings.filter.add_uids(raw(*uid));
  }
  return {};
}

Result<> add_groups(Settings& settings, std::string_view value) {
  for (const std::string_view name : split_list(value)) {
    const auto gid = find_group(name);
    if (!gid) return fail("Invalid group id: {}", name);
    settings.filter.add_gids(raw(*gid));
  }
  return {};
}

Result<> add_associations(Settings& settings, std::string_view value) {
  for (const std::string_view word : split_list(value)) {
    const auto id = parse_number<std::uint32_t>(word);
    if (!id) return fail("Invalid association id: {}", word);
    settings.associations.push_back(*id);
  }
  return {};
}

// A key is found with or without the `*` that marks a default.
Result<> add_wckeys(Settings& settings, std::string_view value) {
  for (const std::string_view word : split_list(value))
    settings.filter.add_wckeys(std::string(word.substr(word.starts_with('*') ? 1 : 0)));
  return {};
}

Result<> set_nodes(Settings& settings, std::string_view value) {
  ALLOT_TRY(expand_hostlist(value));
  settings.filter.set_nodes(std::string(value));
  return {};
}

Result<> add_flags(Settings& settings, std::string_view value) {
  for (const std::string_view flag : split_list(value)) {
    if (!is_one_of(flag, {"SchedSubmit", "SchedMain", "SchedBackfill", "StartReceived"})) {
      return fail("Invalid job flag {}", flag);
    }
  }
  return add_words<&Settings::flags>(settings, value);
}

template <auto kMember>
Result<> set_time(Settings& settings, std::string_view value) {
  settings.*kMember = parse_timestamp(value, settings.now, Leaning::past);
  if (!(settings.*kMember)) return fail("Invalid time specification (pos=0): {}", value);
  return {};
}

template <auto kMember>
Result<> set_time_limit(Settings& settings, std::string_view value) {
  settings.*kMember = parse_time_limit(value);
  if (!(settings.*kMember)) return fail("Invalid time limit specification: {}", value);
  return {};
}

template <auto kMember>
Result<> set_range(Settings& settings, std::string_view value) {
  const std::vector<std::string_view> ends = split(value, '-');
  const auto least = parse_count(ends.front());
  const auto most = parse_count(ends.back());
  if (ends.size() > 2 || !least || !most) {
    return fail("Invalid numeric value \"{}\" for requested {} range.", value,
                kMember == &Settings::nodes ? "node" : "cpu");
  }
  settings.*kMember = Range{*least, *most};
  return {};
}

Result<> set_units(Settings& settings, std::string_view value) {
  settings.scaling.forced = parse_unit(value);
  if (!settings.scaling.forced) return fail("Invalid unit type '{}'. Possible options are 'KMGTP'", value);
  return {};
}

Result<> any_cluster(Settings& settings, std::string_view /*value*/) {
  settings.clusters.emplace_back("all");
  return {};
}

Result<> add_clusters(Settings& settings, std::string_view value) {
  for (const std::string_view name : split_list(value))
    settings.clusters.emplace_back(name == "-1" ? "all" : name);
  return {};
}

using Filter = pb::JobFilter;

constexpr Option<Settings> kOptions[] = {
    {{"accounts", 'A', "LIST", "", "jobs of these accounts"}, add_to_filter<&Filter::add_accounts>},
    {{"allclusters", 'L', "", "", "jobs of every cluster"}, any_cluster},
    {{"allocations", 'X', "", "", "leave out steps"}, set_flag<&Settings::allocations_only>},
    {{"allusers", 'a', "", "", "everyone's jobs; the default for root"}, set_all_users},
    {{"array", 0, "", "", "a line for each waiting array task"}, set_flag<&Settings::expand_arrays>},
    {{"associations", 'x', "LIST", "", "jobs of the associations with these ids"}, add_associations},
    {{"batch-script", 'B', "", "", "print NONE: history keeps no scripts"},
     set_flag<&Settings::batch_script>},
    {{"brief", 'b', "", "", "show JobID, State and ExitCode"}, set_flag<&Settings::brief>},
    {{"clusters|cluster", 'M', "LIST", "", "jobs of these clusters, or all"}, add_clusters},
    {{"completion", 'c'}},
    {{"constraints", 'C', "LIST", "", "jobs that asked for all these features"},
     add_words<&Settings::constraints>},
    {{"delimiter", 0, "TEXT", "", "what separates fields under -p and -P"}, set_text<&Settings::delimiter>},
    {{"duplicates", 'D', "", "", "every run of a job, not just the last"}, set_flag<&Settings::duplicates>},
    {{"endtime", 'E', "TIME", "", "the end of the time window"}, set_time<&Settings::end>},
    {{"env-vars", 0, "", "", "print NONE: history keeps no environments"}, set_flag<&Settings::environment>},
    {{"expand-patterns", 0, "", "", "fill in %j and its kin in file names"},
     set_flag<&Settings::expand_patterns>},
    {{"federation", 0, "", "SACCT_FEDERATION", "no effect: there is no federation"}, not_needed},
    {{"file", 'f', "FILE"}},
    {{"flags", 'F', "LIST", "", "jobs with any of these flags"}, add_flags},
    {{"format|fields", 'o', "LIST", "", "fields to show, each as NAME[%[-]WIDTH]"}, add_format},
    {{"group|gid", 'g', "LIST", "", "jobs of these groups"}, add_groups},
    {{"help", 'h', "", "", "show this help"}, ask_about<Topic::help>},
    {{"helpformat|help-fields", 'e', "", "", "list the fields"}, set_flag<&Settings::help_format>},
    {{"jobs", 'j', "LIST", "", "these jobs, as ID[_TASK|+COMPONENT][.STEP]"}, add_jobs},
    kJsonOption<Settings>,
    {{"local", 0, "", "SACCT_LOCAL", "no effect: there is no federation"}, not_needed},
    {{"long", 'l', "", "", "show what each step used"}, set_flag<&Settings::long_form>},
    {{"name", 0, "LIST", "", "jobs with these names"}, add_to_filter<&Filter::add_names>},
    {{"ncpus", 'I', "MIN[-MAX]", "", "jobs that ran on this many CPUs"}, set_range<&Settings::cpus>},
    {{"nnodes", 'i', "MIN[-MAX]", "", "jobs that ran on this many nodes"}, set_range<&Settings::nodes>},
    {{"noconvert", 0, "", "", "keep sizes in their first unit"}, keep_units},
    {{"nodelist", 'N', "NODES", "", "jobs that ran on any of these nodes"}, set_nodes},
    {{"noheader", 'n', "", "", "print no heading"}, set_flag<&Settings::no_header>},
    {{"parsable", 'p', "", "", "end each field with |"}, set_parsable<Parsable::closed>},
    {{"parsable2", 'P', "", "", "put | between fields"}, set_parsable<Parsable::open>},
    {{"partition", 'r', "LIST", "", "jobs in these partitions"}, add_to_filter<&Filter::add_partitions>},
    {{"qos", 'q', "LIST", "", "jobs of these qualities of service"}, add_to_filter<&Filter::add_qos>},
    {{"reason", 'R', "LIST", "", "jobs with any of these reasons"}, add_words<&Settings::reasons>},
    {{"starttime", 'S', "TIME", "", "the start of the time window"}, set_time<&Settings::start>},
    {{"state", 's', "LIST", "", "jobs in these states during the window"}, add_states},
    {{"timelimit-max", 'K', "TIME", "", "with -k, the longest limit"},
     set_time_limit<&Settings::most_time_limit>},
    {{"timelimit-min", 'k', "TIME", "", "jobs with this limit"}, set_time_limit<&Settings::least_time_limit>},
    {{"truncate", 'T', "", "", "cut starts and ends to the window"}, set_flag<&Settings::truncate>},
    {{"units", 0, "K|M|G|T|P", "", "show sizes in this unit"}, set_units},
    {{"usage", 0, "", "", "show a brief usage"}, ask_about<Topic::usage>},
    {{"use-local-uid", 0, "", "", "look each UID up on this machine"}, set_flag<&Settings::use_local_uid>},
    {{"user|uid", 'u', "LIST", "", "jobs of these users"}, add_users},
    {{"verbose", 'v', "", "", "say which time window is in use"}, set_flag<&Settings::verbose>},
    {{"version", 'V', "", "", "show the version"}, ask_about<Topic::version>},
    {{"wckeys", 'W', "LIST", "", "jobs with these workload keys"}, add_wckeys},
    {{"whole-hetjob", 0, "[yes|no]", "", "with -j, all components of a job, or only those named"},
     set_whole_het_jobs},
    {{"yaml", 0, "[PARSER]"}},
};

}  // namespace

Result<> add_jobs(Settings& settings, std::string_view value) {
  for (const std::string_view word : model::split_job_list(value)) {
    const auto selector = model::parse_selector(word);
    if (!selector) return fail("Bad job/step specified: {}", word);
    settings.jobs.push_back(*selector);
  }
  return {};
}

Result<> add_format(Settings& settings, std::string_view value) {
  settings.format.append(value).append(",");
  return {};
}

Result<> keep_units(Settings& settings, std::string_view /*value*/) {
  settings.scaling.convert = false;
  return {};
}

const OptionTable<Settings>& option_table() {
  static const OptionTable<Settings> table(kOptions);
  return table;
}

}  // namespace allot::cli::sacct
