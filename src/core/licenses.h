#pragma once

#include <span>

#include "core/state.h"
#include "model/licenses/report.h"

// The cluster's own licences, and its shares of remote ones.
namespace allot::core {

// The local ones come first, and hide a pool of the same name.
std::vector<model::License> all_licenses(const State& state);

// Works out the deficit of each pool that has changed, and tells the scheduler.
void review_licenses(State& state, std::span<const model::Revision> revisions);

struct ReportedPool {
  pb::LicensePool pool;
  bool is_news = false;
};

// What the report makes of each of that server's pools. The registry is left as it is.
std::vector<ReportedPool> read_license_report(State& state, std::string_view server,
                                              const model::LicenseReport& report);

// Counts this server's pools, or marks them stale. A report that only confirms what is known stores nothing.
void take_license_report(State& state, std::string_view server, const model::LicenseReport& report);

// Stores when each count was last confirmed.
void save_license_reports(State& state);

// For one of the scheduler's licences that is remote.
pb::RemoteLicense describe_remote(const State& state, const model::License& license);

}  // namespace allot::core
