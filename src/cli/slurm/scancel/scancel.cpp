// scancel: cancels or signals the jobs that ids and filters pick.

#include "cli/slurm/scancel/scancel.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <map>

#include "base/text.h"
#include "cli/clusters.h"
#include "cli/slurm/scancel/settings.h"
#include "cli/terminal.h"
#include "model/job_facts.h"
#include "model/selector.h"

namespace allot::cli::scancel {
namespace {

constexpr About kScancel{"scancel", "[JOB[_TASKS|+COMPONENT][.STEP]...]",
                         "Cancel or signal jobs and steps. A job must match every filter that is given."};

// Slurm's scancel exits with the low byte of its own error number.
int exit_status_for(Fault fault) {
  constexpr int kAccessDenied = 210;
  constexpr int kNotNow = 228;
  if (fault == Fault::access_denied || fault == Fault::invalid_user) return kAccessDenied;
  return fault == Fault::job_pending ? kNotNow : 1;
}

// The end of the input is a no.
bool confirm(std::string_view question) {
  while (true) {
    print(question);
    std::fflush(stdout);
    const std::optional<std::string> answer = read_input_line();
    if (!answer || starts_with_any_case(trim(*answer), "n")) return false;
    if (starts_with_any_case(trim(*answer), "y")) return true;
  }
}

struct ActiveJob {
  std::string label;
  std::string name;
  std::string partition;
};

class Canceller {
 public:
  Canceller(const Settings& settings, Client& client) : settings_(settings), client_(client) {}

  Result<int> run(const Targets& targets, bool by_filter_alone) && {
    const auto target = settings_.full    ? pb::JobAction::EVERYTHING
                        : settings_.batch ? pb::JobAction::BATCH_SHELL
                                          : pb::JobAction::STEPS;
    if (by_filter_alone || !targets.jobs.empty()) ALLOT_TRY(act_on(targets.jobs, target));
    if (!targets.batch_steps.empty()) ALLOT_TRY(act_on(targets.batch_steps, pb::JobAction::BATCH_SHELL));
    if (!targets.other_steps.empty()) ALLOT_TRY(act_on(targets.other_steps, pb::JobAction::STEPS));
    return status_;
  }

 private:
  bool ends_jobs() const { return settings_.signal.value_or(SIGKILL) == SIGKILL; }

  Result<> act_on(const std::vector<pb::JobSelector>& jobs, pb::JobAction::Target target) {
    pb::JobFilter filter = settings_.filter;
    filter.mutable_jobs()->Assign(jobs.begin(), jobs.end());
    if (settings_.interactive) {
      const bool are_steps = !jobs.empty() && jobs[0].has_step();
      ALLOT_ASSIGN(const auto chosen, are_steps ? ask_about_steps(jobs) : ask_about_each(filter));
      if (chosen.empty()) return {};
      filter.mutable_jobs()->Assign(chosen.begin(), chosen.end());
    }
    if (settings_.admin_comment) {
      ALLOT_ASSIGN(const bool allowed, record_comment(filter));
      if (!allowed) return {};
    }
    if (settings_.verbose) ALLOT_TRY(narrate(filter));

    pb::Request request;
    pb::JobAction& action = *request.mutable_job_action();
    *action.mutable_filter() = filter;
    const bool signals = settings_.signal || target == pb::JobAction::BATCH_SHELL;
    action.set_verb(signals ? pb::JobAction::SIGNAL : pb::JobAction::CANCEL);
    if (signals) action.set_signal(static_cast<std::uint32_t>(settings_.signal.value_or(SIGKILL)));
    action.set_target(target);
    ALLOT_ASSIGN(const pb::Reply reply, client_.call(request));
    const pb::Outcomes& outcomes = reply.outcomes();
    for (const auto& entry : outcomes.failures()) report_job(entry.job(), model::to_error(entry.failure()));
    if (settings_.verbose && outcomes.changed() == 0 && outcomes.failures().empty()) {
      report_error(kScancel.command, "No active jobs match ALL job filters");
    }
    return {};
  }

  Result<std::vector<ActiveJob>> active_jobs(const pb::JobFilter& filter) {
    pb::Request request;
    *request.mutable_job_query()->mutable_filter() = filter;
    request.mutable_job_query()->set_with_hidden(true);
    std::vector<ActiveJob> jobs;
    ALLOT_TRY(client_.for_each_page(request, [&](pb::Reply& reply) {
      std::map<std::uint64_t, const pb::Submission*> submissions;
      for (const pb::Submission& submission : reply.job_page().submissions())
        submissions[submission.key()] = &submission;
      for (const pb::JobRecord& job : reply.job_page().jobs()) {
        if (!model::is_active(job.state())) continue;
        const pb::Submission& submission = *submissions.at(job.submission_key());
        // A query takes names in any letter case, and an action does not.
        if (!filter.names().empty() && std::ranges::count(filter.names(), submission.request().name()) == 0)
          continue;
        // Until a heterogeneous job starts, only the whole of it can be cancelled.
        const bool is_indivisible = job.has_het_id() && job.state() == pb::PENDING;
        if (is_indivisible && job.component() > 0) continue;
        jobs.push_back({is_indivisible ? std::to_string(job.id()) : model::job_label(job),
                        submission.request().name(), std::string(model::partition_of(job, submission))});
      }
    }));
    return jobs;
  }

  Result<std::vector<pb::JobSelector>> ask_about_each(const pb::JobFilter& filter) {
    ALLOT_ASSIGN(const std::vector<ActiveJob> jobs, active_jobs(filter));
    std::vector<pb::JobSelector> chosen;
    for (const auto& [label, name, partition] : jobs) {
      if (!confirm(fmt::format("{} job_id={} name={} partition={} [y/n]? ", ends_jobs() ? "Cancel" : "Signal",
                               label, printable(name), partition)))
        continue;
      ALLOT_ASSIGN(chosen.emplace_back(), model::parse_selector(label));
    }
    return chosen;
  }

  Result<std::vector<pb::JobSelector>> ask_about_steps(std::vector<pb::JobSelector> steps) const {
    std::erase_if(steps, [&](const pb::JobSelector& step) {
      return !confirm(fmt::format("{} step_id={} [y/n]? ", ends_jobs() ? "Cancel" : "Signal",
                                  model::selector_label(step)));
    });
    return steps;
  }

  // False if the caller may not. Any other failure recurs, and is reported, when the job is cancelled.
  Result<bool> record_comment(const pb::JobFilter& filter) {
    pb::Request request;
    *request.mutable_job_update()->mutable_filter() = filter;
    for (pb::JobSelector& job : *request.mutable_job_update()->mutable_filter()->mutable_jobs())
      job.clear_step();
    request.mutable_job_update()->mutable_patch()->set_admin_comment(settings_.admin_comment.value_or(""));
    ALLOT_ASSIGN(const pb::Reply reply, client_.call(request));
    bool allowed = true;
    for (const auto& entry : reply.outcomes().failures()) {
      const Error error = model::to_error(entry.failure());
      if (exit_status_for(error.fault) != exit_status_for(Fault::access_denied)) continue;
      report_job(entry.job(), error);
      allowed = false;
    }
    return allowed;
  }

  Result<> narrate(pb::JobFilter filter) {
    const std::string deed =
        ends_jobs() ? "Terminating" : fmt::format("Signal {} to", settings_.signal.value_or(0));
    const auto tell = [&](std::string_view kind, std::string_view label) {
      print_to_stderr(fmt::format("scancel: {} {} {}\n", deed, kind, label));
    };
    for (const pb::JobSelector& job : filter.jobs())
      tell(job.has_step() ? "step" : "job", model::selector_label(job));
    if (!filter.jobs().empty()) return {};
    // Filters that name no user pass over the jobs that the caller may see but not control.
    ALLOT_ASSIGN(const bool controls_all, is_operator(client_));
    if (!controls_all && filter.uids().empty()) filter.add_uids(getuid());
    ALLOT_ASSIGN(const std::vector<ActiveJob> jobs, active_jobs(filter));
    for (const ActiveJob& job : jobs) tell("job", job.label);
    return {};
  }

  // A plain cancel of a job by id alone succeeds if the job is gone, since scripts do that to clean up.
  void report_job(const std::string& label, Error error) {
    const bool gone = error.fault == Fault::invalid_job_id || error.fault == Fault::job_already_done ||
                      error.fault == Fault::job_finished;
    const bool is_step = label.find('.') != std::string::npos;
    const bool harmless =
        gone && !is_step && !settings_.signal && !settings_.batch && settings_.filter.ByteSizeLong() == 0;
    if (!harmless) status_ = std::max(status_, exit_status_for(error.fault));
    if (gone && !settings_.verbose && (harmless || settings_.quiet)) return;
    if (error.fault == Fault::job_pending)
      error.message.insert(0, "Job can not be altered now, try again later: ");
    if (gone && !harmless && error.fault != Fault::invalid_job_id) {
      error = fail_because(Fault::invalid_job_id, error.message).value();
    }
    report_error(kScancel.command, fmt::format("Kill job error on job {}id {}: {}", is_step ? "step " : "",
                                               label, error.message));
  }

  const Settings& settings_;
  Client& client_;
  int status_ = 0;
};

Result<int> cancel_jobs(const ParsedArguments& parsed) {
  Settings settings;
  ALLOT_TRY(option_table().apply(options_from_environment(option_table().specs()), settings));
  ALLOT_TRY(option_table().apply(parsed.options, settings));
  if (settings.topic != Topic::none) return kScancel.tell(settings.topic, option_table().help());
  ALLOT_ASSIGN(const Targets targets, parse_targets(parsed.operands));
  const bool by_filter_alone = parsed.operands.empty();
  if (by_filter_alone && settings.filter.ByteSizeLong() == 0) return fail("No job identification provided");
  Client client;
  ALLOT_ASSIGN(const auto clusters, choose_clusters(client, settings.clusters));
  return for_each_cluster(client, clusters, [&] {
    if (clusters.size() > 1 && (settings.interactive || settings.verbose))
      print(fmt::format("CLUSTER: {}\n",
                        std::ranges::find(clusters, client.sibling(), &ChosenCluster::sibling)->name));
    const Result<int> status = Canceller(settings, client).run(targets, by_filter_alone);
    return status ? *status : report_error(kScancel.command, status.error().message);
  });
}

}  // namespace

int run(Arguments arguments) {
  const auto parsed = parse_arguments(option_table().specs(), arguments, Operands::anywhere);
  if (!parsed) return kScancel.report_misuse(parsed.error().message);
  const auto status = cancel_jobs(*parsed);
  return status ? *status : report_error(kScancel.command, status.error().message);
}

}  // namespace allot::cli::scancel
