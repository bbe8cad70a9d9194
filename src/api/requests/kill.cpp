// Cancelling and signalling.

#include <algorithm>
#include <csignal>

#include "api/requests/requests.h"
#include "api/requests/values.h"
#include "base/hostlist.h"
#include "base/signals.h"
#include "base/task_set.h"
#include "base/text.h"
#include "cli/slurm/job_options/setters.h"
#include "cli/slurm/scancel/settings.h"
#include "cli/terminal.h"
#include "model/job_facts.h"
#include "model/selector.h"

namespace allot::api::requests {

struct Kill {
  std::vector<std::string> jobs;
  pb::JobFilter filter;
  std::string signal;
  std::string flags;
};

namespace {

constexpr std::size_t kMostSteppedTasks = 100'000;

// To pass over an empty filter would match every job, as when a script passes a variable that is not set.
Failed empty_filter() { return fail("a filter may not be empty"); }

Result<std::string> filter_text(const In& in) {
  ALLOT_ASSIGN(std::string text, in.text());
  if (text.empty()) return empty_filter();
  return text;
}

Result<std::vector<std::string>> filter_words(const In& in) {
  ALLOT_ASSIGN(const std::string text, in.text());
  const std::vector<std::string_view> words = split_list(text);
  if (words.empty()) return empty_filter();
  ALLOT_TRY(check_listed(words.size()));
  return std::vector<std::string>(words.begin(), words.end());
}

Result<> match_names(const In& in, google::protobuf::RepeatedPtrField<std::string>* names) {
  return filter_words(in).map([&](const auto& words) { names->Add(words.begin(), words.end()); });
}

Result<> match_jobs(Kill& kill, const In& in) {
  ALLOT_ASSIGN(kill.jobs, in.texts());
  std::vector<std::string_view> ids;
  for (const std::string& list : kill.jobs)
    std::ranges::copy(model::split_job_list(list), std::back_inserter(ids));
  return ids.empty() ? empty_filter() : check_job_ids(ids);
}

Result<> match_name(Kill& kill, const In& in) {
  ALLOT_ASSIGN(*kill.filter.add_names(), filter_text(in));
  return {};
}

Result<> match_nodes(Kill& kill, const In& in) {
  ALLOT_ASSIGN(const auto words, filter_words(in));
  kill.filter.set_nodes(join(words));
  ALLOT_ASSIGN(const auto names, expand_hostlist(kill.filter.nodes()));
  return check_listed(names.size());
}

Result<> match_user(Kill& kill, const In& in) {
  ALLOT_ASSIGN(const std::string name, filter_text(in));
  const auto uid = cli::find_user(name);
  if (!uid) return fail(Fault::invalid_user, "{:.60}", name);
  if (!kill.filter.uids().empty() && kill.filter.uids(0) != raw(*uid)) return fail("user_id is another user");
  kill.filter.add_uids(raw(*uid));
  return {};
}

Result<> match_states(Kill& kill, const In& in) {
  ALLOT_ASSIGN(const auto names, filter_words(in));
  for (const std::string& name : names) {
    const auto state = model::parse_job_state(name);
    if (!state) return fail("\"{:.60}\" is not a state", name);
    kill.filter.add_states(*state);
  }
  return {};
}

constexpr Entry<Kill> kKillEntries[] = {
    {"jobs", kTexts, "Ids of jobs, tasks, components or steps", match_jobs},
    {"signal", kText, "A name or a number. Absent: cancel",
     [](Kill& k, const In& in) { return read_text(in, k.signal); }},
    {"flags", kTexts, "BATCH_JOB signals the script, and FULL_JOB every process",
     [](Kill& k, const In& in) { return read_text(in, k.flags); }},
    {"user_id", kText, "Only this user's jobs", match_user},
    {"user_name", kText, "The same", match_user},
    {"job_name", kText, "Only jobs of this name", match_name},
    {"job_state", kTexts, "Only jobs in these states", match_states},
    {"account", kText, "Only jobs of this account",
     [](Kill& k, const In& in) { return match_names(in, k.filter.mutable_accounts()); }},
    {"partition", kText, "Only jobs in this partition",
     [](Kill& k, const In& in) { return match_names(in, k.filter.mutable_partitions()); }},
    {"qos", kText, "Only jobs with this QOS",
     [](Kill& k, const In& in) { return match_names(in, k.filter.mutable_qos()); }},
    {"reservation", kText, "Only jobs in this reservation",
     [](Kill& k, const In& in) { return match_names(in, k.filter.mutable_reservations()); }},
    {"wckey", kText, "Only jobs with this key",
     [](Kill& k, const In& in) { return match_names(in, k.filter.mutable_wckeys()); }},
    {"nodes", kTexts, "Only jobs on these nodes", match_nodes},
};

// The last four ask for what holds anyway.
Result<pb::JobAction::Target> target_of(std::string_view flags) {
  auto target = pb::JobAction::STEPS;
  for (const std::string_view word : split_list(flags)) {
    if (const Result<> known = cli::job_options::expect_words(
            word, "", {"BATCH_JOB", "FULL_JOB", "CRON_JOBS", "HURRY", "NO_SIBLING_JOBS", "VERBOSE"});
        !known) {
      return fail(Fault::not_supported, "the flag \"{:.60}\": {}", word, known.error().message);
    }
    if (equals_any_case(word, "FULL_JOB")) target = pb::JobAction::EVERYTHING;
    if (equals_any_case(word, "BATCH_JOB") && target == pb::JobAction::STEPS)
      target = pb::JobAction::BATCH_SHELL;
  }
  return target;
}

Result<std::vector<pb::JobAction>> to_actions(const Kill& kill) {
  if (kill.jobs.empty() && kill.filter.ByteSizeLong() == 0) return fail("No job identification provided");
  const auto signal = kill.signal.empty() ? SIGKILL : parse_signal(kill.signal);
  if (signal.value_or(0) == 0) return fail("Unknown job signal: {:.60}", kill.signal);
  ALLOT_ASSIGN(const pb::JobAction::Target of_jobs, target_of(kill.flags));
  ALLOT_ASSIGN(const cli::scancel::Targets targets, cli::scancel::parse_targets(kill.jobs));

  std::vector<pb::JobAction> actions;
  const auto add = [&](const std::vector<pb::JobSelector>& jobs, pb::JobAction::Target target) {
    pb::JobAction& action = actions.emplace_back();
    *action.mutable_filter() = kill.filter;
    action.mutable_filter()->mutable_jobs()->Assign(jobs.begin(), jobs.end());
    action.set_target(target);
    const bool signals = !kill.signal.empty() || target == pb::JobAction::BATCH_SHELL;
    action.set_verb(signals ? pb::JobAction::SIGNAL : pb::JobAction::CANCEL);
    if (signals) action.set_signal(static_cast<std::uint32_t>(*signal));
  };
  if (kill.jobs.empty() || !targets.jobs.empty()) add(targets.jobs, of_jobs);
  if (!targets.batch_steps.empty()) add(targets.batch_steps, pb::JobAction::BATCH_SHELL);
  if (!targets.other_steps.empty()) add(targets.other_steps, pb::JobAction::STEPS);
  return actions;
}

}  // namespace

constinit const Form<Kill> kKillForm{"kill_jobs_msg", kKillEntries};

Result<> check_job_ids(std::span<const std::string_view> ids) {
  ALLOT_TRY(check_listed(ids.size()));
  std::size_t stepped =
      0;  // A range with a step costs as much as it has tasks, which may be all of its id's.
  for (const std::string_view id : ids) {
    const auto ranges = static_cast<std::size_t>(std::ranges::count(id, ':'));
    if (ranges == 0) continue;
    ALLOT_ASSIGN(const pb::JobSelector selector, model::parse_selector(id));
    if (const auto tasks = TaskSet::parse(selector.tasks())) stepped += ranges * tasks->size();
    if (stepped > kMostSteppedTasks)
      return fail("ranges with a step may name {} tasks in all", kMostSteppedTasks);
  }
  return {};
}

Result<std::vector<pb::JobAction>> read_kill(const In& body) {
  Kill kill;
  ALLOT_TRY(read_form(kKillForm, body, kill));
  for (const auto& [name, value] : body.members()) {  // A form passes over what is unset.
    if (value.is_unset() && name != "signal" && name != "flags")
      return in_field(name, empty_filter().value());
  }
  return to_actions(kill);
}

Result<std::vector<pb::JobAction>> read_kill(const std::string& job, std::string_view signal,
                                             std::string_view flags) {
  return to_actions({.jobs = {job}, .signal = std::string(signal), .flags = std::string(flags)});
}

}  // namespace allot::api::requests
