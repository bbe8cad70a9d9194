#include "model/retention.h"

#include <algorithm>
#include <array>
#include <ctime>

#include "base/text.h"
#include "base/timestamp.h"

namespace allot::model {
namespace {

constexpr std::array<std::string_view, 3> kAgeUnits{"months", "days", "hours"};  // By Retention::Unit.
constexpr std::uint32_t kLongestAge = 65'535;

Time start_of_local_hour(Time now) {
  const std::chrono::seconds offset = local_utc_offset(now);
  return std::chrono::floor<std::chrono::hours>(now + offset) - offset;
}

std::string age_text(const pb::Retention& rule) {
  if (!rule.has_age()) return "NONE";
  return fmt::format("{} {}", rule.age(), kAgeUnits.at(static_cast<std::size_t>(rule.unit())));
}

}  // namespace

Result<> read_age(std::string_view text, pb::Retention& rule) {
  if (text.empty() || equals_any_case(text, "none") || parse_yes_no(text) == false) {
    rule.clear_age();
    return {};
  }
  const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const auto age = parse_number<std::uint32_t>(text.substr(0, digits));
  const auto* unit = std::ranges::find_if(kAgeUnits, [&](std::string_view name) {
    return starts_with_any_case(name, trim(text.substr(digits)));
  });
  if (!age || *age > kLongestAge || unit == kAgeUnits.end())
    return fail("expected up to {} months, days or hours, such as 12, 60days or 36hours", kLongestAge);
  rule.set_age(*age);
  rule.set_unit(static_cast<pb::Retention::Unit>(unit - kAgeUnits.begin()));
  return {};
}

Time purge_cutoff(const pb::Retention& rule, Time now) {
  const int age = static_cast<int>(std::min(rule.age(), kLongestAge));
  if (rule.unit() == pb::Retention::HOURS) return start_of_local_hour(now) - std::chrono::hours{age};
  const std::time_t seconds = whole_seconds(now).count();
  std::tm today{};
  localtime_r(&seconds, &today);
  const bool is_monthly = rule.unit() == pb::Retention::MONTHS;
  std::tm midnight{};
  midnight.tm_year = today.tm_year;
  midnight.tm_mon = is_monthly ? today.tm_mon - age : today.tm_mon;
  midnight.tm_mday = is_monthly ? 1 : today.tm_mday - age;
  midnight.tm_isdst = -1;
  return Time{std::chrono::seconds{std::mktime(&midnight)}};
}

Time next_local_hour(Time now) { return start_of_local_hour(now) + std::chrono::hours{1}; }

std::vector<pb::Setting> archive_settings(const pb::ArchivePolicy& policy) {
  std::vector<pb::Setting> settings;
  const auto add = [&](std::string_view key, const std::string& value) {
    settings.emplace_back().set_key(std::string(key));
    settings.back().set_value(value);
  };
  add("ArchiveDir", policy.directory());
  for (const RecordKind& kind : kRecordKinds)
    add(kind.archive_key, (policy.*kind.rule)().archive() ? "Yes" : "No");
  add("DisableArchiveCommands", policy.commands_disabled() ? "Yes" : "No");
  add("MaxPurgeLimit", std::to_string(policy.records_in_file()));
  for (const RecordKind& kind : kRecordKinds) add(kind.purge_key, age_text((policy.*kind.rule)()));
  return settings;
}

bool is_archive_setting(std::string_view key) {
  return key.find("Archive") != std::string_view::npos || key.find("Purge") != std::string_view::npos;
}

}  // namespace allot::model
