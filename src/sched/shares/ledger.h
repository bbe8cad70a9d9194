#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <variant>

#include "model/accounts/registry.h"
#include "model/config.h"
#include "sched/shares/meter.h"
#include "sched/shares/resets.h"
#include "sched/shares/share_tree.h"
#include "shares.pb.h"

namespace allot::sched {

// What each association and QOS has used, and the fair share that follows.
//
// Nothing is charged periodically. A job's bill is opened when it runs and closed when it stops, and the
// meters that this changes are stored in the same commit as the job. So no second is counted twice or lost.
class Ledger {
 public:
  using Spender = std::variant<AssociationId, QosId>;

  // Stands for wall time among the resources.
  static constexpr std::string_view kWall = "wall";

  // All are times each job's usage factor.
  struct Spending {
    double minutes = 0;          // Up to now, running jobs included, and decayed.
    double per_minute = 0;       // By the jobs that run now.
    double minutes_to_come = 0;  // If they run to their time limits. A job with none counts for a year.
  };

  // All three must outlive this.
  Ledger(const model::Registry& registry, const model::Settings& settings, const Time& now)
      : registry_(registry), settings_(settings), now_(now) {}

  // An association's includes all that is below it.
  Spending spending(Spender spender, std::string_view tres) const;
  double raw_usage(Spender spender) const;  // In billing-seconds.

  std::size_t end_of_association_ids() const { return associations_.size(); }

  std::chrono::seconds half_life(Spender spender) const;  // 0: its usage does not decay.
  Time next_reset(Spender spender) const;

  // Grows when usage may have fallen, other than by decay or because a job has stopped.
  std::uint64_t drops() const { return drops_; }

  // These are as of the last update that was completed. Each takes constant time.
  double fair_share(AssociationId association) const;       // From 0 to 1; 0 if it is unknown.
  double effective_usage(AssociationId association) const;  // As sshare shows it.
  const ShareTree& tree() const { return tree_; }

  // Grows when an update has changed some factor.
  std::uint64_t generation() const { return generation_; }

  // An update begins once a PriorityCalcPeriod while jobs run, and soon after any other change.
  Time next_update() const;
  void update();  // One bounded slice.

  // Its payers are left to be filled in.
  Bill bill_for(const pb::Allocation& allocation, double usage_factor, Time until);
  void open(const Bill& bill);
  void close(const Bill& bill, Time ended);  // What was charged since then is given back.
  void move_end(const Bill& closed, Time from, Time to);

  // An association's clears all that is below it. A value other than 0 leaves the TRES minutes alone.
  void set_raw_usage(Spender spender, double seconds);

  void revise(std::span<const model::Revision> revisions);
  void take_settings(UtcOffset utc_offset);  // After they have changed.
  void allow_for_clock_change(Duration forward);

  // Gives the records that have changed since the last call, and null for those that are to be removed.
  bool has_unsaved() const { return !unsaved_.empty(); }
  void save(const std::function<void(std::uint64_t key, const pb::UsageRecord* record)>& store);

  // Once the registry and the records are in, and before any bill is opened, call restored().
  void restore(std::uint64_t key, const pb::UsageRecord& record);
  void restored(UtcOffset utc_offset);

 private:
  static constexpr std::uint64_t kTermsKey = 0;
  static constexpr std::uint64_t kFirstQosKey = std::uint64_t{1} << 32U;

  struct Payer {
    std::uint64_t key = 0;
    Meter own;
    Meter below;  // The sum of `own` over its descendants. It is not stored.
    Time cleared{};
    Payer* parent = nullptr;
    bool never_decays = false;
    bool is_gone = false;  // Its parent has what it had.
    bool is_unsaved = false;
  };

  // An update first copies the registry's tree, breadth first, and last looks for changed factors.
  struct Update {
    Time as_of{};
    Standing::Position copied = 0;  // Those before this have all their children in the draft...
    AssociationId last_child{};     // ...and this has them up to here.
    Standing::Position compared = 0;
  };

  static Payer* heir_of(Payer* payer);
  Payer* find(Spender spender) const;
  Payer& payer_for(Spender spender);
  void for_each_payer(const std::function<void(Payer&)>& visit);
  void mark_unsaved(Payer& payer);
  void mark_terms_unsaved();

  Time clock() const { return now_ - clock_shift_; }
  Decay decay_of(const Payer& payer) const;
  Time reset_following(Time time) const;
  Time latest_reset() const;
  void catch_up();
  void note_drop();
  void settle(Payer& payer) const;
  Meter::Dial read(Spender spender, Metered what) const;

  template <typename Change>
  void change_ancestors(const Payer& payer, const Change& change);
  template <typename Visit>
  void for_each_payer_of(const Bill& bill, const Visit& visit);
  void run(const Bill& bill, int sign);
  void backdate(const Bill& bill, Time since, int sign);
  void clear(Payer& payer);
  void count_in_ancestors(Payer& payer, int sign);
  void retire(Payer& payer);
  void revise_qos(const model::Revision& revision);

  void begin_update();
  void copy_to_draft(const pb::Association& association, Standing::Position parent);
  std::size_t copy_children(std::size_t most);
  void end_update(bool has_changed);

  Payer& payer_keyed(std::uint64_t key);
  void describe(const Payer& payer, pb::UsageRecord& record) const;
  pb::UsageRecord record_of_terms() const;

  const model::Registry& registry_;
  const model::Settings& settings_;
  const Time& now_;

  MeteredNames names_;
  std::vector<std::unique_ptr<Payer>> associations_;  // These two are by id.
  std::vector<std::unique_ptr<Payer>> qos_;
  std::vector<std::uint64_t> unsaved_;
  UtcOffset utc_offset_ = nullptr;
  Decay decay_;
  Duration clock_shift_{};    // Jumps of the controller's clock are no time used, so the ledger's has none.
  Time next_reset_ = kNever;  // On the controller's clock.
  std::uint64_t drops_ = 0;

  ShareTree tree_;
  ShareTree draft_;
  std::optional<Update> update_;
  bool is_tree_stale_ = false;
  bool is_usage_stale_ = false;
  Time rested_{};  // These two are on the ledger's clock.
  Time next_period_{};
  std::uint64_t generation_ = 0;
};

}  // namespace allot::sched
