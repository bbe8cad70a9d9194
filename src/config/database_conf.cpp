#include "config/database_conf.h"

#include "config/cluster_values.h"
#include "model/retention.h"

namespace allot::config {
namespace database {
namespace {

using model::AccountPolicy;
using model::LicensePolicy;
using model::PrivateData;
using model::Settings;
using Archiving = pb::ArchivePolicy;
using Entry = Key<Settings>;

constexpr bool PrivateData::* kStoredData[] = {&PrivateData::accounts, &PrivateData::events,
                                               &PrivateData::history,  &PrivateData::past_reservations,
                                               &PrivateData::reports,  &PrivateData::users};

template <auto kPolicy, auto kField, bool kValue = true>
Result<Verdict> turn(Settings& settings, std::string_view value) {
  ALLOT_ASSIGN(const bool is_set, read_yes_no(value));
  settings.*kPolicy.*kField = is_set == kValue;
  return {};
}

Result<Verdict> hide_all(Settings& settings, std::string_view /*value*/) {
  keep_database_private(settings.private_data);
  return {};
}

Result<Verdict> default_qos(Settings& settings, std::string_view value) {
  settings.accounts.default_qos = to_lower(join(split_list(value)));
  return {};
}

Result<Verdict> track_wckeys(Settings& settings, std::string_view value) {
  ALLOT_ASSIGN(const bool is_set, read_yes_no(value));
  settings.accounts.track_wckeys |= is_set;
  return is_set == settings.accounts.track_wckeys ? Verdict{} : in_vain("slurm.conf turns it on");
}

template <auto kRule>
Result<Verdict> archive(Settings& settings, std::string_view value) {
  ALLOT_ASSIGN(const bool is_set, read_yes_no(value));
  (settings.archiving.*kRule)()->set_archive(is_set);
  return {};
}

template <auto kRule>
Result<Verdict> purge(Settings& settings, std::string_view value) {
  ALLOT_TRY(model::read_age(value, *(settings.archiving.*kRule)()));
  return {};
}

Result<Verdict> archive_folder(Settings& settings, std::string_view value) {
  if (!value.starts_with('/')) return fail("expected an absolute path");
  settings.archiving.set_directory(std::string(value));
  return {};
}

// What the script would have saved must not be lost.
Result<Verdict> archive_script(Settings& settings, std::string_view value) {
  const Verdict verdict =
      judge_fixed(lacking("it is not run, and all that is purged is archived in ArchiveDir"), kOff, value);
  if (verdict.kind != Kind::unsupported) return verdict;
  for (const model::RecordKind& kind : model::kRecordKinds)
    (settings.archiving.*kind.mutable_rule)()->set_archive(true);
  return verdict;
}

Result<Verdict> disable_archive_commands(Settings& settings, std::string_view value) {
  ALLOT_ASSIGN(const bool is_set, read_yes_no(value));
  settings.archiving.set_commands_disabled(is_set);
  return {};
}

Result<Verdict> purge_limit(Settings& settings, std::string_view value) {
  ALLOT_ASSIGN(const std::uint32_t limit, read_number(value, 1));
  settings.archiving.set_records_in_file(std::min(limit, model::kMostRecordsInAFile));
  return limit > model::kMostRecordsInAFile ? lacking("an archive holds at most 1000000 records") : Verdict{};
}

constexpr Entry kPrivateData[] = {
    {"accounts|account", turn<&Settings::private_data, &PrivateData::accounts>},
    {"events|event", turn<&Settings::private_data, &PrivateData::events>},
    {"jobs|job", turn<&Settings::private_data, &PrivateData::history>},
    {"reservations|reservation", turn<&Settings::private_data, &PrivateData::past_reservations>},
    {"usage", turn<&Settings::private_data, &PrivateData::reports>},
    {"users|user", turn<&Settings::private_data, &PrivateData::users>},
    {"all", hide_all},
};

constexpr Entry kParameters[] = {
    {"PreserveCaseUser", turn<&Settings::accounts, &AccountPolicy::preserve_user_case>},
    {"PreserveCaseResource", turn<&Settings::license_policy, &LicensePolicy::preserve_case>},
};

constexpr Entry kKeys[] = {
    {"AllowNoDefAcct", turn<&Settings::accounts, &AccountPolicy::allow_no_default_account>},
    {"AllResourcesAbsolute", turn<&Settings::license_policy, &LicensePolicy::all_absolute>},
    {"DefaultQOS", default_qos},
    {"DisableCoordDBD", turn<&Settings::accounts, &AccountPolicy::coordinators_may_edit, false>},
    {"TrackWCKey", track_wckeys},
    Entry{"Parameters", kParameters}.repeats(),
    Entry{"PrivateData", kPrivateData}.repeats(),

    {"ArchiveDir", archive_folder},
    {"ArchiveEvents", archive<&Archiving::mutable_events>},
    {"ArchiveJobs", archive<&Archiving::mutable_jobs>},
    {"ArchiveResvs", archive<&Archiving::mutable_reservations>},
    {"ArchiveSteps", archive<&Archiving::mutable_steps>},
    {"ArchiveTXN", archive<&Archiving::mutable_transactions>},
    {"ArchiveUsage", archive<&Archiving::mutable_usage>},
    {"ArchiveScript", archive_script},
    {"DisableArchiveCommands", disable_archive_commands},
    {"MaxPurgeLimit", purge_limit},
    {"PurgeJobAfter|PurgeJobMonths|JobPurge", purge<&Archiving::mutable_jobs>},
    {"PurgeStepAfter|PurgeStepMonths|StepPurge", purge<&Archiving::mutable_steps>},
    {"PurgeTXNAfter", purge<&Archiving::mutable_transactions>},
    {"PurgeUsageAfter", purge<&Archiving::mutable_usage>},
    {"PurgeEventAfter|PurgeEventMonths", purge<&Archiving::mutable_events>},
    {"PurgeResvAfter", purge<&Archiving::mutable_reservations>},
    Entry{"ArchiveSuspend|PurgeSuspendAfter|PurgeSuspendMonths",
          needless("suspended time is part of a job's record")}
        .repeats(),
    Entry{"ArchiveJobEnv|ArchiveJobScript|PurgeJobEnvAfter|PurgeJobScriptAfter",
          needless("history holds no scripts or environments")}
        .repeats(),

    Entry{"StorageBackupHost|StorageHost|StorageLoc|StorageParameters|StoragePass|StoragePassScript|"
          "StoragePort|StorageType|StorageUser|DbdAddr|DbdBackupHost|DbdHost|DbdPort|CommitDelay|SlurmUser|"
          "DisableRollups|TrackSlurmctldDown",
          kOwnHistory}
        .repeats(),
    Entry{"AuthInfo|AuthType|HashPlugin|TLSParameters|TLSType", kOwnIdentity}.repeats(),
    Entry{"AuthAltTypes|AuthAltParameters", kOwnHttp}.repeats(),
    Entry{"DebugFlags|DebugLevel|DebugLevelSyslog|LogFile|LogTimeFormat|PidFile", kOwnLogs}.repeats(),
    Entry{"CommunicationParameters|MessageTimeout|TCPTimeout", kOwnNetwork}.repeats(),
    {"PluginDir", kNoPlugins},
    {"MaxQueryTimeRange", lacking("a query may span any time")},
};

// What follows a password on its line, and is no key, may be the rest of it, which no report must repeat.
std::vector<Pair> pairs_of(std::span<const Line> lines, Findings& findings) {
  std::vector<Pair> pairs;
  for (const Line& line : lines) {
    bool follows_password = false;
    for (const Pair& pair : line) {
      if (follows_password && find_key<Settings>(kKeys, pair.key) == nullptr) {
        findings.doubt(pair.place, "what follows StoragePass is ignored; quote a value that has blanks");
      } else {
        pairs.push_back(pair);
      }
      follows_password |= equals_any_case(pair.key, "StoragePass");
    }
  }
  return pairs;
}

// Slurm's reports read totals of events and reservations, and ours the records themselves.
void check_ages(const Archiving& policy, std::span<const Pair> pairs, Findings& findings) {
  const auto cutoff = [](const pb::Retention& rule) {
    return rule.has_age() ? model::purge_cutoff(rule, Time{}) : Time::min();
  };
  const auto check = [&](std::string_view key, const pb::Retention& rule) {
    if (cutoff(rule) <= cutoff(policy.usage())) return;
    findings.doubt(
        last_place_of(key, pairs),
        fmt::format("{} is shorter than PurgeUsageAfter; sreport counts the time of what it purges as idle",
                    key));
  };
  check("PurgeEventAfter", policy.events());
  check("PurgeResvAfter", policy.reservations());
}

}  // namespace
}  // namespace database

void read_database_conf(std::span<const Line> lines, model::Config& config, Findings& findings) {
  model::Settings& settings = config.settings;
  for (const auto flag : database::kStoredData)
    settings.private_data.*flag &= !settings.accounting_configured;
  const std::vector<Pair> pairs = database::pairs_of(lines, findings);
  KeyReader<model::Settings>(database::kKeys, settings, findings).read(pairs);
  database::check_ages(settings.archiving, pairs, findings);
  if (settings.accounts.track_wckeys)
    std::ranges::find(config.shown, "TrackWCKey", &pb::Setting::key)->set_value("Yes");
}

void keep_database_private(model::PrivateData& data) {
  for (const auto flag : database::kStoredData) data.*flag = true;
}

}  // namespace allot::config
