#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>

#include "core/accounts/access.h"
#include "sched/limits/quotas.h"

namespace allot::core {

// A job's place under its limits.
struct Stake {
  std::unique_ptr<sched::Enrolment> enrolment;  // While it is unfinished, and limits are enforced.
  std::optional<sched::Gate> accrual_gate;      // The limit on accrual that it waits for.
};

// One party's unfinished jobs.
struct PartyJobs {
  absl::btree_set<JobKey> jobs;
  std::uint64_t waiting_tasks = 0;
  std::uint64_t started = 0;
};

// What the registry has lately said, since looking it up costs more than the rest of a submission.
struct RegistryAnswers {
  struct Settlement {
    std::uint32_t association_id = 0;
    std::uint32_t qos_id = 0;
    std::string account;
    std::string qos;
  };
  absl::flat_hash_map<std::string, Settlement> settlements;  // By all that decides one.
  absl::flat_hash_map<std::string, Standing> ranks;          // By user.
};

struct PartyState {
  using Budget = std::pair<sched::Ledger::Spender, std::string>;  // With the resource; empty for wall time.

  std::map<sched::Party, PartyJobs> members;
  std::uint64_t generation = 0;  // Grows when a change to the registry may have changed jobs' shapes.

  // Parties whose jobs are to be looked at again, from that key on.
  std::map<sched::Party, JobKey> to_review;
  bool is_reviewing = false;
  mutable RegistryAnswers answers;  // Cleared when the registry or the partitions change.

  std::map<sched::Gate, absl::btree_set<std::pair<std::uint64_t, JobKey>>> awaiting_accrual;  // By rank.
  std::set<sched::Gate> accrual_to_review;

  // Without `safe`: when to see whether each budget that jobs draw on has run out.
  std::map<Budget, Time> budgets;
  std::set<std::pair<Time, Budget>> budget_alarms;
};

}  // namespace allot::core
