#include "model/reservation.h"

#include <algorithm>

#include "base/text.h"
#include "base/time.h"

namespace allot::model {
namespace {

struct FlagWords {
  pb::Reservation::Flag flag;
  std::string_view shown;
  std::string_view alias = {};
};

// In the order in which they are shown.
constexpr FlagWords kFlagWords[] = {
    {pb::Reservation::MAINT, "MAINT", "MAINTENANCE"},
    {pb::Reservation::FLEX, "FLEX"},
    {pb::Reservation::OVERLAP, "OVERLAP"},
    {pb::Reservation::IGNORE_JOBS, "IGNORE_JOBS"},
    {pb::Reservation::HOURLY, "HOURLY"},
    {pb::Reservation::DAILY, "DAILY"},
    {pb::Reservation::WEEKDAY, "WEEKDAY"},
    {pb::Reservation::WEEKEND, "WEEKEND"},
    {pb::Reservation::WEEKLY, "WEEKLY"},
    {pb::Reservation::SPEC_NODES, "SPEC_NODES"},
    {pb::Reservation::ALL_NODES, "ALL_NODES"},
    {pb::Reservation::ANY_NODES, "ANY_NODES", "LICENSE_ONLY"},
    {pb::Reservation::STATIC_ALLOC, "STATIC", "STATIC_ALLOC"},
    {pb::Reservation::PART_NODES, "PART_NODES"},
    {pb::Reservation::TIME_FLOAT, "TIME_FLOAT"},
    {pb::Reservation::REPLACE, "REPLACE"},
    {pb::Reservation::REPLACE_DOWN, "REPLACE_DOWN"},
    {pb::Reservation::PURGE_COMP, "PURGE_COMP"},
    {pb::Reservation::NO_HOLD_JOBS_AFTER, "NO_HOLD_JOBS_AFTER_END"},
    {pb::Reservation::MAGNETIC, "MAGNETIC"},
    {pb::Reservation::USER_DELETE, "USER_DELETE"},
    {pb::Reservation::FORCE_START, "FORCE_START"},
};

// A list either names all who may enter or, with `-`, all who may not. An empty one has no say.
bool list_takes(const auto& list, const auto& is_applicant) {
  if (list.empty()) return true;
  const bool shuts_out = list[0].starts_with('-');
  return shuts_out != std::ranges::any_of(list, [&](std::string_view entry) {
           return is_applicant(entry.substr(shuts_out ? 1 : 0));
         });
}

}  // namespace

Result<pb::Reservation::Flag> parse_reservation_flag(std::string_view word) {
  std::vector<pb::Reservation::Flag> fitting;
  for (const auto& [flag, shown, alias] : kFlagWords) {
    if (equals_any_case(shown, word)) return flag;
    if (starts_with_any_case(shown, word) || starts_with_any_case(alias, word)) fitting.push_back(flag);
  }
  if (fitting.size() == 1) return fitting[0];
  return fail("Error parsing flags: \"{:.60}\" {}", word,
              fitting.empty() ? "is not a flag" : "is the start of several");
}

std::string describe_flags(const pb::Reservation& reservation) {
  std::vector<std::string> words;
  for (const FlagWords& each : kFlagWords) {
    if (!has_any_flag(reservation, each.flag)) continue;
    words.emplace_back(each.shown);
    if (each.flag == pb::Reservation::PURGE_COMP)
      words.back() += "=" + format_long_duration(std::chrono::minutes{reservation.purge_after_minutes()});
  }
  return join(words);
}

bool takes_user(const pb::Reservation& reservation, const pb::Submission& submitter) {
  const auto is_user = [&](std::string_view name) {
    return name == submitter.user() || parse_number<std::uint32_t>(name) == submitter.uid();
  };
  const auto is_group = [&](std::string_view name) {
    return name == submitter.group() || std::ranges::count(submitter.other_groups(), name) > 0;
  };
  return list_takes(reservation.users(), is_user) && list_takes(reservation.groups(), is_group);
}

bool takes_account(const pb::Reservation& reservation, std::span<const std::string> lineage) {
  return list_takes(reservation.accounts(), [&](std::string_view name) {
    return std::ranges::any_of(lineage, [&](const std::string& each) { return equals_any_case(name, each); });
  });
}

bool takes_qos(const pb::Reservation& reservation, const pb::JobRequest& request) {
  const std::string_view qos = request.qos().empty() ? std::string_view("normal") : request.qos();
  return list_takes(reservation.qos(), [&](std::string_view name) { return equals_any_case(name, qos); });
}

bool takes_partition(const pb::Reservation& reservation, std::string_view partition) {
  return list_takes(reservation.allowed_partitions(),
                    [&](std::string_view name) { return name == partition; });
}

const std::string& reservation_of(const pb::JobRecord& job, const pb::JobRequest& request) {
  return job.reservation().empty() ? request.reservation() : job.reservation();
}

}  // namespace allot::model
