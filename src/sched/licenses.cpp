// A remote licence's numbers change while jobs wait and run. No shape depends on them, so only its calendar
// has to follow.

#include "sched/scheduler.h"

namespace allot::sched {

Result<> check_license_totals(std::span<const LicenseNeed> needs, const Inventory& inventory) {
  for (const LicenseNeed& need : needs) {
    const model::License& license = inventory.licenses()[need.license];
    if (need.count > license.count) {
      return fail(Fault::invalid_license, "{} of {} asked for, and there are {}", need.count, license.name,
                  license.count);
    }
  }
  return {};
}

void Scheduler::set_license(std::size_t index, std::uint64_t count, std::uint64_t deficit) {
  const std::int64_t before = timeline_.license(index).size();
  timeline_.set_license(index, count, deficit);
  const std::int64_t after = timeline_.license(index).size();
  if (after == before) return;
  much_was_freed_ = much_was_freed_ || after > before;
  verdicts_are_stale_ = true;
  note_change(kAheadOfAll, true);
}

}  // namespace allot::sched
