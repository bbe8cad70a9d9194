#include "config/load.h"
#include "sim/summary.h"
#include "unit/sim/traces.h"

namespace allot::sim {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::string_view kColumns =
    "JobID|User|Partition|Submit|Eligible|ElapsedRaw|TimelimitRaw|ReqTRES\n";

class SiteReplay {
 public:
  SiteReplay(std::string_view slurm_conf, std::string_view rows,
             std::map<std::string, std::string> moves = {})
      : trace_(trace_of(fmt::format("{}{}", kColumns, rows))) {
    auto loaded = config::load_text(fmt::format("SelectTypeParameters=CR_CPU\n{}", slurm_conf));
    if (!loaded) throw std::invalid_argument(loaded.error().message);
    const sim::Setup setup{.config = std::move(loaded->config), .moves = std::move(moves)};
    outcomes_ = replay(trace_, setup);
    summary = summarise(trace_, setup, outcomes_);
  }

  std::vector<std::string> story() const {
    std::vector<std::string> lines;
    lines.reserve(outcomes_.size());
    for (const Outcome& job : outcomes_) {
      lines.push_back(job.has_run() ? fmt::format("{} {}-{} in {}", fate_name(job.fate), job.start.count(),
                                                  job.end.count(), job.partition)
                                    : fmt::format("{}: {}", fate_name(job.fate), job.cause));
    }
    return lines;
  }

  Summary summary;

 private:
  Trace trace_;
  std::vector<Outcome> outcomes_;
};

TEST(Replay, CountsWaitsAndUseByUserAndPartition) {
  const SiteReplay site(
      "GresTypes=gpu\nNodeName=c CPUs=4\nNodeName=g CPUs=4 Gres=gpu:2\n"
      "PartitionName=cpu Nodes=c Default=YES AllowGroups=staff\nPartitionName=gpu Nodes=g",
      "1|ann|gpu|0|0|100|5|cpu=1,gres/gpu=2,node=1\n"
      "2|bob|gpu|0|0|100|5|cpu=1,gres/gpu=1,node=1\n"
      "3|bob||0|50|100|5|cpu=4\n");
  EXPECT_THAT(site.story(),
              ElementsAre("completed 0-100 in gpu", "completed 100-200 in gpu", "completed 50-150 in cpu"));
  const Summary& summary = site.summary;
  EXPECT_EQ(summary.overall.cpu_utilisation, 600.0 / (8 * 200));
  EXPECT_EQ(summary.overall.gpu_utilisation, 0.75);
  EXPECT_EQ(summary.by_user.at("bob").waits->mean, Seconds{50});
  EXPECT_EQ(summary.by_user.at("bob").mean_bounded_slowdown, 1.5);
  EXPECT_EQ(summary.by_partition.at("gpu").waits->longest, Seconds{100});
  EXPECT_EQ(summary.by_partition.at("cpu").cpu_utilisation, 0.5);
  EXPECT_EQ(summary.by_partition.at("cpu").gpu_utilisation, std::nullopt);
}

TEST(Replay, TellsWhyJobsDidNotRun) {
  const SiteReplay site("NodeName=n CPUs=4\nPartitionName=main Nodes=n MaxTime=10 DefaultTime=1",
                        "1|ann|gone|0|0|100|5|cpu=1\n"
                        "2|ann|old|0|0|100|Partition_Limit|cpu=1\n"
                        "3|ann|main|0|0|100|11|cpu=1\n"
                        "4|ann|gone|0|0|100|5|cpu=1\n"
                        "5|ann|main|0|900|60|1|cpu=1\n",
                        {{"old", "main"}, {"main", "unused"}});
  EXPECT_THAT(site.story(), ElementsAre(HasSubstr("refused: Invalid partition"), "timed out 0-60 in main",
                                        "never started: PartitionTimeLimit", HasSubstr("refused"),
                                        "completed 900-960 in main"));
  ASSERT_EQ(site.summary.setbacks.size(), 2);
  EXPECT_EQ(site.summary.setbacks[0].jobs, 2);
  EXPECT_THAT(site.summary.setbacks[1].first_detail, HasSubstr("allows 10"));
  EXPECT_FALSE(site.summary.by_partition.at("gone").waits);
}

SiteReplay preempted_by(std::string_view mode) {
  return {fmt::format("PreemptType=preempt/partition_prio\nPreemptMode={}\nNodeName=n CPUs=4\n"
                      "PartitionName=low Nodes=n\nPartitionName=high Nodes=n PriorityTier=2",
                      mode),
          "1|ann|low|0|0|1000|60|cpu=4\n"
          "2|bob|high|400|400|300|60|cpu=4\n"};
}

TEST(Replay, ASuspendedJobCarriesOnAndARequeuedOneBeginsAgain) {
  const SiteReplay suspended = preempted_by("SUSPEND,GANG");
  EXPECT_THAT(suspended.story(), ElementsAre("completed 0-1300 in low", "completed 400-700 in high"));
  EXPECT_EQ(suspended.summary.overall.cpu_utilisation, 1);
  EXPECT_EQ(suspended.summary.overall.preempted, 1);

  const SiteReplay requeued = preempted_by("REQUEUE");
  EXPECT_THAT(requeued.story(), ElementsAre("completed 700-1700 in low", "completed 400-700 in high"));
  EXPECT_EQ(requeued.summary.by_user.at("ann").waits->longest, Seconds{700});
  EXPECT_EQ(requeued.summary.overall.cpu_utilisation, 1);
  EXPECT_EQ(requeued.summary.overall.preempted, 1);

  EXPECT_THAT(preempted_by("CANCEL").story(),
              ElementsAre("preempted 0-400 in low", "completed 400-700 in high"));
}

}  // namespace
}  // namespace allot::sim
