// Seeded streams of reservations, jobs and crashes, checked against the records alone.

#include <random>

#include <gtest/gtest.h>

#include "base/hostlist.h"
#include "model/job_facts.h"
#include "unit/core/scenario.h"

namespace allot::core {
namespace {

constexpr std::uint32_t kCpusOfEachNode = 4;
constexpr const char* kBookedCluster = R"(
DefMemPerCPU=100
SelectTypeParameters=CR_Core_Memory
SlurmdTimeout=0
MinJobAge=1
Licenses=solver:4
NodeName=n[1-4] CPUs=4 RealMemory=1000
PartitionName=all Nodes=ALL Default=YES
PartitionName=two Nodes=n[3-4]
)";

class RandomReservations : public testing::TestWithParam<unsigned> {
 protected:
  std::string pick(const std::vector<std::string>& choices) { return choices[random_() % choices.size()]; }
  std::string some_name() { return pick({"a", "b", "c"}); }

  // No choice lets a job stand on what another reservation has.
  std::string some_change() {
    std::string line = "reservation ";
    if (random_() % 2 == 0) {
      line += "update " + some_name() + " ";
      return line + pick({"Duration+=7", "Duration-=4", "in=0", "Skip", "Users=user6", "Flags=magnetic"});
    }
    line += "create " + some_name() + " Users=user5 ";
    line += pick({"in=0 ", "in=3 ", "in=12 "});
    line += pick({"Duration=6 ", "Duration=25 "});
    line += pick({"Nodes=n1", "Nodes=n[2-3]", "NodeCnt=2", "CoreCnt=5", "Nodes=n[3-4] CoreCnt=4"});
    return line + pick({"", "", " Flags=hourly", " Flags=magnetic", " Flags=purge_comp", " Licenses=solver:2",
                        " Flags=no_hold_jobs_after"});
  }

  // These may leave a job on what is reserved for others.
  std::string some_upheaval() {
    const std::string job = std::to_string(1 + random_() % 40);
    const std::string node = pick({"n1", "n2", "n3", "n4"});
    const std::string update = "reservation update " + some_name() + " ";
    return pick(
        {update + "Flags=" + pick({"overlap", "maint", "flex", "ignore_jobs", "replace", "any_nodes"}),
         update + pick({"Nodes=ALL", "Nodes=", "Nodes+=" + node, "NodeCnt=1", "CoreCnt=2", "until=0"}),
         update + pick({"AllowedPartitions=two", "PartitionName=two", "Licenses=solver:3"}),
         "reservation create c in=20 Duration=30 Nodes=n4 Users=root Flags=time_float,overlap",
         "node " + node + pick({" drain", " down", " resume"}),
         pick({"requeue ", "suspend ", "resume ", "cancel "}) + job,
         "update " + job + " reservation=" + pick({"", some_name()})});
  }

  std::string some_submission() {
    std::string line = "as 5 submit ";
    line += pick({"cpus=1 ", "cpus=3 ", "tasks=6 ", "exclusive ", "licenses=solver:2 ", "array=1-3 "});
    line += pick({"time=2 ", "time=10 ", "time=40 ", "time=5 partition=two,all "});
    return line + pick({"", "reservation=" + some_name(), "reservation=a,b"});
  }

  void step() {
    const auto running = cluster_.running_scripts();
    const auto dice = random_() % 12;
    if (random_() % 10 == 0)
      cluster_.crash_at(random_() % 2 == 0 ? ModelCluster::Crash::before_commit
                                           : ModelCluster::Crash::after_commit);
    if (dice < 2 && !running.empty()) return cluster_.finish(running[random_() % running.size()], 0);
    const std::string line =
        dice < 5 ? some_change()
        : dice < 9
            ? some_submission()
            : pick({"pass 1:30", "pass 4:00", "pass 13:00", "restart", "reservation delete " + some_name()});
    carry_out(line);
  }

  void carry_out(const std::string& line) { transcript_ += "> " + line + "\n" + play(cluster_, line); }

  std::vector<pb::Reservation> reservations() {
    pb::Request request;
    request.mutable_cluster_query()->set_with_reservations(true);
    const pb::Reply reply = cluster_.ask(request);
    return {reply.cluster_view().reservations().begin(), reply.cluster_view().reservations().end()};
  }

  void check_who_runs_where() {
    std::map<std::pair<std::string, std::string>, std::uint32_t> unused;  // By reservation and node.
    std::map<std::string, std::uint32_t> taken;                           // By node.
    for (const pb::Reservation& each : reservations()) {
      if (from_ms(each.start_ms()) > cluster_.now()) continue;
      const std::vector<std::string> nodes = expand_hostlist(each.nodes()).value();
      for (int place = 0; place < std::ssize(nodes); ++place) {
        const std::uint32_t cpus = each.cores().empty() ? kCpusOfEachNode : each.cores(place);
        unused[{each.name(), nodes[place]}] = cpus;
        taken[nodes[place]] += cpus;
      }
    }
    const pb::JobPage page = cluster_.queue();
    for (const pb::JobRecord& job : page.jobs()) {
      if (job.state() != pb::RUNNING) continue;
      const bool is_inside = !job.reservation().empty() && !job.has_reservation_cutoff_ms();
      for (const pb::NodeShare& share : job.allocation().shares()) {
        if (!is_inside) {
          taken[share.node()] += share.cpus();
          continue;
        }
        std::uint32_t& left = unused[{job.reservation(), share.node()}];
        ASSERT_LE(share.cpus(), left) << "job " << job.id() << " overruns its reservation";
        left -= share.cpus();
      }
    }
    for (const auto& [node, cpus] : taken) ASSERT_LE(cpus, kCpusOfEachNode) << "a job intrudes on " << node;
  }

  // Once the reservations are over and the jobs that they held are released, every job runs.
  void expect_all_to_drain() {
    cluster_.crash_at(ModelCluster::Crash::none);
    for (const pb::Reservation& each : reservations()) {
      const bool floats = (each.flags() & pb::Reservation::TIME_FLOAT) != 0;
      play(cluster_, floats ? "reservation delete " + each.name()
                            : "reservation update " + each.name() + " Flags-=hourly");
    }
    for (const char* node : {"n1", "n2", "n3", "n4"}) play(cluster_, fmt::format("node {} resume", node));
    cluster_.pass(std::chrono::hours{24});
    ASSERT_EQ(play(cluster_, "reservations"), "") << transcript_;
    const pb::JobPage page = cluster_.queue();
    for (const pb::JobRecord& job : page.jobs())
      play(cluster_, (job.state() == pb::SUSPENDED ? "resume " : "release ") + model::job_label(job));
    cluster_.pass(std::chrono::hours{24});
    EXPECT_EQ(play(cluster_, "queue"), "") << transcript_;
  }

  std::mt19937 random_{GetParam()};
  ModelCluster cluster_{kBookedCluster};
  std::string transcript_;
};

TEST_P(RandomReservations, KeepOutsidersOutAndStrandNoJob) {
  for (int steps = 0; steps < 150 && !HasFailure(); ++steps) {
    step();
    check_who_runs_where();
  }
  ASSERT_FALSE(HasFailure()) << transcript_ << play(cluster_, "reservations") << play(cluster_, "queue");
  expect_all_to_drain();
}

TEST_P(RandomReservations, StrandNoJobWhateverIsDoneToThem) {
  for (int steps = 0; steps < 100 && !HasFailure(); ++steps) {
    step();
    carry_out(some_upheaval());
  }
  expect_all_to_drain();
}

// ALLOT_TEST_SEEDS asks for a longer search.
unsigned reservation_seeds() {
  const char* wanted = std::getenv("ALLOT_TEST_SEEDS");
  return wanted == nullptr ? 15 : std::stoul(wanted);
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomReservations, testing::Range(0U, reservation_seeds()));

}  // namespace
}  // namespace allot::core
