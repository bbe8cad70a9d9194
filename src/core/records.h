#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>

#include "base/task_set.h"
#include "core/charge.h"
#include "core/packed.h"
#include "core/party_records.h"
#include "core/work.h"
#include "model/job_facts.h"
#include "sched/reservation.h"
#include "sched/scheduler.h"
#include "store.pb.h"

// The live objects. Each is a stored record, and what can be worked out again from the stored records.
namespace allot::core {

// A script, an environment or a list of resource limits, kept once however many jobs have it.
struct Content {
  std::shared_ptr<const std::string> bytes;
  std::size_t users = 0;
};

using Shapes = std::vector<std::shared_ptr<sched::Shape>>;

// A reference into its record, or into a Job's, is good until State::tidy().
class Submission {
 public:
  // From a message or its encoding. If that is damaged, the key is 0.
  Submission(Desk<pb::Submission>& desk, auto record) : record_(desk, std::move(record)) {
    if (!record_.is_sound()) return;
    key_ = record_.get().key();
    owner_ = Uid{record_.get().uid()};
    content_keys_ = {record_.get().script_key(), record_.get().environment_key(), record_.get().limits_key()};
  }

  Shapes shapes;  // Found when first needed, and again once PartyState::generation has grown.
  std::uint64_t shapes_generation = 0;
  std::uint32_t users = 0;

  std::uint64_t key() const { return key_; }
  std::span<const std::uint64_t> content_keys() const {
    return std::span(content_keys_).first(content_keys_[2] == 0 ? 2 : 3);
  }
  const pb::Submission& record() const { return record_.get(); }
  const pb::JobRequest& request() const { return record().request(); }
  Uid owner() const { return owner_; }

 private:
  Uid owner_{};
  Packed<pb::Submission> record_;
  std::uint64_t key_ = 0;
  std::array<std::uint64_t, 3> content_keys_{};
};

enum class Phase : std::uint8_t {
  none,
  waiting,
  holding,  // Has an allocation: running, suspended or completing.
  ended,
};

struct Array {
  pb::ArrayRecord record;
  std::uint32_t size = 0;
  std::uint32_t first = 0;
  std::uint32_t last = 0;
  std::uint32_t step = 1;

  absl::btree_set<JobKey> members;
  absl::btree_set<JobKey> folded;
  absl::btree_map<std::uint32_t, JobKey> by_task;  // The members that are one task each.
  absl::btree_set<JobKey> throttled;
  std::uint32_t waiting = 0;  // These three count tasks.
  std::uint32_t holding = 0;
  std::uint32_t unsuccessful = 0;

  bool is_finished() const { return waiting == 0 && holding == 0; }
  bool is_full() const { return record.throttle() > 0 && holding >= record.throttle(); }
};

class Job final : public sched::Allotment {
 public:
  // From a message or its encoding. If that is damaged, the key is 0.
  Job(Desk<pb::JobRecord>& desk, auto record) : record_(desk, std::move(record)) {
    if (!record_.is_sound()) return;
    key_ = JobKey{record_.get().key()};
    id_ = JobId{record_.get().id()};
  }

  Submission* submission = nullptr;
  Array* array = nullptr;
  TaskSet tasks;  // Empty outside an array.
  std::unique_ptr<Work> work;
  Charge charge;
  Stake stake;

  // Under INCR_ONLY, what it had when it last left the queue. That is lost with a change of party.
  struct Earned {
    sched::Party party;
    double points = 0;
  };
  std::unique_ptr<Earned> earned;

  // Where track() last entered it.
  struct Entries {
    Phase phase = Phase::none;
    bool alarm_awaits_node = false;
    bool has_succeeded = false;
    bool is_unfenced = false;
    pb::Reason::Code blocked_by = pb::Reason::NONE;  // If it waits and is not queued.
    std::unique_ptr<sched::Candidate> queued;
    Time since{};  // When it was queued, or ended.
    Time alarm = kNever;
  } entries;

  const pb::JobRecord& record() const { return record_.get(); }
  pb::JobRecord& mutable_record() {
    is_plain_.reset();
    look_ = 0;
    return record_.edit();
  }
  std::string encoded_record() const { return record_.encoded(); }
  bool is_dirty() const { return is_dirty_; }
  bool set_dirty(bool is_dirty) { return std::exchange(is_dirty_, is_dirty); }  // Returns what it was.

  // See Lookalikes. 0 is none.
  std::uint64_t look() const { return look_; }
  void set_look(std::uint64_t look) const { look_ = look; }

  JobKey key() const { return key_; }
  JobId id() const { return id_; }
  Uid owner() const { return submission->owner(); }
  const pb::JobRequest& request() const { return submission->request(); }
  std::uint32_t task_count() const { return std::max(tasks.size(), 1U); }
  const std::string& batch_node() const { return record().allocation().shares(0).node(); }

  // What it has not released.
  const pb::Allocation& allocation() const override {
    return record().released_shares().empty() ? record().allocation() : work->retained;
  }

  // Running or suspended, and not being ended.
  bool is_underway() const { return record().state() == pb::RUNNING || record().state() == pb::SUSPENDED; }

  // Underway, and past its prologs.
  bool is_at_work() const { return is_underway() && record().stage() == pb::JobRecord::AT_WORK; }

  // Its script has been launched, and has neither ended nor been given up.
  bool has_open_script() const {
    const pb::JobRecord& own = record();
    return phase() == Phase::holding && request().holder() == pb::JobRequest::SCRIPT &&
           own.stage() == pb::JobRecord::AT_WORK && !own.has_batch_result() &&
           (own.released_shares().empty() || own.released_shares(0) != 0);
  }

  // It is a script in its first attempt on one node, which runs and has only ever run. The answer is kept, so
  // that a restart or a registration can pass over such jobs without decoding them.
  bool is_plain() const {
    if (!is_plain_) {
      const pb::JobRecord& own = record();
      is_plain_ = own.state() == pb::RUNNING && own.attempt() == 0 && own.allocation().shares_size() == 1 &&
                  !own.has_suspend_changed_ms() && has_open_script();
    }
    return *is_plain_ && !work;
  }

  Phase phase() const {
    if (record().state() == pb::PENDING) return Phase::waiting;
    return is_underway() || record().completing() ? Phase::holding : Phase::ended;
  }

 private:
  Packed<pb::JobRecord> record_;
  mutable std::uint64_t look_ = 0;
  JobKey key_{};
  JobId id_{};
  bool is_dirty_ = false;
  mutable std::optional<bool> is_plain_;
};

// One user's unfinished jobs of one name, for `singleton`.
struct NameGroup {
  absl::btree_set<std::pair<std::uint64_t, JobKey>> waiting;  // By rank.
  std::uint32_t holding = 0;
};

struct StepName {
  JobKey job{};
  std::uint32_t attempt = 0;
  std::uint32_t step = 0;

  auto operator<=>(const StepName&) const = default;
};

struct Node {
  pb::NodeRecord record;
  std::optional<sched::NodeIndex> index;  // None if the configuration does not have it.
  const pb::NodeSpec* spec = nullptr;     // As configured.
  std::optional<pb::Hardware> hardware;
  pb::NodeLoad load;
  std::string peer_address;  // These four are as its agent last said.
  std::uint64_t generation = 0;
  std::uint64_t sequence = 0;
  std::string faults;
  int overtaken_reports = 0;  // Since then.
  bool is_connected = false;
  Time silent_since = kNever;  // Until it registers, or its silence has been acted on.
  Time last_busy{};
  Time alarm = kNever;
  absl::btree_set<JobKey> jobs;
  std::set<StepName> strays;  // Given up, and still being ended.

  struct Fencing {
    std::set<JobKey> jobs;  // Those that list it as unfenced.
    std::uint32_t waiting_jobs = 0;
    bool is_running = false;  // This core has asked for the program, and not heard how it went.
    Time start_by{};
    std::string boot_id;  // The node's, when the program was asked for.
    Time retry_at{};
    Time doubtful_until{};  // Until then, a run that is not awaited may yet take the node down.
    std::uint32_t failures = 0;
    std::string failure;
  } fencing;

  const std::string& name() const { return record.name(); }
  bool is_down() const { return record.down() != pb::NodeRecord::NO_CAUSE; }
  bool is_drained() const { return record.drain() != pb::NodeRecord::NO_CAUSE; }
  bool has_stray_of(JobKey job) const {
    const auto stray = strays.lower_bound({job});
    return stray != strays.end() && stray->job == job;
  }
};

struct Reservation {
  pb::Reservation record;
  sched::Reservation held;  // As the scheduler was last told it.
  bool is_active = false;
  Time stale_at = kNever;  // When it begins, or floats on.
  Time retry_at = kNever;  // When to look again for nodes in place of lost ones.
  Time alarm = kNever;

  const std::string& name() const { return record.name(); }
};

}  // namespace allot::core
