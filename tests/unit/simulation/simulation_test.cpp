// A short share of the fault simulation. scripts/simulate-faults runs the whole.

#include <unistd.h>

#include <gmock/gmock.h>

#include "base/site_program.h"
#include "simulation/run.h"

namespace allot::simulation {
namespace {

constexpr std::uint64_t kSeeds = 200;

TEST(FaultSimulation, BreaksNoPromise) {
  Counts counts;
  for (std::uint64_t seed = 1; seed <= kSeeds; ++seed) {
    const Outcome outcome = run({.seed = seed});
    ASSERT_FALSE(outcome.violation) << outcome.violation->check << ": " << outcome.violation->detail
                                    << "\nsee: " SIMULATE_FAULTS " --trace --seed " << seed;
    for (const auto& [what, count] : outcome.counts) counts[what] += count;
  }
  for (const char* what : {"commits of a deposed leader refused", "fences", "requeues", "requeues withdrawn",
                           "overlaps without fencing", "syncs failed yet stored"})
    EXPECT_GT(counts[what], 0) << "the faults no longer bring about any " << what;
}

// Hash tables and addresses differ from one process to the next.
TEST(FaultSimulation, RepeatsExactlyInAnotherProcess) {
  constexpr std::uint64_t kRepeated = 20;
  std::uint64_t digest = 0;
  for (std::uint64_t seed = kRepeated; seed > 0; --seed) digest += run({.seed = seed}).digest;
  SiteProgram program{.path = SIMULATE_FAULTS, .arguments = {"--runs", std::to_string(kRepeated)}};
  for (char** each = environ; *each != nullptr; ++each) program.variables.emplace_back(*each);  // For QEMU.
  const auto printed = read_site_program(program, 4096);
  ASSERT_TRUE(printed) << printed.error().message;
  EXPECT_THAT(*printed, testing::HasSubstr(fmt::format("digest {:016x}", digest)));
}

// The flaws that only rare faults bring out are left to scripts/break-safeguards.
TEST(FaultSimulation, CatchesFlawsAndRepeatsTheFailure) {
  for (const Flaw flaw : {Flaw::store_ignores_lease, Flaw::acts_before_commit, Flaw::survives_failed_commit,
                          Flaw::retries_with_new_key, Flaw::fence_kills_nothing}) {
    Plan plan{.seed = 0, .flaw = flaw};
    Outcome outcome;
    while (!outcome.violation && ++plan.seed <= kSeeds) outcome = run(plan);
    ASSERT_TRUE(outcome.violation) << "flaw " << static_cast<int>(flaw);
    EXPECT_EQ(run(plan).digest, outcome.digest);
  }
}

}  // namespace
}  // namespace allot::simulation
