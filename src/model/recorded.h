#pragma once

#include <string>

#include "base/text.h"
#include "base/time.h"
#include "job.pb.h"

// What history files an attempt under, in sacct and sreport alike.
namespace allot::model {

// Root's jobs are in the root account, unless they name another.
inline std::string recorded_account(const pb::Submission& submission) {
  const std::string& account = submission.request().account();
  return account.empty() && submission.uid() == 0 ? "root" : to_lower(account);
}

inline std::string recorded_user(const pb::Submission& submission) {
  return submission.user().empty() ? std::to_string(submission.uid()) : submission.user();
}

// The one that it started under, or else those that it asks for.
inline std::string recorded_qos(const pb::JobRecord& job, const pb::Submission& submission) {
  const std::string& qos = job.qos().empty() ? submission.request().qos() : job.qos();
  return qos.empty() ? "normal" : qos;
}

// A `*` marks one that the job did not name itself.
inline std::string recorded_wckey(const pb::Submission& submission) {
  return (submission.has_default_wckey() ? "*" : "") + submission.request().wckey();
}

// An attempt's usage runs from its start to this time. When it was suspended, or the clock jumped, is not
// kept, so that much comes off its end.
inline Time end_of_usage(const pb::JobRecord& job, Time now) {
  Time end = job.state() == pb::SUSPENDED ? from_ms(job.suspend_changed_ms()) : now;
  if (job.has_end_ms()) end = from_ms(job.end_ms());
  return end - Duration{job.suspended_total_ms() + job.clock_shift_ms()};
}

}  // namespace allot::model
