// sbatch: gathers a job from the command line, the environment and a script, and submits it.

#include "cli/slurm/sbatch/sbatch.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "base/text.h"
#include "base/timestamp.h"
#include "cli/client.h"
#include "cli/slurm/job_options/choices.h"
#include "cli/slurm/job_options/components.h"
#include "cli/slurm/job_options/context.h"
#include "cli/slurm/job_options/dialect.h"
#include "cli/slurm/sbatch/components.h"
#include "cli/slurm/sbatch/destination.h"
#include "cli/slurm/sbatch/directives.h"
#include "cli/slurm/sbatch/options.h"
#include "cli/slurm/sbatch/script.h"
#include "cli/terminal.h"

namespace allot::cli::sbatch {
namespace {

using job_options::Choice;
using job_options::JobOptions;
using job_options::Source;

constexpr About kSbatch{
    "sbatch", "[: OPTION...]... [SCRIPT [ARGUMENT...]]",
    "Submit a batch job. With no SCRIPT and no --wrap, the script is read from standard input.\n"
    "The command line overrides SBATCH_* variables, which override the script's #SBATCH lines.\n"
    "A lone : or the line #SBATCH hetjob begins the next component of a heterogeneous job."};

int failure_status() {
  const char* chosen = std::getenv("SLURM_EXIT_ERROR");
  return chosen == nullptr ? 1 : std::max<int>(parse_number<std::uint8_t>(chosen).value_or(1), 1);
}

int report_failure(std::string_view message) {
  report_error(kSbatch.command, message);
  return failure_status();
}

void report_warnings(const JobOptions& options, const auto& warnings) {
  if (options.quiet) return;
  for (const std::string& warning : warnings) report_warning(kSbatch.command, warning);
}

std::vector<Choice> choices_outside_script(std::vector<OptionUse> command_line) {
  std::vector<Choice> choices = job_options::variable_choices(option_table());
  for (OptionUse& use : command_line)
    choices.push_back({std::move(use), Source::command_line, "command line"});
  return choices;
}

// Each component's options: the script's directives, overridden by `outside`. The first's are the command's
// too.
Result<std::vector<JobOptions>> gather_options(const Script& script, std::span<const Choices> outside) {
  ALLOT_ASSIGN(
      const Directives directives,
      read_directives(script.text, script.path.empty() ? "the script" : script.path, option_table().specs()));
  ALLOT_ASSIGN(const std::vector<Choices> merged, merge_components(directives.components, outside));
  std::vector<JobOptions> components;
  for (const Choices& choices : merged) {
    ALLOT_ASSIGN(components.emplace_back(), apply_choices(option_table(), choices));
    if (components.back().verbose) list_choices(kSbatch.command, option_table(), choices);
  }
  JobOptions& options = components[0];
  options.warnings.insert(options.warnings.begin(), directives.warnings.begin(), directives.warnings.end());

  // A script with both kinds was written for either scheduler. One with only the other kind would lose its
  // needs.
  if (directives.foreign_place.empty() || std::ranges::any_of(components, &JobOptions::ignore_pbs))
    return components;
  const std::string problem =
      fmt::format("{}: #PBS and #BSUB directives are not supported", directives.foreign_place);
  if (std::ranges::all_of(directives.components, &Choices::empty)) {
    return Failed(Error{Fault::not_supported, problem + "; rewrite them as #SBATCH, or give --ignore-pbs"});
  }
  options.warnings.push_back(problem + ", so only #SBATCH lines count; --ignore-pbs silences this");
  return components;
}

Result<pb::Request> build_request(std::span<JobOptions> components, Script script, Arguments operands,
                                  Arguments arguments) {
  for (JobOptions& options : components) {
    ALLOT_TRY(complete(options));
    if (options.request.name().empty()) options.request.set_name(script.name);
    pb::Invocation& invocation = *options.request.mutable_invocation();
    invocation.set_command(script.path);
    for (std::size_t at = 1; at < operands.size(); ++at) invocation.add_arguments(operands[at]);
    invocation.set_submit_line(arguments.empty() ? "sbatch" : "sbatch " + join(arguments, " "));
    ALLOT_TRY(describe_submitter(options));
  }
  gather_into_first(components);

  JobOptions& options = components[0];
  pb::Request request;
  pb::Submit& submit = *request.mutable_submit();
  ALLOT_ASSIGN(*submit.mutable_environment(), job_environment(options, job_options::own_environment()));
  for (const JobOptions& component : components) ALLOT_TRY(add_component(submit, component));
  submit.set_script(std::move(script.text));
  submit.set_test_only(options.test_only);
  return request;
}

// Enough to tell what is wanted and where the script is, whichever component says so.
Result<JobOptions> early_options(std::span<const Choices> outside) {
  ALLOT_ASSIGN(JobOptions early, apply_choices(option_table(), outside[0]));
  for (const Choices& choices : outside.subspan(1)) {
    ALLOT_ASSIGN(const JobOptions later, apply_choices(option_table(), choices));
    if (later.wrap) early.wrap = later.wrap;
    if (later.topic != Topic::none) early.topic = later.topic;
  }
  return early;
}

int await_job(Client& client, std::uint32_t job_id) {
  std::fflush(stdout);
  pb::Request request;
  request.mutable_job_wait()->set_job_id(job_id);
  const auto reply = client.call(request);
  if (!reply) return report_failure(fmt::format("cannot wait for job {}: {}", job_id, reply.error().message));
  return static_cast<int>(reply->job_ended().exit_status());
}

void announce(const JobOptions& options, const pb::Reply& reply, bool is_elsewhere) {
  const pb::Submitted& job = reply.submitted();
  if (options.quiet) return;
  if (options.test_only) {
    print_to_stderr(
        fmt::format("sbatch: Job {} to start at {} using {} processors on nodes {} in partition {}{}\n",
                    job.job_id(), format_timestamp(from_ms(job.start_ms())), job.cpus(), job.nodes(),
                    job.partition(), is_elsewhere ? " on cluster " + reply.cluster() : ""));
    return;
  }
  const std::string cluster =
      options.clusters.empty() ? "" : (options.parsable ? ";" : " on cluster ") + reply.cluster();
  print(fmt::format("{}{}{}\n", options.parsable ? "" : "Submitted batch job ", job.job_id(), cluster));
}

Result<pb::Reply> foresee_on(Client& client, const ChosenCluster& cluster, pb::Request request) {
  client.turn_to(cluster.sibling());
  request.mutable_submit()->set_test_only(true);
  ALLOT_TRY(drop_forbidden_priority(client, *request.mutable_submit()));
  return client.call(std::move(request));
}

// Leaves the client turned to the cluster that has the job.
Result<pb::Reply> send_job(Client& client, const JobOptions& options, pb::Request request) {
  request.mutable_submit()->clear_clusters();
  ALLOT_ASSIGN(const auto candidates, choose_clusters(client, options.clusters));
  const auto foresee = [&](const ChosenCluster& cluster) { return foresee_on(client, cluster, request); };
  ALLOT_ASSIGN(const Destination destination, choose_destination(candidates, foresee));
  report_warnings(options, destination.refusals);
  client.turn_to(destination.cluster.sibling());
  ALLOT_ASSIGN(const auto warning, drop_forbidden_priority(client, *request.mutable_submit()));
  if (warning) report_warnings(options, std::array{*warning});
  return client.call(std::move(request));
}

// Tools take the last word of both streams for the id, so every warning comes before it.
int submit_job(const JobOptions& options, pb::Request request) {
  report_warnings(options, options.warnings);
  Client client;
  const auto reply = send_job(client, options, std::move(request));
  if (!reply && options.test_only) {
    print_to_stderr(fmt::format("allocation failure: {}\n", reply.error().message));
    return 1;
  }
  if (!reply) return report_failure("Batch job submission failed: " + reply.error().message);
  report_warnings(options, reply->submitted().warnings());
  announce(options, *reply, !client.sibling().empty());
  return options.wait && !options.test_only ? await_job(client, reply->submitted().job_id()) : 0;
}

}  // namespace

int run(Arguments arguments) {
  job_options::forget_enclosing_job();
  auto parsed = job_options::parse_components(option_table().specs(), arguments, job_options::Commands::last);
  if (!parsed) {
    kSbatch.report_misuse(parsed.error().message);
    return job_options::kUnreadableOption;
  }
  std::vector<Choices> outside;
  for (ParsedArguments& component : *parsed)
    outside.push_back(choices_outside_script(std::move(component.options)));
  const Arguments operands = parsed->back().operands;
  const auto early = early_options(outside);
  if (!early) return job_options::report_bad_option(kSbatch.command, early.error());
  if (const auto status = answer_question(kSbatch, option_table(), *early)) return *status;

  auto script = load_script(*early, operands);
  if (!script) return report_failure(script.error().message);
  if (const auto checked = check_script(script->text); !checked)
    return report_failure(checked.error().message);
  auto components = gather_options(*script, outside);
  if (!components) return job_options::report_bad_option(kSbatch.command, components.error());
  JobOptions& options = components->front();
  if (options.wrap && !early->wrap) options.warnings.emplace_back("--wrap has no effect as a directive");

  auto request = build_request(*components, std::move(*script), operands, arguments);
  if (!request) return report_failure(request.error().message);
  return submit_job(options, std::move(*request));
}

}  // namespace allot::cli::sbatch
