#include "base/signals.h"

#include <algorithm>
#include <csignal>
#include <cstring>

#include "base/text.h"

namespace allot {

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
  const char* name = sigabbrev_np(number);
  return name != nullptr ? name : std::to_string(number);
}

std::string signal_description(int number) {
  const char* known = sigdescr_np(number);
  std::string description = known != nullptr ? known : "Unknown";
  std::ranges::replace(description, ' ', '_');
  return description;
}

}  // namespace allot
