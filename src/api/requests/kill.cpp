// Cancelling and signalling.

#include <csignal>

#include "api/requests/requests.h"
#include "api/requests/values.h"
#include "base/signals.h"
#include "base/text.h"
#include "cli/slurm/job_options/setters.h"
#include "cli/slurm/scancel/settings.h"
#include "cli/terminal.h"
#include "model/job_facts.h"

namespace allot::api::requests {

struct Kill {
  std::vector<std::string> jobs;
  pb::JobFilter filter;
  std::string signal;
  std::string flags;
};

namespace {

// An empty filter would match every job, as when a script passes a variable that is not set.
Result<std::vector<std::string>> filter_words(const In& in) {
  ALLOT_ASSIGN(const std::string text, in.text());
  const std::vector<std::string_view> words = split_list(text);
  if (words.empty()) return fail("a filter may not be empty");
  return std::vector<std::string>(words.begin(), words.end());
}

Result<> match_names(const In& in, google::protobuf::RepeatedPtrField<std::string>* names) {
  return filter_words(in).map([&](const auto& words) { names->Add(words.begin(), words.end()); });
}

Result<> match_jobs(Kill& kill, const In& in) {
  ALLOT_TRY(filter_words(in));
  ALLOT_ASSIGN(kill.jobs, in.texts());
  return {};
}

Result<> match_user(Kill& kill, const In& in) {
  ALLOT_ASSIGN(const std::string name, in.text());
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
    {"job_name", kText, "Only jobs of this name",
     [](Kill& k, const In& in) { return read_text(in, *k.filter.add_names()); }},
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
    {"nodes", kTexts, "Only jobs on these nodes",
     [](Kill& k, const In& in) {
       return filter_words(in).map([&](const auto& words) { k.filter.set_nodes(join(words)); });
     }},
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

Result<std::vector<pb::JobAction>> read_kill(const In& body) {
  Kill kill;
  ALLOT_TRY(read_form(kKillForm, body, kill));
  return to_actions(kill);
}

Result<std::vector<pb::JobAction>> read_kill(const std::string& job, std::string_view signal,
                                             std::string_view flags) {
  return to_actions({.jobs = {job}, .signal = std::string(signal), .flags = std::string(flags)});
}

}  // namespace allot::api::requests
