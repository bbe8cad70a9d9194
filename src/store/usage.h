#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include <absl/container/flat_hash_map.h>

#include "base/result.h"
#include "model/job_facts.h"
#include "store/hourly_sums.h"
#include "store/sql.h"

namespace allot::store {

// All that a report can tell jobs apart by.
struct UsageGroup {
  std::uint32_t uid = 0;
  std::uint32_t gid = 0;
  std::uint32_t cpus = 0;
  std::string user, account, partition, qos, wckey;

  auto operator<=>(const UsageGroup&) const = default;

  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, const UsageGroup& group) {
    return Hash::combine(std::move(hash), group.uid, group.cpus, group.account, group.partition, group.qos,
                         group.wckey);
  }
};

UsageGroup group_of(const pb::JobRecord& job, const pb::Submission& submission);

// When an attempt that has started held its resources, up to `now` if it still does.
Period time_at_work(const pb::JobRecord& job, Time now);

std::uint64_t tasks_in(const pb::JobRecord& job);  // More than one if it is a folded array record.

// The CPUs that a record asks for, over all its tasks.
std::uint64_t asked_cpus(const pb::JobRecord& job, const pb::Submission& submission);

// Every job has these, so each has a column in `totals`. The others have rows in `extra_totals`.
inline constexpr std::array<std::string_view, 4> kCommonTres{"cpu", "mem", "node", "billing"};

// Changes to the tables of totals, gathered so that each of their rows is written once in a transaction.
// An attempt counts once it has ended. Whoever replaces its row first takes back what the old one added.
class UsageChanges {
 public:
  void add(const pb::JobRecord& job, const pb::Submission& submission) { count(job, submission, 1); }
  void take_back(const pb::JobRecord& job, const pb::Submission& submission) { count(job, submission, -1); }

  std::size_t size() const { return totals_.size(); }
  Result<> write(sql::Database& history) const;

 private:
  // Doubles cannot overflow, and are exact up to 285,000 CPU-years.
  struct Amounts {
    std::array<double, kCommonTres.size()> common{};
    std::map<std::string, double> extra;

    void add(const Amounts& other, double times);
  };
  struct Total {
    Amounts amounts;
    std::int64_t started = 0;
    std::int64_t carried = 0;  // Attempts that were at work as its time began.
  };
  using Totals = std::map<std::pair<Time, std::int64_t>, Total>;  // By beginning and group key.

  void count(const pb::JobRecord& job, const pb::Submission& submission, int sign);
  Result<Totals> by_group_key(sql::Database& history) const;
  static Totals by_day(const Totals& hourly);
  static Result<> write_totals(sql::Database& history, std::chrono::hours length, const Totals& totals);
  Result<> write_load(sql::Database& history) const;

  absl::flat_hash_map<UsageGroup, std::size_t> groups_;                      // Each has a number, from 0.
  absl::flat_hash_map<std::pair<std::int64_t, std::size_t>, Total> totals_;  // By hour and that number.
  std::map<std::pair<Time, std::string>, Amounts> load_;                     // By hour and reservation.
  HourlySums demand_;
};

// Works out the totals of a history that was kept without them.
Result<> total_stored_attempts(sql::Database& history);

}  // namespace allot::store
