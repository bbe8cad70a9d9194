#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>

#include "base/result.h"
#include "job.pb.h"
#include "store/sqlite.h"

namespace allot::store {

// Changes to `hourly_usage`, gathered so that each of its rows is written once in a transaction.
// An attempt counts once it has ended. Whoever replaces its row first takes back what the old one added.
class UsageChanges {
 public:
  void add(const pb::JobRecord& job, const pb::Submission& submission) { count(job, submission, 1); }
  void take_back(const pb::JobRecord& job, const pb::Submission& submission) { count(job, submission, -1); }

  Result<> write(sql::Database& history) const;

 private:
  void count(const pb::JobRecord& job, const pb::Submission& submission, std::int64_t sign);

  using Group =
      std::tuple<std::int64_t, std::uint32_t, std::string, std::string>;  // Hour, uid, account, partition.
  std::map<Group, std::map<std::string, std::int64_t>> amounts_;
};

}  // namespace allot::store
