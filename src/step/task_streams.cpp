#include "step/task_streams.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <climits>

#include "base/text.h"
#include "model/file_pattern.h"
#include "step/setup.h"

namespace allot::step {
namespace {

std::uint32_t node_index_of(const pb::StepOrder& order) {
  Environment variables;
  for (const std::string& variable : order.launch().variables()) variables.add(variable);
  return parse_number<std::uint32_t>(variables.find("SLURM_NODEID").value_or(""))
      .value_or(order.tasks().slot());
}

Lead plan_lead(const pb::StepOrder& order, const pb::StreamEnd& end, std::uint32_t rank, bool may_label) {
  const pb::TaskSpec& spec = order.tasks().spec();
  if (spec.has_terminal() && rank == 0) return {.kind = Lead::Kind::terminal};
  if (spec.has_terminal() || (end.has_only_rank() && end.only_rank() != rank)) {
    return {.kind = Lead::Kind::file, .path = std::string(kNowhere)};
  }
  if (!end.has_path()) return {.kind = Lead::Kind::client};
  const bool is_labelled = may_label && spec.label_files() && end.path() != kNowhere;
  return {.kind = is_labelled ? Lead::Kind::labelled_file : Lead::Kind::file,
          .path = task_path(order, end.path(), rank)};
}

Result<> hand_over(const Fd& file, const pb::User& user) {
  if (geteuid() != 0 || user.uid() == 0 || fchown(file.get(), user.uid(), static_cast<gid_t>(-1)) == 0)
    return {};
  return fail_errno("cannot give a task its streams");
}

// The reader is the master's end.
Result<Pipe> make_terminal(const pb::User& user) {
  constexpr int kFlags = O_RDWR | O_NOCTTY | O_CLOEXEC;
  Pipe terminal{.reader = Fd(posix_openpt(kFlags))};
  if (terminal.reader && unlockpt(terminal.reader.get()) == 0) {
    terminal.writer.reset(ioctl(terminal.reader.get(), TIOCGPTPEER, kFlags));
  }
  if (!terminal.writer) return fail_errno("cannot make a terminal");
  ALLOT_TRY(hand_over(terminal.writer, user));
  return terminal;
}

// A program that writes to a terminal does not hold its output back. This one changes no byte.
Result<Pipe> make_raw_terminal(const pb::User& user) {
  ALLOT_ASSIGN(Pipe terminal, make_terminal(user));
  termios modes{};
  tcgetattr(terminal.writer.get(), &modes);
  cfmakeraw(&modes);
  if (tcsetattr(terminal.writer.get(), TCSANOW, &modes) != 0) return fail_errno("cannot set up a terminal");
  return terminal;
}

Result<Wiring> wire_terminal(const pb::StepOrder& order) {
  ALLOT_ASSIGN(Pipe terminal, make_terminal(order.launch().user()));
  resize_terminal(terminal.reader, order.tasks().spec().terminal());
  Wiring wiring;
  for (Fd& stream : wiring.theirs) {
    ALLOT_ASSIGN(stream, duplicate(terminal.writer));
  }
  ALLOT_ASSIGN(wiring.ours[STDIN_FILENO], duplicate(terminal.reader));
  ALLOT_ASSIGN(wiring.ours[STDOUT_FILENO], duplicate(terminal.reader));
  wiring.terminal = std::move(terminal.reader);
  return wiring;
}

}  // namespace

std::string task_path(const pb::StepOrder& order, std::string_view pattern, std::uint32_t rank) {
  const pb::Launch& launch = order.launch();
  const pb::Grant& grant = order.tasks().grant();
  const pb::Grant::Part& part =
      grant.parts(static_cast<int>(grant.slots(static_cast<int>(order.tasks().slot())).part()));
  model::FileFacts facts{.job_id = launch.job_id(),
                         .attempt = launch.ref().attempt(),
                         .step = launch.ref().step(),
                         .node = launch.node(),
                         .node_index = node_index_of(order),
                         .rank = rank,
                         .user = launch.user().name(),
                         .job_name = part.job_name()};
  if (part.has_array_id()) facts.array_id = part.array_id();
  if (part.has_array_task()) facts.array_task = part.array_task();
  return model::expand_file_pattern(pattern, facts, launch.work_dir());
}

Leads plan_leads(const pb::StepOrder& order, std::uint32_t rank) {
  const pb::TaskSpec& spec = order.tasks().spec();
  return {plan_lead(order, spec.input(), rank, false), plan_lead(order, spec.output(), rank, true),
          plan_lead(order, spec.error(), rank, true)};
}

Result<Pipe> make_pipe_for(const pb::User& user) {
  ALLOT_ASSIGN(Pipe pipe, make_pipe());
  ALLOT_TRY(hand_over(pipe.reader, user));
  return pipe;
}

Result<Wiring> wire_task(const pb::StepOrder& order, Leads& leads) {
  if (leads[STDIN_FILENO].kind == Lead::Kind::terminal) return wire_terminal(order);
  const pb::User& user = order.launch().user();
  Wiring wiring;
  for (std::size_t stream = 0; stream < leads.size(); ++stream) {
    Lead& lead = leads[stream];
    if (lead.kind == Lead::Kind::labelled_file) {
      wiring.theirs[stream] = std::move(lead.to_scribe);
    } else if (lead.kind == Lead::Kind::client || stream == STDERR_FILENO) {
      const bool is_unbuffered = stream == STDOUT_FILENO && order.tasks().spec().unbuffered();
      ALLOT_ASSIGN(Pipe pipe, is_unbuffered ? make_raw_terminal(user) : make_pipe_for(user));
      wiring.theirs[stream] = std::move(stream == STDIN_FILENO ? pipe.reader : pipe.writer);
      wiring.ours[stream] = std::move(stream == STDIN_FILENO ? pipe.writer : pipe.reader);
    }
  }
  return wiring;
}

void resize_terminal(const Fd& terminal, const pb::TerminalSize& size) {
  const auto fitted = [](std::uint32_t count) {
    return static_cast<unsigned short>(std::min<std::uint32_t>(count, USHRT_MAX));
  };
  const winsize window{.ws_row = fitted(size.rows()), .ws_col = fitted(size.columns())};
  if (terminal) ioctl(terminal.get(), TIOCSWINSZ, &window);
}

Result<> open_leads(const Leads& leads) {
  if (leads[STDIN_FILENO].kind == Lead::Kind::terminal && ioctl(STDIN_FILENO, TIOCSCTTY, 0) != 0) {
    return fail_errno("cannot take the terminal");
  }
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    const Lead& lead = leads[static_cast<std::size_t>(stream)];
    if (lead.kind != Lead::Kind::file) continue;
    ALLOT_ASSIGN(const Fd file,
                 stream == STDIN_FILENO
                     ? open_input(lead.path)
                     : open_output(lead.path, false, stream == STDOUT_FILENO ? "output" : "error"));
    ALLOT_TRY(redirect(file.get(), stream));
  }
  return {};
}

}  // namespace allot::step
