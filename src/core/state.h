#pragma once

#include <deque>
#include <map>
#include <set>
#include <unordered_map>

#include <absl/container/btree_map.h>
#include <absl/container/flat_hash_map.h>

#include "core/census.h"
#include "core/core.h"
#include "core/receipts.h"
#include "core/records.h"
#include "core/token_book.h"
#include "core/variables.h"

namespace allot::core {

// What has changed since the last commit was taken.
struct Journal {
  pb::Commit commit;  // Creations and removals, in order. The records below are added when it is taken.
  std::vector<JobKey> jobs;
  std::set<std::pair<JobKey, std::uint32_t>> steps;
  std::set<JobId> arrays;
  std::map<std::uint64_t, Node*> nodes;  // By key.
  bool counters = false;
  std::uint64_t edits = 0;  // Only grows, so that a request can tell whether it changed anything.

  void put(pb::Change::Kind kind, std::uint64_t key, std::string value);
  void erase(pb::Change::Kind kind, std::uint64_t key);
};

// Consequences not yet drawn. They are queued, so that a long chain of jobs needs no deep recursion, and
// are all drawn before a commit is taken.
struct FollowUps {
  std::deque<JobKey> progressed;       // Started or ended, which may matter to dependents.
  std::set<JobKey> dependents;         // Their dependencies are to be looked at again.
  std::set<JobKey> doomed;             // To be cancelled, because their dependencies have failed.
  std::set<JobId> arrays;              // May have room under their throttle.
  std::set<JobKey> shut_out;           // Name a reservation that is gone, or no longer admits them.
  std::set<std::string> reservations;  // May have fallen idle, or lost a node.
  std::map<JobId, JobKey> components;  // For each heterogeneous job, one that has changed.
  std::set<JobKey> works;              // They or their Work have changed.
  std::set<JobKey> freed_by_steps;     // May have room for steps that wait.
};

// A round of storing what queued jobs have waited for.
struct WaitsRound {
  Time due = kNever;
  JobKey next{};
};

// A request to cancel more jobs than one slice can.
struct LongCancel {
  WaiterId waiter{};
  Caller caller;
  Standing standing{};  // As it was, since the caller's own job may be among the first to go.
  pb::Request request;
  JobKey next{};
  std::uint64_t last_rank = 0;  // Jobs beyond it were submitted after the request.
  pb::Outcomes outcomes;
};

// Where a watcher or a waiting step is kept.
struct ClientPlace {
  JobKey job{};
  std::optional<std::uint32_t> held_step;
};

struct State {
  Site site;
  std::vector<pb::Partition> partitions;  // As configured, with scontrol's edits.
  pb::Counters counters;
  Time now{};
  Time in_charge_since = kNever;

  model::Registry registry;
  sched::Ledger ledger{registry, site.config.settings, now};
  sched::Quotas quotas{registry, ledger, site.config.settings, now};
  std::unique_ptr<sched::Scheduler> scheduler;
  PartyState parties;

  // Flat hash tables have a new order in each process, so nothing may depend on it.
  absl::flat_hash_map<std::uint64_t, Content> contents;
  absl::flat_hash_map<std::string_view, std::uint64_t> content_keys;
  mutable Desk<pb::Submission> submission_desk;
  mutable Desk<pb::JobRecord> job_desk;
  // Trees hold what there is one of for each job, since growing a hash table of a million would be a stall.
  absl::btree_map<std::uint64_t, std::unique_ptr<Submission>> submissions;
  absl::btree_map<JobKey, std::unique_ptr<Job>> jobs;
  mutable Job* last_found = nullptr;
  std::unordered_map<JobId, Array> arrays;
  std::unordered_map<std::string, Node> nodes;
  absl::flat_hash_map<std::string, Node*> node_finder;
  std::vector<Node*> configured_nodes;  // By NodeIndex.
  Census census;
  std::map<std::string, Reservation, std::less<>> reservations;
  Receipts receipts;
  std::shared_ptr<const pb::Revocations> revocations;  // Null until there is any.
  TokenBook tokens;

  absl::btree_map<JobId, JobKey> job_keys;
  absl::flat_hash_map<Uid, absl::btree_set<JobKey>> owned_jobs;
  absl::btree_set<JobKey> waiting_jobs;
  std::unordered_map<JobId, absl::btree_set<JobKey>> dependents;
  std::map<std::pair<Uid, std::string>, NameGroup> name_groups;
  absl::btree_set<std::pair<Time, JobKey>> job_alarms;
  absl::btree_set<std::pair<Time, JobKey>> ended_jobs;
  std::set<std::pair<Time, JobKey>> work_alarms;
  std::set<std::pair<Time, std::string>> node_alarms;
  std::set<std::pair<Time, std::string>> reservation_alarms;
  std::map<std::string, absl::btree_set<JobKey>, std::less<>> reservation_jobs;
  std::vector<const Reservation*> magnets;  // The MAGNETIC ones now in force, by name.
  std::uint64_t unfinished_tasks = 0;
  std::uint64_t looks_given = 0;
  std::size_t fences_running = 0;
  std::set<std::string> fences_put_off;  // Nodes whose turn comes when one of those ends.

  std::set<std::pair<JobId, WaiterId>> waiters;
  std::unordered_map<WaiterId, JobId> awaited;
  std::unordered_map<WaiterId, ClientPlace> clients;

  std::deque<LongCancel> long_cancels;
  WaitsRound waits_round;
  FollowUps follow_ups;
  Journal journal;
  std::vector<Effect> effects;
  Tally tally;
  // The variables that follow from one submission alone, kept for the next task of its array.
  mutable std::pair<std::uint64_t, Variables> shared_variables;
  pb::Launch launch_draft;  // Kept only so that its room is used again.

  const model::Settings& settings() const { return site.config.settings; }
  const std::string& cluster() const { return settings().cluster_name; }
  // Voids references into jobs' and submissions' records. Call it between the jobs of any long loop.
  void tidy() const { tidy(site.most_decoded); }
  void tidy(std::size_t most_decoded) const {
    job_desk.tidy(std::min(most_decoded, site.most_decoded));
    submission_desk.tidy(std::min(most_decoded, site.most_decoded));
  }

  Job* find_job(JobKey key) const;
  Job* find_job(JobId id) const;
  Array* find_array(JobId id);
  const Reservation* find_reservation(std::string_view name) const;
  Node& node_named(const std::string& name);  // Made if need be.

  std::uint64_t new_key();
  JobId new_job_id();
  std::optional<JobId> new_job_ids(std::uint32_t count);  // The first of so many in a row.

  void save(Job& job);
  void save(const Array& array);
  void save(Node& node);

  template <typename... Args>
  void notice(log::Level level, fmt::format_string<Args...> format, Args&&... args) {
    effects.emplace_back(Notice{level, fmt::format(format, std::forward<Args>(args)...)});
  }
};

// Contents and submissions are counted, and are removed with their last user.
std::uint64_t intern_content(State& state, const std::string& bytes);
Submission& add_submission(State& state, pb::Submission record);
void attach(State& state, Job& job, Submission& submission);
void detach(State& state, Job& job);

void follow_up(State& state);
pb::Commit take_commit(State& state);

}  // namespace allot::core
