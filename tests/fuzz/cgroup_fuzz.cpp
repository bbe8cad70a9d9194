// The input is /proc's list of mounts, `|`, and its list of a process's cgroups; or a home, which survives
// printing.

#include "base/text.h"
#include "fuzz.h"
#include "step/cgroup_home.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace allot;
  using namespace allot::step::cgroups;
  const std::string_view text = fuzz::as_text(data, size);
  const std::vector<std::string_view> files = split(text, '|');
  for (const Placement& place : find_placements(files.front(), files.back())) {
    ALLOT_ASSERT(place.path.starts_with(place.mount_point));
  }
  keyed_count(text, "oom");
  if (const auto home = parse_home(text)) ALLOT_ASSERT(format_home(*home) == text);
  return 0;
}
