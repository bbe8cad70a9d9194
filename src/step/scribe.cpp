#include "step/scribe.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "step/line_cutter.h"
#include "step/user.h"

namespace allot::step {
namespace {

bool must_truncate(const pb::StepOrder& order, const Lead& lead) {
  return !order.tasks().spec().append_output() && !lead.path.empty() && lead.path != kNowhere;
}

bool is_labelled(const Lead& lead) { return lead.kind == Lead::Kind::labelled_file; }

template <typename SomeTask>
auto written_leads(SomeTask& task) {
  return std::span(task.leads).subspan(STDOUT_FILENO);
}

// One stream of one task, on its way to a file.
class LabelledStream {
 public:
  LabelledStream(Fd pipe, Fd file, std::string path, std::string label, bool in_whole_lines)
      : pipe_(std::move(pipe)),
        file_(std::move(file)),
        path_(std::move(path)),
        label_(std::move(label)),
        in_whole_lines_(in_whole_lines) {
    set_nonblocking(pipe_);
  }

  int descriptor() const { return pipe_.get(); }

  // Returns whether there was anything.
  bool copy_some() {
    const std::span<char> buffer = read_buffer();
    const ssize_t count = pipe_ ? read(pipe_.get(), buffer.data(), buffer.size()) : -1;
    if (count == 0) finish();
    if (count <= 0) return false;
    const std::string_view fresh(buffer.data(), static_cast<std::size_t>(count));
    in_whole_lines_ ? write_lines(lines_.cut(fresh)) : write_lines(fresh);
    return true;
  }

  // The last line is ended, since another task's may follow it.
  void finish() {
    const std::string rest = lines_.rest();
    if (pipe_ && (!rest.empty() || !at_line_start_)) write_lines(rest + '\n');
    pipe_.reset();
  }

 private:
  void write_lines(std::string_view text) {
    std::string labelled;
    while (!text.empty()) {
      const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size()) + 1);
      labelled.append(at_line_start_ ? std::string_view(label_) : "").append(line);
      at_line_start_ = line.ends_with('\n');
      text.remove_prefix(line.size());
    }
    if (const auto written = write_all(file_.get(), labelled); !written) {
      tell_user(STDERR_FILENO, fmt::format("{}: {}", path_, written.error().message));
      pipe_.reset();  // So the task's own writes fail, as they would without a label.
    }
  }

  Fd pipe_;
  Fd file_;
  std::string path_;
  std::string label_;
  bool in_whole_lines_;
  LineCutter lines_;
  bool at_line_start_ = true;
};

// The pipes are the descriptors from 3 on, in the order of the labelled leads.
Result<std::vector<LabelledStream>> prepare_files(const pb::StepOrder& order, std::span<const Task> tasks) {
  ALLOT_TRY(become_user(order.launch().user()));
  umask(order.launch().umask());
  const std::size_t width = std::to_string(std::max(order.tasks().grant().tasks(), 1U) - 1).size();
  std::vector<LabelledStream> streams;
  for (const Task& task : tasks) {
    for (const Lead& lead : written_leads(task)) {
      // This leaves a FIFO alone, and whoever opens the file reports any trouble.
      if (must_truncate(order, lead)) std::ignore = truncate(lead.path.c_str(), 0);
      if (!is_labelled(lead)) continue;
      ALLOT_ASSIGN(Fd file, open_output(lead.path, false, &lead == &task.leads.back() ? "error" : "output"));
      streams.emplace_back(Fd(STDERR_FILENO + 1 + static_cast<int>(streams.size())), std::move(file),
                           lead.path, fmt::format("{:{}}: ", task.rank, width),
                           !order.tasks().spec().unbuffered());
    }
  }
  return streams;
}

// Standard input is a socket. Each side says its one word by shutting that down.
int run_scribe(const pb::StepOrder& order, std::span<const Task> tasks, SetupReport& report) {
  auto streams = prepare_files(order, tasks);
  if (!streams) report.set_error(streams.error().message);
  shutdown(STDIN_FILENO, SHUT_WR);
  if (!streams) return EXIT_FAILURE;
  for (bool is_dismissed = streams->empty(); !is_dismissed;) {
    Poller poller;
    poller.on_readable(STDIN_FILENO, [&] { is_dismissed = true; });
    for (LabelledStream& stream : *streams)
      poller.on_readable(stream.descriptor(), [&] { stream.copy_some(); });
    poller.wait();
  }
  for (LabelledStream& stream : *streams) {
    while (stream.copy_some()) continue;
    stream.finish();
  }
  return EXIT_SUCCESS;
}

}  // namespace

bool Scribe::is_needed(const pb::StepOrder& order, std::span<const Task> tasks) {
  return std::ranges::any_of(tasks, [&](const Task& task) {
    return std::ranges::any_of(written_leads(task), [&](const Lead& lead) {
      return is_labelled(lead) || must_truncate(order, lead);
    });
  });
}

Result<Scribe> Scribe::start(const pb::StepOrder& order, std::span<Task> tasks, Keeper& keeper,
                             const Fd& errors, SetupReport& report) {
  ALLOT_ASSIGN(SocketPair link, make_socket_pair());
  Child child{.role = Child::Role::helper,
              .descriptors = {link.theirs.get(), -1, errors.get()},
              .report = &report,
              .body = [&] { return run_scribe(order, tasks, report); }};
  std::vector<Fd> readers;
  for (Task& task : tasks) {
    for (Lead& lead : written_leads(task)) {
      if (!is_labelled(lead)) continue;
      ALLOT_ASSIGN(Pipe pipe, make_pipe_for(order.launch().user()));
      lead.to_scribe = std::move(pipe.writer);
      child.descriptors.push_back(readers.emplace_back(std::move(pipe.reader)).get());
    }
  }
  Scribe scribe;
  ALLOT_ASSIGN(scribe.pid_, keeper.processes().start(child));
  scribe.link_ = std::move(link.ours);
  return scribe;
}

void Scribe::watch(Poller& poller) {
  if (!has_answered_) poller.on_readable(link_.get(), [this] { has_answered_ = true; });
}

void Scribe::dismiss() { link_.reset(); }

}  // namespace allot::step
