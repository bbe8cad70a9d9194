#pragma once

#include <string>
#include <vector>

#include "reports.pb.h"
#include "store/machine.h"
#include "store/usage.h"

// Answers to a UsageQuery: the stored totals of the attempts that have ended, and the others' time so far.
namespace allot::store {

// To be called in a transaction.
Result<pb::UsageReport> make_report(sql::Database& history, const pb::UsageQuery& query, Time now);

struct RunningAttempt {
  UsageGroup group;
  std::string reservation;
  Period period;
  model::TresTotals held;
};

// What each kind of report starts from.
struct ReportBasis {
  sql::Database& history;
  const pb::UsageQuery& query;
  Time now;
  Period hours;  // The whole hours that the query touches, up to the present one.
  std::vector<Era> eras;
  std::vector<std::string> tres;
  std::vector<RunningAttempt> running;

  Period past() const { return hours & Period{Time{}, now}; }
};

inline constexpr double kMsInASecond = 1000;

// Each fills in its own part of the report.
Result<> total_jobs(const ReportBasis& basis, pb::UsageReport& report);
void measure_capacity(const ReportBasis& basis, pb::UsageReport& report);
Result<> divide_capacity(const ReportBasis& basis, pb::UsageReport& report);  // Once it is measured.
Result<> divide_reservations(const ReportBasis& basis, pb::UsageReport& report);

}  // namespace allot::store
