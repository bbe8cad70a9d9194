// sattach: follows a running step's streams, beside its srun.

#include "cli/slurm/sattach/sattach.h"

#include <unistd.h>

#include "base/hostlist.h"
#include "base/text.h"
#include "cli/about.h"
#include "cli/slurm/session/requests.h"
#include "cli/slurm/session/session.h"
#include "cli/terminal.h"
#include "model/selector.h"
#include "model/step.h"

namespace allot::cli::sattach {
namespace {

constexpr About kSattach{"sattach", "JOB.STEP",
                         "Show a running step's output, and send it input. Ctrl-C leaves it running."};

struct Settings {
  std::optional<std::uint32_t> input_rank;
  std::optional<std::uint32_t> output_rank;
  std::optional<std::uint32_t> error_rank;
  bool labels = false;
  bool shows_layout = false;
  bool has_terminal = false;
  bool quiet = false;
  bool verbose = false;
  Topic topic = Topic::none;
};

template <auto kMember>
Result<> set_rank(Settings& settings, std::string_view value) {
  settings.*kMember = parse_number<std::uint32_t>(value);
  if (settings.*kMember) return {};
  return fail("'{}' is not a task's number", value);
}

constexpr Option<Settings> kOptions[] = {
    {{"input-filter", 0, "RANK", "", "send input only to this task"}, set_rank<&Settings::input_rank>},
    {{"output-filter", 0, "RANK", "", "show only this task's output"}, set_rank<&Settings::output_rank>},
    {{"error-filter", 0, "RANK", "", "show only this task's errors"}, set_rank<&Settings::error_rank>},
    {{"label", 'l', "", "", "put the rank before each line"}, set_flag<&Settings::labels>},
    {{"layout", 0, "", "", "say which tasks run where, and do not attach"},
     set_flag<&Settings::shows_layout>},
    {{"pty", 0, "", "", "share the terminal of a step that srun --pty began"},
     set_flag<&Settings::has_terminal>},
    {{"quiet", 'Q', "", "", "print only errors"}, set_flag<&Settings::quiet>},
    {{"verbose", 'v', "", "", "say what is attached to"}, set_flag<&Settings::verbose>},
    {{"help", 'h', "", "", "show this list"}, ask_about<Topic::help>},
    {{"usage", 'u', "", "", "show a short summary"}, ask_about<Topic::usage>},
    {{"version", 'V', "", "", "show the Slurm release that this follows"}, ask_about<Topic::version>},
};

void print_layout(const pb::Grant& grant) {
  std::vector<std::string> names;
  std::string lines;
  for (const pb::Grant::Slot& slot : grant.slots()) {
    lines += fmt::format("\tNode {} ({}), {} task(s): ", names.size(), slot.share().node(),
                         slot.share().ranks_size());
    for (const std::uint32_t rank : slot.share().ranks()) lines += fmt::format("{} ", rank);
    lines += '\n';
    names.push_back(slot.share().node());
  }
  print(fmt::format("Job step layout:\n\t{} tasks, {} nodes ({})\n\n{}", grant.tasks(), names.size(),
                    fold_hostlist(names), lines));
}

Result<session::Ticket> find_step(std::string_view name) {
  const auto step = model::parse_selector(name);
  if (!step || !step->has_step() || step->has_tasks())
    return fail("Failed to parse JobID.StepID from '{}'", name);
  if (step->step() == model::kBatchStep || step->step() == model::kExternStep)
    return fail("Cannot be used with extern or batch steps: they have no streams to share");
  // A heterogeneous job's components have ids that follow each other.
  const auto reply =
      Client().call(session::grant_query(step->id() + step->component(), step->step(), pb::Grant::OBSERVE));
  if (!reply) return fail("Could not get job step info: {}", reply.error().message);
  return session::Ticket::read(reply->step_ticket());
}

Result<> check_filters(const Settings& settings, const pb::Grant& grant) {
  for (const auto& rank : {settings.input_rank, settings.output_rank, settings.error_rank}) {
    if (rank && settings.has_terminal) return fail("--pty cannot be used with the filters");
    if (rank && *rank >= grant.tasks()) return fail("the step has no task {}", *rank);
  }
  return {};
}

Result<int> attach(const Settings& settings, const session::Ticket& ticket) {
  ALLOT_TRY(check_filters(settings, ticket.grant));
  ALLOT_ASSIGN(session::SignalInbox signals, session::SignalInbox::open());
  session::Stream input(STDIN_FILENO, "standard input");
  session::Stream output(STDOUT_FILENO, "standard output");
  session::Stream errors(STDERR_FILENO, "standard error");
  session::SessionPlan plan{
      .command = kSattach.command,
      .parts = {{{&output, settings.output_rank}, {&errors, settings.error_rank}, settings.labels}},
      .input = {.stream = &input, .passes_end = false},
      .interrupt = session::Interrupt::only_leaves,
      .quiet = settings.quiet};
  if (const auto rank = settings.has_terminal ? 0 : settings.input_rank) {
    plan.input.slot = session::slot_of_rank(ticket.grant, *rank);
    if (!settings.has_terminal &&
        ticket.grant.slots(static_cast<int>(plan.input.slot.value_or(0))).share().ranks_size() > 1)
      return fail("--input-filter is not supported for a task that shares its node with others of the step");
  }
  if (settings.has_terminal) plan.terminal = STDIN_FILENO;
  if (settings.verbose)
    print_to_stderr(
        fmt::format("sattach: attaching to StepId={}, of {} tasks\n", ticket.label(), ticket.grant.tasks()));
  return session::Session(ticket, std::move(plan), signals).run().status();
}

int report_failure(const Error& error) {
  report_error(kSattach.command, error.message);
  return session::failure_status();
}

}  // namespace

int run(Arguments arguments) {
  session::fill_standard_streams();
  const OptionTable<Settings> table(kOptions);
  Settings settings;
  const auto operands = table.parse(arguments, settings);
  if (!operands) return kSattach.report_misuse(operands.error().message);
  if (settings.topic != Topic::none) return kSattach.tell(settings.topic, table.help());
  if (operands->size() != 1) return kSattach.report_misuse("expected one JOB.STEP");
  const auto ticket = find_step(operands->front());
  if (!ticket) return report_failure(ticket.error());
  if (settings.shows_layout) {
    print_layout(ticket->grant);
    return 0;
  }
  const auto status = attach(settings, *ticket);
  return status ? *status : report_failure(status.error());
}

}  // namespace allot::cli::sattach
