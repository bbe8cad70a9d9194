#include "cli/slurm/squeue/settings.h"

#include <unistd.h>

#include <algorithm>

#include "base/text.h"
#include "base/time.h"
#include "cli/json/json.h"
#include "cli/slurm/view/job_view.h"
#include "model/selector.h"

namespace allot::cli::squeue {
namespace {

template <auto kMember>
Result<> set_duration(Settings& settings, std::string_view value) {
  settings.*kMember = parse_duration(value);
  if (!(settings.*kMember)) return fail("Invalid time specification: {}", value);
  return {};
}

constexpr Option<Settings> kOptions[] = {
    {{"account|accounts", 'A', "LIST", "SQUEUE_ACCOUNT", "jobs of these accounts"},
     set_text<&Settings::accounts>},
    {{"all", 'a', "", "SQUEUE_ALL", "include hidden partitions"}, set_flag<&Settings::all>},
    {{"array", 'r', "", "SQUEUE_ARRAY", "a line for each task of an array"},
     set_flag<&Settings::row_per_task>},
    {{"expand-patterns", 0, "", "", "fill in %j and its kin in paths"}, set_flag<&Settings::expand_patterns>},
    {{"format", 'o', "FORMAT", "SQUEUE_FORMAT", "columns, as %[[.]size]code[suffix]"}, listing::set_codes},
    {{"Format", 'O', "FIELDS", "SQUEUE_FORMAT2", "columns, as name[:[.][size][suffix]],..."},
     listing::set_names},
    {{"jobs", 'j', "[IDS]", "", "these jobs"}, set_text<&Settings::jobs>},
    {{"licenses", 'L', "LIST", "SQUEUE_LICENSES", "jobs that ask for these licences"},
     set_text<&Settings::licenses>},
    {{"me", 0, "", "", "your own jobs"}, set_flag<&Settings::me>},
    {{"name|names", 'n', "LIST", "SQUEUE_NAMES", "jobs with these names"}, set_text<&Settings::names>},
    {{"nodelist|nodes", 'w', "HOSTS", "", "jobs on these nodes"}, set_text<&Settings::nodes>},
    {{"notme", 0, "", "", "other users' jobs"}, set_flag<&Settings::not_me>},
    {{"only-job-state", 0, "", "", "show only ids and states"}, set_flag<&Settings::only_state>},
    {{"partition|partitions", 'p', "LIST", "SQUEUE_PARTITION", "jobs in these partitions"},
     set_text<&Settings::partitions>},
    {{"priority", 'P', "", "SQUEUE_PRIORITY", "a line for each partition that a job waits in"},
     set_flag<&Settings::row_per_partition>},
    {{"qos", 'q', "LIST", "SQUEUE_QOS", "jobs with these qualities of service"}, set_text<&Settings::qos>},
    {{"reservation", 'R', "LIST", "", "jobs in these reservations"}, set_text<&Settings::reservations>},
    {{"running-over", 0, "TIME", "", "jobs that have run for longer"}, set_duration<&Settings::running_over>},
    {{"running-under", 0, "TIME", "", "jobs that have run for less"}, set_duration<&Settings::running_under>},
    {{"sibling", 0, "", "", "no effect: there is no federation"}, not_needed},
    {{"sort", 'S', "ORDER", "SQUEUE_SORT", "sort by these codes, as [+|-]code,..."},
     set_text<&Settings::sort>},
    {{"start", 0, "", "", "pending jobs and when they should start"}, set_flag<&Settings::start>},
    {{"states", 't', "LIST", "SQUEUE_STATES", "jobs in these states, or all"}, set_text<&Settings::states>},
    {{"steps", 's', "[IDS]", "", "list steps instead of jobs"}, set_text<&Settings::steps>},
    {{"user|users", 'u', "LIST", "SQUEUE_USERS", "jobs of these users"}, set_text<&Settings::users>},
    kJsonOption<Settings>,
};

// Slurm's other states, which no job here is ever in.
constexpr std::string_view kUnusedStates =
    "CONFIGURING,CF,RESIZING,RS,REQUEUE_FED,RF,REQUEUE_HOLD,RH,REVOKED,RV,SIGNALING,SI,"
    "SPECIAL_EXIT,SE,STAGE_OUT,SO,STOPPED,ST";

Failed refuse_state(std::string_view word) {
  std::vector<std::string_view> names;
  names.reserve(pb::JobState_ARRAYSIZE);
  for (int state = 0; state < pb::JobState_ARRAYSIZE; ++state) {
    names.push_back(model::state_name(static_cast<pb::JobState>(state)));
  }
  return fail("Invalid job state specified: {}\nsqueue: error: Valid job states include: {}", word,
              join(names));
}

Result<> select_states(const Settings& settings, Selection& selection) {
  std::string list = settings.states.value_or(settings.start ? "PD" : "PD,R,S,CG");
  if (settings.steps) list = "R,S,CG";
  const std::vector<std::string_view> unused = split_list(kUnusedStates);
  bool every_state = false;
  bool stranded = false;
  for (const std::string_view word : split_list(list)) {
    if (const auto state = model::parse_job_state(word)) {
      selection.filter.add_states(*state);
    } else if (equals_any_case(word, "all")) {
      every_state = true;
    } else if (equals_any_case(word, view::kStrandedName) || equals_any_case(word, view::kStrandedCode)) {
      stranded = true;
    } else if (std::ranges::find(unused, to_upper(word)) == unused.end()) {
      return refuse_state(word);
    }
  }
  selection.waits_only_if_stranded =
      stranded && !every_state && std::ranges::count(selection.filter.states(), pb::PENDING) == 0;
  if (selection.waits_only_if_stranded) selection.filter.add_states(pb::PENDING);
  selection.matches_nothing |= !every_state && selection.filter.states().empty();
  if (every_state) selection.filter.clear_states();
  return {};
}

Result<> select_jobs(const Settings& settings, Selection& selection) {
  const bool by_step = settings.steps && !settings.steps->empty();
  if (!by_step && !settings.jobs) return {};
  const std::vector<std::string_view> words =
      model::split_job_list(by_step ? *settings.steps : *settings.jobs);
  for (const std::string_view word : words) {
    const auto selector = model::parse_selector(word);
    if (by_step && (!selector || !selector->has_step())) return fail("Invalid job_step id: {}", word);
    if (!selector) return fail("Invalid job id: {}", word);
    *selection.filter.add_jobs() = *selector;
    if (by_step) selection.steps.push_back(*selector);
  }
  return {};
}

// As in Slurm, an unknown user is reported and the others are still listed.
void select_users(const Settings& settings, Selection& selection) {
  if (settings.me) {
    selection.filter.add_uids(getuid());
  } else if (settings.users) {
    for (const std::string_view name : split_list(*settings.users)) {
      if (const auto uid = find_user(name)) {
        selection.filter.add_uids(raw(*uid));
      } else {
        report_error("squeue", fmt::format("Invalid user: {}", name));
      }
    }
    selection.matches_nothing |= selection.filter.uids().empty();
  }
}

}  // namespace

std::span<const Option<Settings>> options() { return kOptions; }

Result<> take_operands(Settings& settings) {
  for (const std::string& operand : settings.operands) {
    std::optional<std::string>& list = settings.jobs == "" ? settings.jobs : settings.steps;
    if (list != "") return fail("Unrecognized option: {}", operand);
    list = operand;
  }
  return {};
}

listing::Format chosen_format(const Settings& settings) {
  if (settings.format.given()) return settings.format;
  if (settings.steps) return {"%.15i %.8j %.9P %.8u %.9M %N"};
  if (settings.start) return {"%.18i %.9P %.8j %.8u %.2t %.19S %.6D %20Y %R"};
  if (settings.only_state) return {"%.18i %.2t"};
  if (settings.long_form) return {"%.18i %.9P %.8j %.8u %.8T %.10M %.9l %.6D %R"};
  if (settings.inherited_format.given()) return settings.inherited_format;
  return {"%.18i %.9P %.8j %.8u %.2t %.10M %.6D %R"};
}

std::string chosen_order(const Settings& settings) {
  if (settings.sort) return *settings.sort;
  if (settings.steps) return "P,i";
  return settings.start ? "S" : "P,t,-p";
}

Result<Selection> make_selection(const Settings& settings) {
  Selection selection;
  ALLOT_TRY(select_jobs(settings, selection));
  ALLOT_TRY(select_states(settings, selection));
  select_users(settings, selection);
  const auto add = [&](const std::optional<std::string>& list, auto* items) {
    if (!list) return;
    for (const std::string_view item : split_list(*list)) items->Add(std::string(item));
    selection.matches_nothing |= items->empty();
  };
  pb::JobFilter& filter = selection.filter;
  if (!settings.steps) add(settings.accounts, filter.mutable_accounts());
  add(settings.licenses, filter.mutable_licenses());
  add(settings.names, filter.mutable_names());
  add(settings.partitions, filter.mutable_partitions());
  add(settings.qos, filter.mutable_qos());
  add(settings.reservations, filter.mutable_reservations());
  return selection;
}

}  // namespace allot::cli::squeue
