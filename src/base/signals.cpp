#include "base/signals.h"

#include <algorithm>
#include <csignal>
#include <cstring>

#include "base/text.h"

namespace allot {
namespace {

static_assert(SIGBUS == 7 && SIGUSR1 == 10 && SIGCHLD == 17 && SIGSYS == 31,
              "Signals are numbered otherwise.");
constexpr std::string_view kSignalNames[] = {
    "HUP",  "INT",  "QUIT", "ILL",    "TRAP",   "ABRT",  "BUS",  "FPE",  "KILL", "USR1", "SEGV",
    "USR2", "PIPE", "ALRM", "TERM",   "STKFLT", "CHLD",  "CONT", "STOP", "TSTP", "TTIN", "TTOU",
    "URG",  "XCPU", "XFSZ", "VTALRM", "PROF",   "WINCH", "POLL", "PWR",  "SYS"};

bool is_named_signal(int number) { return number >= 1 && number <= std::ssize(kSignalNames); }

}  // namespace

std::optional<int> parse_signal(std::string_view text) {
  if (const auto number = parse_number<int>(text)) {
    return *number >= 0 && *number < NSIG ? number : std::nullopt;
  }
  if (starts_with_any_case(text, "SIG")) text.remove_prefix(3);
  for (int number = 1; number < NSIG; ++number) {
    if (equals_any_case(text, signal_name(number))) return number;
  }
  return std::nullopt;
}

std::string signal_name(int number) {
  return is_named_signal(number) ? std::string(kSignalNames[number - 1]) : std::to_string(number);
}

std::string signal_description(int number) {
  std::string description = is_named_signal(number) ? strsignal(number) : "Unknown";
  std::ranges::replace(description, ' ', '_');
  return description;
}

}  // namespace allot
