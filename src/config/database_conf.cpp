#include "config/database_conf.h"

#include "config/cluster_values.h"

namespace allot::config {
namespace database {
namespace {

using model::AccountPolicy;
using model::LicensePolicy;
using model::PrivateData;
using model::Settings;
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

    Entry{"StorageBackupHost|StorageHost|StorageLoc|StorageParameters|StoragePass|StoragePassScript|"
          "StoragePort|StorageType|StorageUser|DbdAddr|DbdBackupHost|DbdHost|DbdPort|CommitDelay|SlurmUser|"
          "DisableRollups|TrackSlurmctldDown|MaxPurgeLimit",
          kOwnHistory}
        .repeats(),
    Entry{"AuthInfo|AuthType|HashPlugin|TLSParameters|TLSType", kOwnIdentity}.repeats(),
    Entry{"AuthAltTypes|AuthAltParameters", kNoHttp}.repeats(),
    Entry{"DebugFlags|DebugLevel|DebugLevelSyslog|LogFile|LogTimeFormat|PidFile", kOwnLogs}.repeats(),
    Entry{"CommunicationParameters|MessageTimeout|TCPTimeout", kOwnNetwork}.repeats(),
    {"PluginDir", kNoPlugins},
    Entry{"ArchiveDir|ArchiveEvents|ArchiveJobs|ArchiveJobScript|ArchiveJobEnv|ArchiveResvs|ArchiveScript|"
          "ArchiveSteps|ArchiveSuspend|ArchiveTXN|ArchiveUsage|DisableArchiveCommands|PurgeEventAfter|"
          "PurgeJobAfter|PurgeJobScriptAfter|PurgeJobEnvAfter|PurgeResvAfter|PurgeStepAfter|"
          "PurgeSuspendAfter|PurgeTXNAfter|PurgeUsageAfter|PurgeEventMonths|PurgeJobMonths|PurgeStepMonths|"
          "PurgeSuspendMonths|JobPurge|StepPurge",
          lacking("history is neither archived nor purged")}
        .unless(kOff)
        .repeats(),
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

}  // namespace
}  // namespace database

void read_database_conf(std::span<const Line> lines, model::Config& config, Findings& findings) {
  model::Settings& settings = config.settings;
  for (const auto flag : database::kStoredData)
    settings.private_data.*flag &= !settings.accounting_configured;
  KeyReader<model::Settings>(database::kKeys, settings, findings).read(database::pairs_of(lines, findings));
  if (settings.accounts.track_wckeys)
    std::ranges::find(config.shown, "TrackWCKey", &pb::Setting::key)->set_value("Yes");
}

void keep_database_private(model::PrivateData& data) {
  for (const auto flag : database::kStoredData) data.*flag = true;
}

}  // namespace allot::config
