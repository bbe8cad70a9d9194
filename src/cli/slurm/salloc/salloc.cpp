// salloc: holds a job while a command runs here.

#include "cli/slurm/salloc/salloc.h"

#include <pwd.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>

#include "base/text.h"
#include "cli/slurm/job_options/components.h"
#include "cli/slurm/job_options/context.h"
#include "cli/slurm/job_options/dialect.h"
#include "cli/slurm/salloc/command.h"
#include "cli/slurm/salloc/options.h"
#include "cli/slurm/session/child.h"
#include "cli/slurm/session/stream.h"
#include "cli/terminal.h"

namespace allot::cli::salloc {
namespace {

using job_options::Choice;
using job_options::JobOptions;

constexpr About kSalloc{"salloc", "[: OPTION...] [COMMAND [ARGUMENT...]]",
                        "Make a job, run COMMAND or a shell here, and end the job when that exits.\n"
                        "The command line overrides SALLOC_* variables."};

constexpr std::chrono::seconds kWaitWorthABell{10};

int report_failure(std::string_view message, Fault fault = Fault::other) {
  report_error(kSalloc.command, message);
  return session::failure_status(fault);
}

Result<std::vector<JobOptions>> read_components(std::span<const ParsedArguments> parsed) {
  std::vector<JobOptions> components;
  for (const std::vector<Choice>& typed : job_options::typed_choices(option_table(), parsed)) {
    std::vector<Choice> choices = job_options::variable_choices(option_table());
    choices.insert(choices.end(), typed.begin(), typed.end());
    ALLOT_ASSIGN(components.emplace_back(), apply_choices(option_table(), choices));
    if (components.back().verbose) list_choices(kSalloc.command, option_table(), choices);
  }
  return components;
}

Result<pb::Submit> job_request(std::span<JobOptions> components, Arguments command, Arguments arguments) {
  const bool has_shell =
      std::ranges::none_of(components, [](const auto& each) { return each.request.has_holder(); });
  if (!has_shell && !command.empty())
    return fail("--no-shell runs no command, and '{}' is given", command[0]);
  const std::string name = command.empty() ? (has_shell ? "interactive" : "no-shell")
                                           : command[0].substr(command[0].rfind('/') + 1);
  pb::Submit submit;
  for (JobOptions& options : components) {
    ALLOT_TRY(complete(options));
    if (options.request.name().empty()) options.request.set_name(name);
    options.request.set_holder(has_shell ? pb::JobRequest::CLIENT : pb::JobRequest::NOBODY);
    options.request.mutable_invocation()->set_submit_line(
        arguments.empty() ? "salloc" : "salloc " + join(arguments, " "));
    ALLOT_TRY(describe_submitter(options));
    ALLOT_TRY(add_component(submit, options));
    for (const std::string& warning : options.warnings) {
      if (!options.quiet) report_warning(kSalloc.command, warning);
    }
  }
  return submit;
}

std::string own_shell() {
  if (const char* shell = std::getenv("SHELL"); shell != nullptr && *shell != '\0') return shell;
  const passwd* entry = getpwuid(getuid());
  return entry != nullptr && *entry->pw_shell != '\0' ? entry->pw_shell : "/bin/sh";
}

// InteractiveStepOptions is the site's text, and is written for a shell.
std::vector<std::string> default_command(const pb::ClientPolicy& policy) {
  if (!policy.use_interactive_step()) return {own_shell()};
  session::set_variable("SHELL=" + own_shell());
  const std::string options = policy.interactive_step_options().empty()
                                  ? "--interactive --preserve-env --pty \"$SHELL\""
                                  : policy.interactive_step_options();
  std::error_code error;
  const std::string self = std::filesystem::read_symlink("/proc/self/exe", error);
  return {"/bin/sh", "-c", "exec \"$0\" srun " + options, error ? "allot" : self};
}

int exit_status(session::Outcome outcome) {
  const auto signal = static_cast<int>(outcome.signal);
  if (signal == 0) return outcome.status();
  return signal == SIGHUP || signal == SIGINT || signal == SIGQUIT || signal == SIGKILL ? 0 : 1;
}

int hold_job(session::Requester& requester, const session::Allocation& job, const JobOptions& options,
             std::vector<std::string> command) {
  session::Lease lease({.job_id = job.job_id, .holds_job = true}, requester.take_client());
  for (const auto& [name, value] : options.variables)
    session::set_variable(fmt::format("{}={}", name, value));
  for (const std::string& entry : job.watched.variables()) session::set_variable(entry);
  if (command.empty()) command = default_command(job.watched.policy());

  auto ending = run_command(requester, lease, job.job_id, command, options.shell.kill_signal);
  if (!ending) ending = Ending{{static_cast<std::uint32_t>(report_failure(ending.error().message))}};
  if (!ending->was_revoked) {
    requester.inform(fmt::format("Relinquishing job allocation {}", job.job_id));
    session::release_job(requester, job.job_id, ending->outcome);
  }
  return exit_status(ending->outcome);
}

int allocate(const JobOptions& options, pb::Submit submit, const std::vector<std::string>& command) {
  const std::string& directory = options.request.invocation().work_dir();
  if (directory != options.request.invocation().submit_dir()) {
    if (chdir(directory.c_str()) != 0)
      return report_failure(fail_errno("chdir " + directory).value().message);
    session::set_variable("PWD=" + directory);
  }
  auto signals = session::SignalInbox::open();
  if (!signals) return report_failure(signals.error().message);
  session::Requester requester{kSalloc.command, *signals, Client(), options.quiet, options.immediate};
  const Deadline asked = SteadyClock::now();
  const auto job = session::obtain_job(requester, std::move(submit), session::Narration::salloc);
  if (!job) {
    const bool is_busy = job.error().fault == Fault::nodes_busy;
    return report_failure(
        (is_busy ? "Unable to allocate resources: " : "Job submit/allocate failed: ") + job.error().message,
        job.error().fault);
  }
  if (options.shell.rings_bell.value_or(SteadyClock::now() - asked > kWaitWorthABell) &&
      isatty(STDOUT_FILENO) == 1)
    print("\a");
  return options.request.holder() == pb::JobRequest::NOBODY ? 0 : hold_job(requester, *job, options, command);
}

}  // namespace

int run(Arguments arguments) {
  session::fill_standard_streams();
  job_options::forget_enclosing_job();
  const auto parsed = parse_components(option_table().specs(), arguments, job_options::Commands::last);
  if (!parsed) {
    kSalloc.report_misuse(parsed.error().message);
    return job_options::kUnreadableOption;
  }
  auto components = read_components(*parsed);
  if (!components) return job_options::report_bad_option(kSalloc.command, components.error());
  if (const auto status = answer_question(kSalloc, option_table(), components->front())) return *status;
  auto submit = job_request(*components, parsed->back().operands, arguments);
  if (!submit) return report_failure(submit.error().message);
  return allocate(components->front(), std::move(*submit), parsed->back().operands);
}

}  // namespace allot::cli::salloc
