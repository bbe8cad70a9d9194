#include "core/license_requests.h"

#include <algorithm>

#include "base/text.h"
#include "core/licenses.h"

namespace allot::core {
namespace {

// The names in `a:2,b` or `a:2|b`. They point into the list.
std::vector<std::string_view> license_names_in(std::string_view list) {
  std::vector<std::string_view> names;
  for (const std::string_view choice : split(list, '|')) {
    for (const std::string_view item : split_list(choice))
      names.push_back(item.substr(0, item.find_first_of(":*=")));
  }
  return names;
}

// A name that fits nothing is left for the scheduler to refuse.
Result<std::string_view> qualified_license(const State& state, std::string_view name) {
  const sched::Inventory& inventory = state.scheduler->inventory();
  if (inventory.find_license(name)) return name;
  const model::LicensePolicy& policy = state.settings().license_policy;
  const auto is_meant = [&](std::string_view known) {
    return policy.preserve_case ? known == name : equals_any_case(known, name);
  };
  std::vector<std::string_view> meant;
  for (const model::License& license : inventory.licenses()) {
    const std::string_view full = license.name;
    if (license.is_remote &&
        (is_meant(full) || (policy.fuzzy_match && is_meant(full.substr(0, full.find('@'))))))
      meant.push_back(full);
  }
  if (meant.size() > 1)
    return fail(Fault::invalid_license, "\"{:.60}\" could be {:.300}", name, join(meant, " or "));
  return meant.empty() ? name : meant[0];
}

Result<> qualify_license_list(const State& state, std::string& list) {
  std::string qualified;
  const char* copied = list.data();
  for (const std::string_view name : license_names_in(list)) {
    ALLOT_ASSIGN(const std::string_view full, qualified_license(state, name));
    qualified.append(copied, name.data()).append(full);
    copied = name.data() + name.size();
  }
  list = qualified + list.substr(copied - list.data());
  return {};
}

}  // namespace

Result<> qualify_licenses(const State& state, pb::JobRequest& request) {
  if (!request.resources().licenses().empty())
    ALLOT_TRY(qualify_license_list(state, *request.mutable_resources()->mutable_licenses()));
  if (!request.resources().licenses_per_task().empty())
    ALLOT_TRY(qualify_license_list(state, *request.mutable_resources()->mutable_licenses_per_task()));
  return {};
}

Result<> check_license_shares(const State& state, const sched::Demand& demand) {
  if (state.settings().license_policy.admits_excess) return {};
  Result<> last_word;
  for (const std::vector<sched::LicenseNeed>& choice : demand.license_choices) {
    last_word = sched::check_license_totals(choice, state.scheduler->inventory());
    if (last_word) break;
  }
  return last_word;
}

void explain_stale_licenses(const State& state, const pb::Resources& asked, pb::Explanation& explanation) {
  const std::string list = asked.licenses() + "," + asked.licenses_per_task();
  const std::vector<std::string_view> names = license_names_in(list);
  for (const model::License& license : state.scheduler->inventory().licenses()) {
    if (!license.is_remote || std::ranges::count(names, license.name) == 0) continue;
    if (pb::RemoteLicense remote = describe_remote(state, license); remote.has_staleness())
      *explanation.add_stale_licenses() = std::move(remote);
  }
}

}  // namespace allot::core
