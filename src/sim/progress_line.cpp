#include "sim/progress_line.h"

#include <unistd.h>

#include "cli/terminal.h"

namespace allot::sim {
namespace {

constexpr std::string_view kWipeLine = "\r\x1b[K";
constexpr std::chrono::milliseconds kRedrawPeriod{100};

}  // namespace

ProgressLine::ProgressLine(std::string subject, std::size_t jobs)
    : subject_(cli::printable(std::move(subject))), jobs_(jobs), is_on_terminal_(isatty(STDERR_FILENO) == 1) {
  show(0);
}

ProgressLine::~ProgressLine() {
  if (is_on_terminal_) cli::print_to_stderr(kWipeLine);
}

void ProgressLine::show(std::size_t done) {
  const auto now = std::chrono::steady_clock::now();
  if (!is_on_terminal_ || now < next_draw_) return;
  next_draw_ = now + kRedrawPeriod;
  cli::print_to_stderr(fmt::format("{}Replaying under {:.30}: {}% ({} of {} jobs)", kWipeLine, subject_,
                                   100 * done / jobs_, done, jobs_));
}

}  // namespace allot::sim
