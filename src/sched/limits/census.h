#pragma once

#include <map>
#include <memory>
#include <span>
#include <unordered_map>

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include "model/accounts/registry.h"
#include "model/job_facts.h"
#include "sched/limits/tally.h"
#include "sched/party.h"

namespace allot::sched {

// A job without a time limit is taken to run this long.
inline constexpr std::uint32_t kMinutesInAYear = 365 * 24 * 60;

// What a job that has started holds, and for how much longer.
struct Run {
  JobKey job{};
  model::TresTotals tres;  // If empty, the allocation is CPUs and memory alone, billed as it says or by CPU.
  const pb::Allocation* allocation = nullptr;  // Null in a trial that has yet to be placed.
  Time end = kNever;                           // Of its time limit, or when it began to leave.
  bool is_suspended = false;                   // `end` is then what it would be if it resumed now.
  double usage_factor = 1;
};

// One job's part in the tallies. It must not move while it is counted.
struct Enrolment {
  Tally* association = nullptr;
  absl::InlinedVector<Tally*, 3> of_qos;  // Three for each QOS, the job's own first.
  bool has_own_qos = false;
  bool are_nodes_counted = false;
  bool is_running = false;
  std::uint32_t submitted = 0;
  std::uint32_t accruing = 0;

  // The rest is of a job that has started.
  absl::InlinedVector<std::pair<TresIndex, std::uint64_t>, 4> held;
  absl::InlinedVector<NodeNumber, 4> nodes;
  double usage_factor = 1;
  Duration time_left{};           // If its end is unknown.
  std::pair<Time, JobKey> place;  // Among the running jobs, unless it is a trial.

  Footprint footprint() const;
  bool holds(TresIndex index) const;
  bool counts_in(const Tally& tally) const;

  void for_each_tally(const auto& visit) const {
    for (Tally* tally = association; tally != nullptr; tally = tally->parent) visit(*tally);
    for (Tally* tally : of_qos) visit(*tally);
  }
};

// How much the jobs of each association and QOS have. A tally keeps its address until clear().
class Census {
 public:
  struct QosTallies {
    Tally all;
    std::map<std::string, Tally> by_user;
    std::map<std::string, Tally> by_account;
  };

  // In the order in which they are to end. Those that are leaving come first, under the time 0, and those
  // whose end is unknown last.
  using Running = absl::btree_map<std::pair<Time, JobKey>, Enrolment*>;

  Census(const model::Registry& registry, const Time& now) : registry_(registry), now_(now) { clear(); }

  void clear();  // No enrolment may be counted.

  // These make what they do not find. A QOS goes by its name, which a partition may give before it exists.
  Tally& of_association(AssociationId id);
  QosTallies& of_qos(const std::string& name);
  Tally& part_of(std::map<std::string, Tally>& parts, const std::string& name);
  TresIndex index_of(const std::string& tres);

  const std::vector<std::string>& tres_names() const { return tres_names_; }
  // Tallies list their nodes only from the first limit that needs it, since that is most of their cost.
  void count_nodes();

  const Running& running() const { return running_; }
  const std::string& name_of(NodeNumber node) const { return node_names_.at(node); }
  bool has_node(const Tally& tally, const std::string& node) const;

  // An enrolment that holds nothing yet, and is not counted.
  std::unique_ptr<Enrolment> enrolment_for(const Party& party,
                                           std::span<const std::string_view> partition_qos);
  void describe(Enrolment& enrolment, const Run& run);

  void count(Enrolment& enrolment);
  void discount(const Enrolment& enrolment);
  static void set_accruing(Enrolment& enrolment, std::uint32_t tasks);  // Of an enrolment that is counted.

  // Ends the pledges of jobs that have reached their limits. Call it before reading any.
  void settle();

  // An association that has a new parent, or a user who has a new name, takes its jobs with it.
  void follow_moves(std::span<const model::Revision> revisions);
  void follow_renames(std::span<const model::Revision> revisions);

 private:
  void add_common(Enrolment& enrolment, const pb::Allocation& allocation);

  const model::Registry& registry_;
  const Time& now_;
  std::unordered_map<AssociationId, Tally> associations_;
  std::unordered_map<std::string, QosTallies> qos_;
  absl::flat_hash_map<std::string, TresIndex> tres_indexes_;
  std::vector<std::string> tres_names_;
  absl::flat_hash_map<std::string, NodeNumber> node_numbers_;
  std::vector<std::string> node_names_;
  Running running_;
  std::uint64_t tallies_made_ = 0;
  bool counts_nodes_ = false;
  std::array<TresIndex, 4> common_indexes_{};  // Of kCommonNames. 0 until one is first needed.
};

}  // namespace allot::sched
