// A queue too long to be reordered in one slice.

#include <gtest/gtest.h>

#include "config/load.h"
#include "sched/scheduler.h"

namespace allot::sched {
namespace {

constexpr std::uint32_t kUsers = 3000;

// One job for each user, on one CPU that is not in service. A user's id, priority and job are one number.
class LongQueue : public testing::Test {
 protected:
  LongQueue() {
    config_.settings.priority.association_weight = 1;
    config_.settings.priority.normalize_association = false;
    for (std::uint32_t user = 1; user <= kUsers; ++user) set_priority(user, user);
    scheduler_.emplace(config_.settings, Inventory(config_.nodes, config_.licenses), config_.partitions,
                       Policy{registry_, ledger_, quotas_}, now_);
    for (std::uint32_t user = 1; user <= kUsers; ++user) {
      const Party party{AssociationId{user}, {}, Uid{user}};
      scheduler_->enqueue(waiting_[user] = {{.job = JobKey{user}, .rank = user, .party = party},
                                            {scheduler_->shape_for({}, "main")}});
    }
    while (is_busy()) EXPECT_EQ(slice(), 0);
  }

  void set_priority(std::uint32_t user, std::uint32_t priority) {
    pb::Association association;
    association.set_id(user);
    association.set_user(fmt::format("user{}", user));
    association.set_priority(priority);
    registry_.put(model::entry_of(association));
  }

  void reverse_priorities() {
    for (std::uint32_t user = 1; user <= kUsers; ++user) set_priority(user, 1 + kUsers - user);
    scheduler_->note_registry_change();
  }

  bool is_busy() const { return scheduler_->next_wake() <= now_; }

  // Returns the job that started, which ends at once, or 0.
  std::uint32_t slice() {
    scheduler_->begin_slice();
    const auto decision = scheduler_->next_decision();
    if (!decision) return 0;
    const auto job = static_cast<std::uint32_t>(raw(std::get<Start>(*decision).job));
    scheduler_->dequeue(waiting_.extract(job).mapped());
    return job;
  }

  // Each user's job, in the order of their ids.
  void expect_the_rest_in_order() {
    while (!waiting_.empty() && is_busy()) {
      const std::uint32_t first = waiting_.begin()->first;
      const std::uint32_t started = slice();
      ASSERT_TRUE(started == 0 || started == first) << started << " passed " << first;
    }
    EXPECT_TRUE(waiting_.empty());
  }

  Time now_ = from_ms(1'900'000'000'000);
  model::Config config_ =
      config::load_text("NodeName=n1 CPUs=1\nPartitionName=main Nodes=n1\n").value().config;
  model::Registry registry_;
  Ledger ledger_{registry_, config_.settings, now_};
  Quotas quotas_{registry_, ledger_, config_.settings, now_};
  std::optional<Scheduler> scheduler_;
  std::map<std::uint32_t, Candidate> waiting_;
};

TEST_F(LongQueue, TakesSeveralSlicesToReorder) {
  reverse_priorities();
  int slices = 0;
  for (; is_busy(); ++slices) slice();
  EXPECT_GE(slices, 4);
  scheduler_->set_usable(0, true);
  expect_the_rest_in_order();
}

TEST_F(LongQueue, StartsAndLosesJobsWhileItIsReordered) {
  reverse_priorities();
  scheduler_->set_usable(0, true);
  for (std::uint32_t slices = 0; slices < 6; ++slices) {
    EXPECT_NE(slice(), 0) << "in slice " << slices;
    for (std::uint32_t user = 1 + slices; user <= kUsers; user += 50) {
      if (const auto cancelled = waiting_.extract(user)) scheduler_->dequeue(cancelled.mapped());
    }
  }
  scheduler_->set_usable(0, false);
  while (is_busy()) slice();
  scheduler_->set_usable(0, true);
  expect_the_rest_in_order();
}

TEST_F(LongQueue, TakesInAChangeThatComesWhileItIsReordered) {
  scheduler_->note_registry_change();
  slice();
  slice();
  reverse_priorities();
  while (is_busy()) slice();
  scheduler_->set_usable(0, true);
  expect_the_rest_in_order();
}

}  // namespace
}  // namespace allot::sched
