#include "cli/slurm/scancel/settings.h"

#include <unistd.h>

#include "base/signals.h"
#include "base/text.h"
#include "cli/slurm/job_options/setters.h"
#include "cli/terminal.h"
#include "model/job_facts.h"
#include "model/selector.h"
#include "model/step.h"

namespace allot::cli::scancel {
namespace {

using Names = google::protobuf::RepeatedPtrField<std::string>;
using NamesOf = Names* (pb::JobFilter::*)();

// An empty list would match every job, as when a script passes a variable that is not set.
Result<std::vector<std::string_view>> filter_items(std::string_view value) {
  std::vector<std::string_view> items = split_list(value);
  if (items.empty()) return fail("a filter was given an empty value");
  return items;
}

template <NamesOf kNames>
Result<> match_names(Settings& settings, std::string_view value) {
  ALLOT_ASSIGN(const auto items, filter_items(value));
  Names& names = *(settings.filter.*kNames)();
  names.Clear();
  for (const std::string_view item : items) *names.Add() = item;
  return {};
}

Result<> match_job_name(Settings& settings, std::string_view value) {
  settings.filter.clear_names();
  settings.filter.add_names(std::string(value));
  return {};
}

Result<> match_users(Settings& settings, std::string_view value) {
  ALLOT_ASSIGN(const auto names, filter_items(value));
  settings.filter.clear_uids();
  for (const std::string_view name : names) {
    const auto uid = find_user(name);
    if (!uid) return fail("Invalid user name: {}", name);
    settings.filter.add_uids(raw(*uid));
  }
  return {};
}

Result<> match_own_jobs(Settings& settings, std::string_view /*value*/) {
  settings.filter.clear_uids();
  settings.filter.add_uids(getuid());
  return {};
}

Result<> match_states(Settings& settings, std::string_view value) {
  ALLOT_ASSIGN(const auto names, filter_items(value));
  settings.filter.clear_states();
  for (const std::string_view name : names) {
    const auto state = model::parse_job_state(name);
    if (!state) {
      return fail("Invalid job state specified: {}\nValid job states are PENDING, RUNNING, and SUSPENDED",
                  name);
    }
    settings.filter.add_states(*state);
  }
  return {};
}

Result<> match_nodes(Settings& settings, std::string_view value) {
  ALLOT_TRY(filter_items(value));
  ALLOT_ASSIGN(*settings.filter.mutable_nodes(), job_options::hosts_or_file(value));
  return {};
}

Result<> choose_signal(Settings& settings, std::string_view value) {
  settings.signal = parse_signal(value);
  if (settings.signal.value_or(0) == 0) return fail("Unknown job signal: {}", value);
  return {};
}

constexpr Option<Settings> kRows[] = {
    {{"account", 'A', "NAMES", "SCANCEL_ACCOUNT", "only jobs of these accounts"},
     match_names<&pb::JobFilter::mutable_accounts>},
    {{"name|jobname", 'n', "NAME", "SCANCEL_NAME", "only jobs of this name"}, match_job_name},
    {{"nodelist", 'w', "HOSTS", "", "only jobs on these nodes; with a / in it, a file of them"}, match_nodes},
    {{"partition", 'p', "NAMES", "SCANCEL_PARTITION", "only jobs in these partitions"},
     match_names<&pb::JobFilter::mutable_partitions>},
    {{"qos", 'q', "NAMES", "SCANCEL_QOS", "only jobs with these qualities of service"},
     match_names<&pb::JobFilter::mutable_qos>},
    {{"reservation", 'R', "NAMES", "", "only jobs in these reservations"},
     match_names<&pb::JobFilter::mutable_reservations>},
    {{"state", 't', "STATES", "SCANCEL_STATE", "only jobs that are PENDING, RUNNING or SUSPENDED"},
     match_states},
    {{"user", 'u', "USERS", "SCANCEL_USER", "only these users' jobs"}, match_users},
    {{"me", 0, "", "", "only your own jobs"}, match_own_jobs},
    {{"wckey", 0, "KEYS", "SCANCEL_WCKEY", "only jobs with these workload keys"},
     match_names<&pb::JobFilter::mutable_wckeys>},
    {{"signal", 's', "SIGNAL", "", "send this to the job's steps, and do not cancel it"}, choose_signal},
    {{"batch", 'b', "", "SCANCEL_BATCH", "send it to the script's shell instead"},
     set_flag<&Settings::batch>},
    {{"full", 'f', "", "SCANCEL_FULL", "send it to every process of the job"}, set_flag<&Settings::full>},
    {{"interactive", 'i', "", "SCANCEL_INTERACTIVE", "ask about each job"}, set_flag<&Settings::interactive>},
    {{"admin-comment", 0, "TEXT", "", "record this on each job (administrators)"},
     set_text<&Settings::admin_comment>},
    {{"clusters", 'M', "NAMES", "SLURM_CLUSTERS", "act on each of these clusters, or all"},
     set_text<&Settings::clusters>},
    {{"ctld", 0, "", "SCANCEL_CTLD", "not needed: the controller always does the work"}, not_needed},
    {{"cron", 'c', "", "SCANCEL_CRON", "not needed: no job comes from scrontab"}, not_needed},
    {{"hurry", 'H', "", "SCANCEL_HURRY", "not needed: no job has a burst buffer"}, not_needed},
    {{"quiet", 'Q', "", "", "say nothing about jobs that have ended"}, set_flag<&Settings::quiet>},
    {{"verbose", 'v', "", "SCANCEL_VERBOSE", "say what is done, and which jobs have ended"},
     set_flag<&Settings::verbose>},
    {{"help", 0, "", "", "show this list"}, ask_about<Topic::help>},
    {{"usage", 0, "", "", "show a short summary"}, ask_about<Topic::usage>},
    {{"version", 'V', "", "", "show the Slurm release that this follows"}, ask_about<Topic::version>},
    {{"sibling", 0, "CLUSTER"}},
};

Result<> add_target(Targets& targets, std::string_view typed) {
  auto selector = model::parse_selector(typed);
  if (!selector) return fail("Invalid job id {}", typed);
  if (!selector->has_step()) {
    targets.jobs.push_back(std::move(*selector));
  } else if (selector->step() == model::kBatchStep) {
    selector->clear_step();
    targets.batch_steps.push_back(std::move(*selector));
  } else {
    targets.other_steps.push_back(std::move(*selector));
  }
  return {};
}

}  // namespace

const OptionTable<Settings>& option_table() {
  static const OptionTable<Settings> table(kRows);
  return table;
}

Result<Targets> parse_targets(Arguments operands) {
  Targets targets;
  for (const std::string& operand : operands) {
    const std::vector<std::string_view> ids = model::split_job_list(operand);
    if (ids.empty()) return fail("Invalid job id {}", operand);
    for (const std::string_view id : ids) ALLOT_TRY(add_target(targets, id));
  }
  return targets;
}

}  // namespace allot::cli::scancel
