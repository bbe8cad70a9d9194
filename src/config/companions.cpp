#include "config/companions.h"

#include <unistd.h>

#include "config/values.h"

namespace allot::config {
namespace {

struct CompanionDraft {
  bool private_history = false;
};
using IdleKey = Key<CompanionDraft>;

Result<Verdict> hide_history(CompanionDraft& draft, std::string_view /*value*/) {
  draft.private_history = true;
  return {};
}

constexpr IdleKey kPrivateHistory[] = {
    {"jobs|job|all", hide_history},
    {"accounts|account|events|event|usage|users|user", kNothingToHide},
    {"reservations|reservation", needless("no command shows past reservations")},
};

constexpr IdleKey kDatabaseKeys[] = {
    IdleKey{"StorageBackupHost|StorageHost|StorageLoc|StorageParameters|StoragePass|StoragePassScript|"
            "StoragePort|StorageType|StorageUser|DbdAddr|DbdBackupHost|DbdHost|DbdPort|CommitDelay|SlurmUser|"
            "Parameters|DisableRollups|TrackSlurmctldDown|MaxPurgeLimit",
            kOwnHistory}
        .repeats(),
    IdleKey{"AuthInfo|AuthType|HashPlugin|TLSParameters|TLSType", kOwnIdentity}.repeats(),
    IdleKey{"AuthAltTypes|AuthAltParameters", kNoHttp}.repeats(),
    IdleKey{"DebugFlags|DebugLevel|DebugLevelSyslog|LogFile|LogTimeFormat|PidFile", kOwnLogs}.repeats(),
    IdleKey{"CommunicationParameters|MessageTimeout|TCPTimeout", kOwnNetwork}.repeats(),
    {"PluginDir", kNoPlugins},
    IdleKey{"ArchiveDir|ArchiveEvents|ArchiveJobs|ArchiveJobScript|ArchiveJobEnv|ArchiveResvs|ArchiveScript|"
            "ArchiveSteps|ArchiveSuspend|ArchiveTXN|ArchiveUsage|DisableArchiveCommands|PurgeEventAfter|"
            "PurgeJobAfter|PurgeJobScriptAfter|PurgeJobEnvAfter|PurgeResvAfter|PurgeStepAfter|"
            "PurgeSuspendAfter|PurgeTXNAfter|PurgeUsageAfter|PurgeEventMonths|PurgeJobMonths|PurgeStepMonths|"
            "PurgeSuspendMonths|JobPurge|StepPurge",
            lacking("history is neither archived nor purged")}
        .unless(kOff)
        .repeats(),
    IdleKey{"AllowNoDefAcct|AllResourcesAbsolute|DefaultQOS|DisableCoordDBD|TrackWCKey", kNoAccounts}
        .unless(kOff)
        .repeats(),
    {"MaxQueryTimeRange", lacking("a query may span any time")},
    {"PrivateData", kPrivateHistory},
};

constexpr IdleKey kPowerActionKeys[] = {
    IdleKey{"PowerAction|Location|Program", kNoPowerSaving}.repeats(),
};

constexpr std::string_view kUnreadFiles[] = {
    "acct_gather.conf", "burst_buffer.conf", "cli_filter.lua", "helpers.conf",   "job_submit.lua", "mpi.conf",
    "namespace.yaml",   "oci.conf",          "plugstack.conf", "resources.yaml", "topology.yaml",
};

}  // namespace

void report_unread_files(const FileReader& reader, Findings& findings) {
  for (const std::string_view name : kUnreadFiles) {
    const std::string path = reader.beside(name);
    if (access(path.c_str(), F_OK) != 0) continue;
    findings.classify(findings.add_file(path), Kind::unsupported, name, "the file is not read");
  }
}

void read_database_conf(FileReader& reader, model::Settings& settings, Findings& findings) {
  const std::string path = reader.beside("slurmdbd.conf");
  if (access(path.c_str(), F_OK) != 0) return;
  bool& is_private = settings.private_data.history;
  const Result<std::vector<Line>> lines = reader.read(path);
  if (!lines) {  // Only a doubt: the file is rightly closed to most users.
    findings.doubt(findings.add_file(path),
                   "not checked, so history is taken to be private: " + lines.error().message);
    is_private = true;
    return;
  }
  CompanionDraft draft;
  for (const Line& line : *lines) KeyReader<CompanionDraft>(kDatabaseKeys, draft, findings).read(line);
  is_private = draft.private_history || (is_private && !settings.accounting_configured);
}

void check_power_action(const Line& line, Findings& findings) {
  CompanionDraft unused;
  KeyReader<CompanionDraft>(kPowerActionKeys, unused, findings).read(line);
}

}  // namespace allot::config
