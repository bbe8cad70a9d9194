#include <cmath>
#include <numbers>
#include <random>

#include "sched/shares/billing.h"
#include "unit/shares/bookkeeper.h"

namespace allot::sched {
namespace {

using namespace std::chrono_literals;

class Usage : public testing::Test, protected Bookkeeper {
 protected:
  Usage() {
    add("a", "root");
    add("b", "root");
    add("sub", "a");
    for (const char* user : {"a/ann", "sub/sam", "b/bob"}) add_user(user);
  }
};

TEST_F(Usage, AddsUpTheTreeWithItsFactor) {
  const Bill bill = start("sub/sam", 4, 0.5);
  start("a/ann", 1);
  now += 10min;
  EXPECT_EQ(usage("sub/sam"), 1200);
  EXPECT_EQ(usage("root"), 1800);
  EXPECT_EQ(usage("b"), 0);
  const Ledger::Spending cpus = ledger->spending(id("a"), "cpu");
  EXPECT_EQ(cpus.minutes, 30);
  EXPECT_EQ(cpus.per_minute, 3);
  EXPECT_EQ(cpus.minutes_to_come, 150);
  EXPECT_EQ(ledger->spending(kQos, Ledger::kWall).minutes, 15);
  ledger->close(bill, now);
  now += 10min;
  EXPECT_EQ(usage("a"), 2400);
}

TEST_F(Usage, OfAResourceIsFoundInAnyLetterCase) {
  pb::Allocation allocation;
  pb::Tres& license = *allocation.add_licenses();
  license.set_name("Matlab");
  license.set_count(2);
  Bill licensed = ledger->bill_for(allocation, 1, now + 1h);
  licensed.association = id("a/ann");
  ledger->open(licensed);
  now += 10min;
  EXPECT_EQ(ledger->spending(id("a"), "license/matlab").minutes, 20);
  EXPECT_EQ(ledger->spending(id("a"), "license/MATLAB").minutes, 20);
}

TEST_F(Usage, HalvesInAHalfLifeEvenIfThatChanges) {
  use("a/ann", 800);
  settings.shares.half_life = 1h;
  reconfigure();
  commit();
  now += 1h;
  EXPECT_DOUBLE_EQ(usage("a"), 400);
  settings.shares.half_life = 2h;
  restart();
  EXPECT_DOUBLE_EQ(usage("a"), 400);
  commit();
  now += 2h;
  restart();
  EXPECT_DOUBLE_EQ(usage("a"), 200);
}

TEST_F(Usage, OfAQosWithNoDecayIsNeitherDecayedNorReset) {
  settings.shares = {.half_life = 1h, .reset = model::UsageReset::daily};
  reconfigure();
  set_qos_flags(pb::Qos::NO_DECAY);
  use("a/ann", 800);
  commit();
  now += 48h;
  restart();
  EXPECT_EQ(ledger->raw_usage(kQos), 800);
  EXPECT_EQ(usage("a"), 0);
  set_qos_flags(0);
  now += 1h;
  EXPECT_DOUBLE_EQ(ledger->raw_usage(kQos), 400);
}

TEST_F(Usage, IsResetAtMidnightWhetherOrNotAControllerRuns) {
  settings.shares.reset = model::UsageReset::daily;
  reconfigure();
  start("a/ann", 1);
  commit();
  const std::uint64_t drops = ledger->drops();
  now += 13h;
  EXPECT_EQ(usage("a"), 3600);
  update();
  EXPECT_GT(ledger->drops(), drops);
  now += 49h - settings.priority.period;
  restart();
  EXPECT_EQ(usage("a"), 7200);
}

TEST_F(Usage, SurvivesAResetThatIsNoLongerConfigured) {
  settings.shares.reset = model::UsageReset::daily;
  reconfigure();
  use("a/ann", 5);
  commit();
  now += 24h;
  settings.shares.reset = model::UsageReset::yearly;
  restart();
  EXPECT_EQ(usage("a"), 5);
  settings.shares.reset = model::UsageReset::now;
  reconfigure();
  EXPECT_EQ(usage("a"), 0);
  use("a/ann", 7);
  EXPECT_EQ(usage("a"), 7);
}

TEST_F(Usage, IsClearedBelowAnAccountAndTakenFromThoseAbove) {
  use("a/ann", 10);
  const Bill bill = start("sub/sam", 3);
  now += 100s;
  ledger->set_raw_usage(id("sub"), 0);
  EXPECT_EQ(usage("root"), 10);
  now += 10s;
  EXPECT_EQ(usage("sub/sam"), 30);
  ledger->close(bill, now - 50s);  // Only what was charged since can be given back.
  EXPECT_EQ(usage("sub"), 0);
  EXPECT_EQ(usage("root"), 10);
  ledger->set_raw_usage(kQos, 77);
  EXPECT_EQ(ledger->raw_usage(kQos), 77);
}

TEST_F(Usage, MovesWithAnAccountAndOutlivesAUser) {
  const Bill bill = start("sub/sam", 1);
  now += 10s;
  move("sub", "b");
  now += 10s;
  EXPECT_EQ(usage("a"), 0);
  EXPECT_EQ(usage("b"), 20);
  remove("sub");
  remove("sub/sam");
  now += 10s;
  ledger->close(bill, now);
  commit();
  now += 10s;
  EXPECT_EQ(usage("b"), 30);
  restart();
  EXPECT_EQ(usage("b"), 30);
  EXPECT_EQ(usage("root"), 30);
  EXPECT_FALSE(store.contains(raw(id("sub/sam"))));
}

TEST_F(Usage, TakesNoNoticeOfTheClockBeingSet) {
  start("a/ann", 1);
  for (const Duration jump : {Duration{5h}, Duration{-9h}}) {
    now += 10s + jump;
    ledger->allow_for_clock_change(jump);
  }
  commit();
  now += 10s;
  restart();
  EXPECT_EQ(usage("a"), 30);
}

TEST_F(Usage, CostsNothingWhileNothingRuns) {
  use("a/ann", 10);
  update();
  commit();
  EXPECT_EQ(ledger->next_update(), kNever);
  start("a/ann", 1);
  commit();
  const std::uint64_t generation = ledger->generation();
  EXPECT_EQ(update(), 1);
  EXPECT_LE(ledger->next_update(), now + settings.priority.period);
  EXPECT_EQ(ledger->generation(), generation);  // The ranking is as it was.
  EXPECT_FALSE(ledger->has_unsaved());
}

// Against the integral of each run, taken by itself.
TEST_F(Usage, IsTheDecayedSumOfAllRunsUnderRandomRestarts) {
  settings.shares.half_life = 1h;
  reconfigure();
  struct Run {
    Bill bill;
    Time start;
    Time end = kNever;
  };
  std::vector<Run> runs;
  std::mt19937 random(5);  // NOLINT(cert-msc51-cpp)
  const std::array users{"a/ann", "sub/sam", "b/bob"};
  for (int step = 0; step < 2000; ++step) {
    now += Duration{random() % 100'000};
    const auto dice = random() % 10;
    Run* some =
        runs.empty() ? nullptr : &runs[runs.size() - 1 - random() % std::min<std::size_t>(runs.size(), 9)];
    if (dice < 3) {
      runs.push_back(
          {start(users.at(random() % 3), 1 + random() % 64, 0.1 * double(1 + random() % 20)), now});
    } else if (dice == 3) {
      move("sub", random() % 2 == 0 ? "a" : "b");
    } else if (dice == 4) {
      restart();
      for (const Run& run : runs) {
        if (run.end == kNever) ledger->open(run.bill);
      }
      if (random() % 2 == 0) continue;  // The controller may die again before it commits.
    } else if (some != nullptr && some->end == kNever) {
      some->end = std::max(some->start, now - Duration{random() % 200'000});
      ledger->close(some->bill, some->end);
    }
    commit();
  }
  const double lambda = std::numbers::ln2 / 3600;
  const auto left_of = [&](Time time) { return std::exp(-lambda * in_seconds(now - std::min(time, now))); };
  std::map<AssociationId, double> expected;
  double total = 0;
  for (const Run& run : runs) {
    const double seconds = run.bill.draws[0].rate * (left_of(run.end) - left_of(run.start)) / lambda;
    expected[run.bill.association] += seconds;
    total += seconds;
  }
  for (const auto& [user, seconds] : expected) EXPECT_NEAR(ledger->raw_usage(user), seconds, seconds * 1e-9);
  EXPECT_NEAR(usage("a") + usage("b"), total, total * 1e-9);
  EXPECT_NEAR(usage("root"), total, total * 1e-9);
  EXPECT_NEAR(ledger->raw_usage(kQos), total, total * 1e-9);
}

TEST(Resets, FallAtLocalMidnight) {
  using namespace std::chrono;
  using enum model::UsageReset;
  const Time wednesday = sys_days{2030y / 11 / 6} + 23h;
  const UtcOffset utc = [](Time) { return 0s; };
  EXPECT_EQ(reset_after(wednesday, daily, utc), sys_days{2030y / 11 / 7});
  EXPECT_EQ(reset_after(wednesday, weekly, utc), sys_days{2030y / 11 / 10});
  EXPECT_EQ(reset_after(sys_days{2030y / 11 / 10}, weekly, utc), sys_days{2030y / 11 / 17});
  EXPECT_EQ(reset_after(wednesday, monthly, utc), sys_days{2030y / 12 / 1});
  EXPECT_EQ(reset_after(sys_days{2030y / 5 / 31}, quarterly, utc), sys_days{2030y / 7 / 1});
  EXPECT_EQ(reset_after(wednesday, yearly, utc), sys_days{2031y / 1 / 1});
  EXPECT_EQ(reset_after(wednesday, never, utc), kNever);

  const UtcOffset berlin = [](Time time) -> seconds {
    return time < sys_days{2030y / 10 / 27} + 1h ? 2h : 1h;
  };
  EXPECT_EQ(reset_after(sys_days{2030y / 10 / 26}, daily, berlin), sys_days{2030y / 10 / 27} - 2h);
  EXPECT_EQ(reset_after(sys_days{2030y / 10 / 27}, daily, berlin), sys_days{2030y / 10 / 28} - 1h);
}

TEST(Billing, FollowsTheManualsExamples) {
  using enum model::BillingRule;
  pb::Partition partition;
  EXPECT_EQ(billing_of({{"cpu", 3}, {"mem", 4096}}, partition, max), 3);
  for (const auto& [tres, price] : std::map<std::string, double>{
           {"cpu", 1}, {"mem", 0.25 / 1024}, {"gres/gpu", 2}, {"license/lica", 1.5}, {"license/b", 0.29}}) {
    pb::Partition::BillingWeight& weight = *partition.add_billing_weights();
    weight.set_tres(tres);
    weight.set_weight(price);
  }
  model::TresTotals job{{"cpu", 1}, {"mem", 8192}};
  EXPECT_EQ(billing_of(job, partition, sum), 3);
  EXPECT_EQ(billing_of(job, partition, max), 2);
  job["gres/gpu"] = job["license/lica"] = 1;
  EXPECT_EQ(billing_of(job, partition, sum), 6.5);
  EXPECT_EQ(billing_of(job, partition, max), 3.5);
  EXPECT_EQ(billing_of(job, partition, max_plus_gres), 5.5);
  EXPECT_EQ(billing_of({{"license/b", 100}}, partition, sum), 29);
  EXPECT_EQ(billing_of({{"license/licA", 2}}, partition, sum), 3);
}

}  // namespace
}  // namespace allot::sched
