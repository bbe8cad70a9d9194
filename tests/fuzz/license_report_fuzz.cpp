// A licence report gives a count only where it speaks of use, and otherwise one short, printable line.

#include "base/text.h"
#include "fuzz.h"
#include "model/licenses/report.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace allot;
  const std::string lower = to_lower(fuzz::as_text(data, size));
  const auto report = model::LicenseReport::read(fuzz::as_text(data, size));
  for (const std::string_view name : {"solver", "mesher", "viewer", "render", "player", ""}) {
    const model::LicensesInUse in_use = report.in_use(name);
    if (in_use) {
      ALLOT_ASSERT(lower.find(name) != std::string::npos && lower.find("use") != std::string::npos);
      continue;
    }
    const std::string& detail = in_use.error().detail;
    ALLOT_ASSERT(!detail.empty() && detail.size() <= 300);
    ALLOT_ASSERT(std::ranges::all_of(detail, [](char letter) { return letter >= ' ' && letter <= '~'; }));
  }
  return 0;
}
