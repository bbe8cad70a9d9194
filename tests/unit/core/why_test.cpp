// Seeded clusters and workloads, in which each suggestion that is followed must start its job. It is followed
// as a user would: the printed command is read by scontrol's parser and sent as the job's owner.

#include "unit/core/why.h"

#include <nlohmann/json.hpp>
#include <random>

#include <gtest/gtest.h>

#include "base/text.h"
#include "cli/slurm/scontrol/requests.h"
#include "cli/why/story.h"
#include "cli/words.h"
#include "model/job_facts.h"
#include "unit/core/scenario.h"

namespace allot::core {
namespace {

constexpr Uid kOwner{1000};

class SuggestionRun {
 public:
  explicit SuggestionRun(unsigned seed) : random_(seed), conf_(random_conf()), cluster_(conf_) {}

  // Returns the keys of the suggestions that were followed.
  std::multiset<std::string> run() {
    if (random_() % 2 == 0)
      act("reservation create a Duration=120 Nodes=n3 Users=user1000 in=" + pick({"0", "10"}));
    for (int steps = 0; steps < 60 && !testing::Test::HasFailure(); ++steps) {
      disturb();
      if (steps % 3 == 2) question_a_job();
    }
    return followed_;
  }

 private:
  std::string pick(const std::vector<std::string>& choices) { return choices[random_() % choices.size()]; }

  std::string random_conf() {
    std::string conf = "MinJobAge=2\nDefMemPerCPU=100\nLicenses=solver:3\n";
    conf += pick({"SelectTypeParameters=CR_Core_Memory\n", "SelectTypeParameters=CR_CPU_Memory\n"});
    conf += pick({"", "", "SchedulerType=sched/builtin\n", "SchedulerParameters=bf_max_job_test=2\n"});
    conf += pick({"", "PriorityType=priority/basic\n", "PriorityWeightAge=1000\nPriorityMaxAge=60\n",
                  "PriorityWeightJobSize=1000\nPriorityWeightPartition=100\n"});
    conf += pick({"", "", "PreemptType=preempt/partition_prio\nPreemptMode=REQUEUE\n"});
    for (int node = 1; node <= 5; ++node) {
      conf += fmt::format("NodeName=n{} CPUs={}", node, pick({"2", "4", "8"}));
      conf += " RealMemory=" + pick({"1000", "2000"});
      conf += node == 1 ? " Features=fast Gres=gpu:a:2,gpu:b:1\n"
                        : pick({"\n", " Features=fast\n", " Gres=gpu:b:4\n"});
    }
    conf += "PartitionName=all Nodes=ALL Default=YES MaxTime=" + pick({"60", "UNLIMITED"});
    conf += "\nPartitionName=some Nodes=n[1-3] PriorityJobFactor=2 PriorityTier=" + pick({"1", "2"});
    return conf + "\nPartitionName=staff Nodes=n[4-5] PriorityTier=3 AllowGroups=staff\n";
  }

  void act(const std::string& line) {
    log_ += "> " + line + "\n";
    log_ += play(cluster_, line);
  }

  void disturb() {
    const auto running = cluster_.running_scripts();
    const auto dice = random_() % 12;
    if (dice == 0) return act(pick({"node n2 drain", "node n2 resume"}));
    if (dice == 1) return act("pass " + pick({"0:30", "7"}));
    if (dice == 2 && random_() % 2 == 0) {
      return act(fmt::format("reservation create {} in={} Duration={} Nodes={} Users={}", pick({"a", "b"}),
                             pick({"0", "10"}), pick({"15", "120"}), pick({"n3", "n[1-2]", "n4"}),
                             pick({"user1000", "user1000 Flags=MAGNETIC", "root"})));
    }
    if (dice < 5 && !running.empty())
      return act(fmt::format("finish {}", running[random_() % running.size()]));
    std::string line = fmt::format("as {} submit", raw(kOwner));
    const std::vector<std::string> themes[] = {
        {"cpus=1", "cpus=3", "tasks=6", "nodes=2", "nodes=3 tasks=6", "nodes=2 contiguous", "exclusive"},
        {"", "", "", "gpus=2", "gres=gpu:a:2", "gres=gpu:1", "licenses=solver:2", "gpus-per-task=1"},
        {"", "mem=300", "mem=900"},
        {"", "time=5", "time=20", "time=50", "time=90", "time=50 time-min=10"},
        {"", "", "", "constraint=fast", "nodelist=n1", "partition=some", "partition=some,all",
         "reservation=a", "prefer=fast", "exclude=n[4-5]"},
        {"", "", "", "", "", "", "hold", "begin=900", "array=1-3", "array=1-3%1", "dependency=singleton",
         "nice=100"}};
    for (const auto& theme : themes) line += " " + pick(theme);
    act(line);
  }

  void follow(const std::string& command) {
    log_ += "# " + command + "\n";
    const std::vector<cli::Word> typed = cli::split_words(command).value();
    if (typed[1].text == "release") {
      followed_.insert("release");
      return act(fmt::format("as {} release {}", raw(kOwner), typed[2].text));
    }
    std::vector<std::string> words;
    for (const cli::Word& word : std::span(typed).subspan(2)) {
      words.push_back(word.text);
      followed_.insert(word.text.substr(0, word.text.find('=')));
    }
    const auto parsed = cli::scontrol::parse_job_update(cli::scontrol::parse_assignments(words));
    ASSERT_TRUE(parsed) << parsed.error().message;
    pb::Request request;
    pb::JobUpdate& update = *request.mutable_job_update() = parsed->update;
    if (update.patch().has_begin_ms()) update.mutable_patch()->set_begin_ms(to_ms(cluster_.now()));
    EXPECT_GE(cluster_.ask(request, kOwner).outcomes().changed(), 1) << command;
  }

  void question_a_job() {
    std::vector<pb::JobRecord> waiting;
    const pb::JobPage page = cluster_.queue();
    std::ranges::copy_if(page.jobs(), std::back_inserter(waiting),
                         [](const auto& job) { return job.state() == pb::PENDING; });
    if (waiting.empty()) return;
    const pb::JobRecord& job = waiting[random_() % waiting.size()];
    const std::string label =
        job.has_array_tasks()
            ? fmt::format("{}_{}", job.array_id(),
                          random_() % 2 == 0 ? job.array_tasks().front() : job.array_tasks().back())
            : model::job_label(job);
    const pb::Explanation found = ask_why(cluster_, label, kOwner).explanation();
    EXPECT_EQ(found.job().reason().code(), job.reason().code());
    for (const pb::Prospect& prospect : found.prospects()) {
      std::uint32_t nodes = 0;
      for (const pb::NodeFinding& finding : prospect.nodes()) nodes += finding.count();
      EXPECT_EQ(nodes, prospect.has_obstacle() ? 0 : prospect.node_count());
    }
    EXPECT_TRUE(ask_why(cluster_, "idle", kRoot).explanation().has_idleness());
    if (found.suggestions().empty()) return;

    const std::string before = play(cluster_, "queue") + tell_why(cluster_, label, kOwner);
    const auto json = nlohmann::json::parse(cli::why::to_json({.present = found, .now = cluster_.now()}));
    follow(json.at("suggestions").at(random_() % found.suggestions_size()).at("command"));
    EXPECT_EQ(ask_why(cluster_, label, kOwner).explanation().job().state(), pb::RUNNING)
        << conf_ << log_ << before << play(cluster_, "queue") << tell_why(cluster_, label, kOwner);
  }

  std::mt19937 random_;
  std::string conf_;
  ModelCluster cluster_;
  std::string log_;
  std::multiset<std::string> followed_;
};

TEST(Why, EverySuggestionStartsTheJob) {
  const char* wanted = std::getenv("ALLOT_TEST_SEEDS");  // For a longer search.
  const unsigned seeds = wanted == nullptr ? 50 : std::stoul(wanted);
  std::multiset<std::string> followed;
  for (unsigned seed = 0; seed < seeds && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    followed.merge(SuggestionRun(seed).run());
  }
  for (const char* key : {"MinMemoryNode", "CPUsPerTask", "NumTasks", "NumNodes", "GPUs", "Gres", "Licenses",
                          "TimeLimit", "Partition", "Features", "ReqNodeList", "Exclusive", "ReservationName",
                          "StartTime", "Dependency", "ArrayTaskThrottle", "release"}) {
    EXPECT_TRUE(followed.contains(key)) << key << " was never tried";
  }
}

TEST(Why, ACrashLosesOnlyTheReasonsSinceTheLastRound) {
  ModelCluster cluster("NodeName=n1 CPUs=1\nPartitionName=main Nodes=ALL Default=YES\n");
  for (const char* line : {"submit", "submit", "pass 12", "restart", "pass 3", "finish 1"})
    play(cluster, line);
  EXPECT_EQ(tell_why(cluster, "2", kRoot),
            "Job 2 is running.\n"
            "It started at 18:01 on n1, after waiting 15 min:\n"
            "  13 min  for resources\n"
            "  2 min   in the queue while the controller was restarting\n");
}

TEST(Why, WaitsOfAStartedJobOutlastARestart) {
  ModelCluster cluster("NodeName=n1 CPUs=1\nPartitionName=main Nodes=ALL Default=YES\n");
  for (const char* line :
       {"submit", "submit", "submit", "pass 2", "finish 1", "pass 9", "finish 2", "restart"})
    play(cluster, line);
  EXPECT_EQ(tell_why(cluster, "3", kRoot),
            "Job 3 is running.\n"
            "It started at 17:57 on n1, after waiting 11 min:\n"
            "  9 min  for resources\n"
            "  2 min  for its turn in the order of priority\n");
}

// Job 3 is held with job 2, is released with it, and is held again when that starts.
TEST(Why, PutsWaitsDownToTheLimitsThatCausedThem) {
  ModelCluster cluster(
      "AccountingStorageEnforce=limits\nDefMemPerCPU=1\nNodeName=n1 CPUs=2 RealMemory=2\n"
      "PartitionName=main Nodes=ALL Default=YES\n");
  for (const char* line : {"sacctmgr add account lab grpjobs=1", "sacctmgr add user user1,user2 account=lab",
                           "sacctmgr add user user3 account=root", "as 1 submit", "pass 1",
                           "as 1 submit cpus=2", "pass 2", "as 2 submit cpus=2", "as 3 submit", "pass 4",
                           "finish 1", "pass 8", "finish 4", "pass 16", "finish 2"})
    ASSERT_EQ(play(cluster, line), "") << line;
  EXPECT_EQ(tell_why(cluster, "2", kRoot),
            "Job 2 completed at 18:17.\n"
            "It started at 18:01 on n1, after waiting 14 min:\n"
            "  8 min  for resources\n"
            "  6 min  for room under an account's limit\n");
  EXPECT_EQ(tell_why(cluster, "3", kRoot),
            "Job 3 is running.\n"
            "It started at 18:17 on n1, after waiting 28 min:\n"
            "  20 min  for room under an account's limit\n"
            "  8 min   for its turn in the order of priority\n");
}

TEST(Why, TellsOfAPartitionThatHasGoneOrClosed) {
  const std::string kept = "NodeName=n1 CPUs=1\nPartitionName=main Nodes=ALL Default=YES\n";
  ModelCluster cluster(kept + "PartitionName=old Nodes=ALL\nPartitionName=shut Nodes=ALL\n");
  for (const char* line : {"submit", "submit partition=old", "submit partition=shut"}) play(cluster, line);
  cluster.restart(kept + "PartitionName=shut Nodes=ALL State=INACTIVE\n");
  play(cluster, "finish 1");
  EXPECT_EQ(
      tell_why(cluster, "2", kRoot),
      "Job 2 waits because partition old no longer exists.\nIt would start now with --partition=main.\n");
  EXPECT_EQ(tell_why(cluster, "3", kRoot),
            "Job 3 waits for a partition that is inactive.\nPartition shut is inactive.\n"
            "It would start now with --partition=main.\n");
}

}  // namespace
}  // namespace allot::core
