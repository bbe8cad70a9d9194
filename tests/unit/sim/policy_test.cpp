// The scheduler, set up as each textbook policy, against that policy's definition.

#include "sim/policy.h"

#include <random>

#include "unit/sim/traces.h"

namespace allot::sim {
namespace {

constexpr int kPoolSize = 16;

struct PlainJob {
  int submit;
  int run;
  int cpus;
  int limit;
  int start = -1;
};

// Times are close together, so that ends and submissions often fall in one second.
std::vector<PlainJob> random_jobs(unsigned seed) {
  std::mt19937 random(seed);
  const auto up_to = [&](int most) { return static_cast<int>(random() % static_cast<unsigned>(most)) + 1; };
  std::vector<PlainJob> jobs;
  for (int submit = 0; jobs.size() < 60; submit += up_to(8) - 1) {
    const int limit = up_to(40);
    jobs.push_back({submit, std::min(up_to(50), limit), up_to(up_to(kPoolSize)), limit});
  }
  return jobs;
}

// One pass of a policy. Each job in turn is given the first gap that holds its whole time limit.
void start_what_may(std::vector<PlainJob>& jobs, const Policy& policy, int now) {
  std::vector<int> busy(4000);  // By second from now.
  const auto hold = [&](const PlainJob& job, int from) {
    for (int at = std::max(from, 0); at < from + job.limit; ++at) busy.at(at) += job.cpus;
  };
  for (const PlainJob& job : jobs) {
    if (job.start >= 0 && job.start + job.run > now) hold(job, job.start - now);
  }
  std::uint32_t planned = 0;
  for (PlainJob& job : jobs) {
    if (job.start >= 0 || job.submit > now) continue;
    int from = 0;
    for (int at = 0; at < from + job.limit; ++at) from = busy.at(at) + job.cpus > kPoolSize ? at + 1 : from;
    if (from > 0 && !policy.backfill) return;
    if (from == 0) job.start = now;
    if (from == 0 || planned++ < policy.plan_depth) hold(job, from);
  }
}

std::vector<int> starts_by_definition(std::vector<PlainJob> jobs, const Policy& policy) {
  for (int now = 0; std::ranges::count(jobs, -1, &PlainJob::start) > 0; ++now) {
    const auto is_event = [&](const PlainJob& job) {
      return job.submit == now || (job.start >= 0 && job.start + job.run == now);
    };
    if (std::ranges::any_of(jobs, is_event)) start_what_may(jobs, policy, now);
  }
  std::vector<int> starts;
  std::ranges::transform(jobs, std::back_inserter(starts), &PlainJob::start);
  return starts;
}

std::vector<int> starts_in_replay(const std::vector<PlainJob>& jobs, const Policy& policy,
                                  std::uint32_t processors) {
  std::string text;
  for (int number = 0; const PlainJob& job : jobs)
    text += swf_record(++number, job.submit, job.run, job.cpus, job.limit);
  std::vector<int> starts;
  for (const Outcome& outcome : replay(trace_of(text), setup_for(policy, processors))) {
    EXPECT_EQ(outcome.fate, Fate::completed);
    EXPECT_EQ(outcome.run.count(), jobs[starts.size()].run);
    starts.push_back(static_cast<int>(outcome.start.count()));
  }
  return starts;
}

TEST(Policy, StartsEachJobWhenItsDefinitionDoes) {
  for (const Policy& policy : kPolicies) {
    for (unsigned seed = 1; seed <= 10; ++seed) {
      const std::vector<PlainJob> jobs = random_jobs(seed);
      EXPECT_EQ(starts_in_replay(jobs, policy, kPoolSize), starts_by_definition(jobs, policy))
          << policy.name << ", seed " << seed;
    }
  }
}

TEST(Policy, APoolMayBeLargerThanANode) {
  const std::vector<PlainJob> jobs{{0, 10, 70'000, 10}, {0, 10, 30'000, 10}, {0, 10, 100'000, 10}};
  EXPECT_THAT(starts_in_replay(jobs, kPolicies[1], 100'000), testing::ElementsAre(0, 0, 10));
}

}  // namespace
}  // namespace allot::sim
