#include "cli/slurm/srun/streams.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/text.h"
#include "cli/terminal.h"
#include "model/file_pattern.h"

namespace allot::cli::srun {
namespace {

constexpr const char* kStandardNames[] = {"standard input", "standard output", "standard error"};

bool is_opened_on_node(std::string_view pattern) {
  if (pattern.find('\\') != std::string_view::npos) return false;
  for (std::size_t at = 0; (at = pattern.find('%', at)) != std::string_view::npos; ++at) {
    at = pattern.find_first_not_of("0123456789", at + 1);
    if (at == std::string_view::npos) break;
    if (pattern[at] == 't' || pattern[at] == 'n' || pattern[at] == 'N') return true;
  }
  return pattern == "/dev/null";
}

std::string local_path(std::string_view pattern, const session::Ticket& ticket, std::size_t index,
                       std::string_view directory) {
  const pb::Grant::Part& part = ticket.grant.parts(static_cast<int>(index));
  model::FileFacts facts{.job_id = part.job_id(),
                         .attempt = ticket.grant.slots(0).ref().attempt(),
                         .step = ticket.step,
                         .user = ticket.grant.user().name(),
                         .job_name = part.job_name()};
  if (part.has_array_id()) facts.array_id = part.array_id();
  if (part.has_array_task()) facts.array_task = part.array_task();
  return model::expand_file_pattern(pattern, facts, directory);
}

}  // namespace

Result<session::Stream*> Streams::open_file(const std::string& path, int flags) {
  const bool writes = (flags & O_CREAT) != 0;
  const auto known = std::ranges::find(files_, path, &session::Stream::name);
  if (writes && known != files_.end() && (fcntl(known->descriptor(), F_GETFL) & O_ACCMODE) == O_WRONLY)
    return &*known;
  const auto try_open = [&] { return Fd(open(path.c_str(), flags | O_NOCTTY | O_CLOEXEC, DEFFILEMODE)); };
  Fd file = try_open();
  if (!file && errno == ENOENT && writes) {
    std::error_code error;
    std::filesystem::create_directories(std::filesystem::path(path).parent_path(), error);
    errno = error.value();
    if (!error) file = try_open();
  }
  if (!file) return fail_errno(fmt::format("Could not open {} file {}", writes ? "output" : "stdin", path));
  return &files_.emplace_back(std::move(file), path);
}

// Fills in the node's end, and returns ours if there is one.
Result<session::Stream*> Streams::lead(std::string_view where, int standard, std::size_t part, bool appends,
                                       pb::StreamEnd& end) {
  if (equals_any_case(where, "none")) where = "/dev/null";
  if (is_opened_on_node(where)) {
    end.set_path(std::string(where));
    return nullptr;
  }
  const std::uint32_t rank = parse_number<std::uint32_t>(where).value_or(UINT32_MAX);
  if (rank < ticket_.grant.tasks()) end.set_only_rank(rank);
  if (end.has_only_rank() || where.empty() || where == "-" || equals_any_case(where, "all")) {
    const auto known = std::ranges::find(inherited_, standard, &session::Stream::descriptor);
    return known != inherited_.end() ? &*known : &inherited_.emplace_back(standard, kStandardNames[standard]);
  }
  return open_file(local_path(where, ticket_, part, directory_),
                   standard == STDIN_FILENO ? O_RDONLY | O_NONBLOCK
                                            : O_WRONLY | O_CREAT | O_APPEND | (appends ? 0 : O_TRUNC));
}

// There is one flow of input, so the parts that take it must agree on where it comes from.
Result<> Streams::connect_input(const Order& order, session::SessionPlan& plan) {
  std::optional<std::size_t> first;
  for (std::size_t at = 0; at < order.parts.size(); ++at) {
    const std::string& where = order.parts[at].options.request.invocation().input_pattern();
    pb::StreamEnd& end = *plan.specs[at].mutable_input();
    ALLOT_ASSIGN(session::Stream* const stream, lead(where, STDIN_FILENO, at, false, end));
    if (stream == nullptr) continue;
    if (first && where != order.parts[*first].options.request.invocation().input_pattern())
      return fail(
          "the components of a step must agree on --input, unless it is none or names files on the nodes");
    first = at;
    plan.input.stream = stream;
    if (end.has_only_rank()) plan.input.slot = session::slot_of_rank(ticket_.grant, end.only_rank());
  }
  return {};
}

void Streams::connect_terminal(int descriptor, session::SessionPlan& plan) {
  const bool is_standard = descriptor == STDIN_FILENO;
  plan.terminal = descriptor;
  plan.input = {&inherited_.emplace_back(descriptor, "the terminal"),
                session::slot_of_rank(ticket_.grant, 0)};
  session::Stream& screen = inherited_.emplace_back(is_standard ? STDOUT_FILENO : descriptor, "the terminal");
  plan.parts = {{.output = {&screen}, .error = {&screen}}};
  for (pb::TaskSpec& spec : plan.specs) {
    *spec.mutable_terminal() = session::terminal_size(descriptor).value_or(pb::TerminalSize());
    spec.set_unbuffered(true);
  }
}

Result<> Streams::connect(const Order& order, session::SessionPlan& plan) {
  if (const std::optional<int> terminal = order.options().step.terminal) {
    if (isatty(*terminal) == 1) {
      connect_terminal(*terminal, plan);
      return {};
    }
    report_error("srun", "Not using a pseudo-terminal, disregarding --pty option: there is no terminal here");
    for (pb::TaskSpec& spec : plan.specs) spec.set_unbuffered(true);
  }
  directory_ = order.options().request.invocation().submit_dir();
  umask(order.options().request.invocation().umask());
  ALLOT_TRY(connect_input(order, plan));
  for (std::size_t at = 0; at < order.parts.size(); ++at) {
    const pb::Invocation& process = order.parts[at].options.request.invocation();
    const bool appends = process.has_append_output() ? process.append_output()
                                                     : policy_.append_output() || order.parts.size() > 1;
    const std::string& errors =
        process.error_pattern().empty() ? process.output_pattern() : process.error_pattern();
    pb::TaskSpec& spec = plan.specs[at];
    session::SessionPlan::Part& part = plan.parts.emplace_back();
    ALLOT_ASSIGN(part.output.stream,
                 lead(process.output_pattern(), STDOUT_FILENO, at, appends, *spec.mutable_output()));
    ALLOT_ASSIGN(part.error.stream, lead(errors, STDERR_FILENO, at, appends, *spec.mutable_error()));
    part.labels = order.parts[at].options.step.labels;
    spec.set_label_files(part.labels);
    spec.set_append_output(appends);
  }
  return {};
}

}  // namespace allot::cli::srun
