#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "archive.pb.h"
#include "base/result.h"
#include "base/time.h"
#include "cluster.pb.h"

// How long history keeps each kind of record. docs/archive.md has the rules.
namespace allot::model {

struct RecordKind {
  std::string_view name;  // In the names of archives.
  std::string_view purge_key;
  std::string_view archive_key;
  std::string_view dump_flag;  // The spellings of archive_key in `sacctmgr archive dump`.
  const pb::Retention& (pb::ArchivePolicy::*rule)() const;
  pb::Retention* (pb::ArchivePolicy::*mutable_rule)();
};

inline constexpr RecordKind kRecordKinds[] = {
    {"event", "PurgeEventAfter", "ArchiveEvents", "E.vents", &pb::ArchivePolicy::events,
     &pb::ArchivePolicy::mutable_events},
    {"job", "PurgeJobAfter", "ArchiveJobs", "J.obs", &pb::ArchivePolicy::jobs,
     &pb::ArchivePolicy::mutable_jobs},
    {"resv", "PurgeResvAfter", "ArchiveResvs", "R.eservations|Resv.s", &pb::ArchivePolicy::reservations,
     &pb::ArchivePolicy::mutable_reservations},
    {"step", "PurgeStepAfter", "ArchiveSteps", "St.eps", &pb::ArchivePolicy::steps,
     &pb::ArchivePolicy::mutable_steps},
    {"txn", "PurgeTXNAfter", "ArchiveTXN", "T.XN", &pb::ArchivePolicy::transactions,
     &pb::ArchivePolicy::mutable_transactions},
    {"usage", "PurgeUsageAfter", "ArchiveUsage", "U.sage", &pb::ArchivePolicy::usage,
     &pb::ArchivePolicy::mutable_usage},
};

inline constexpr std::uint32_t kMostRecordsInAFile = 1'000'000;

// `12` months, `2months`, `60days` or `36hours`; a unit may be cut short. NONE and a bare 0 clear the age.
Result<> read_age(std::string_view text, pb::Retention& rule);

// What ended before this is due: the start of the present local hour, day or month, less the rule's age.
Time purge_cutoff(const pb::Retention& rule, Time now);

// When a cutoff can next change.
Time next_local_hour(Time now);

// As `sacctmgr show config` lists them. `scontrol show config` does not.
std::vector<pb::Setting> archive_settings(const pb::ArchivePolicy& policy);
bool is_archive_setting(std::string_view key);

}  // namespace allot::model
