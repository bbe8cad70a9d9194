#include <gmock/gmock.h>

#include "base/time.h"
#include "cli/slurm/scancel/settings.h"
#include "cli/slurm/scontrol/requests.h"
#include "model/selector.h"

namespace allot::cli {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Words = std::vector<std::string>;

template <typename T>
std::string why_refused(const Result<T>& result) {
  return result ? "accepted" : result.error().message;
}

Result<pb::JobUpdate> job_update(const Words& words) {
  ALLOT_ASSIGN(auto parsed, scontrol::parse_job_update(scontrol::parse_assignments(words)));
  return parsed.update;
}

Result<pb::NodeUpdate> node_update(const Words& words) {
  return scontrol::parse_node_update(scontrol::parse_assignments(words));
}

TEST(Scancel, SortsTargets) {
  const auto targets = scancel::parse_targets(Words{"1,2_[3,5]", "4.batch", "4.0,4+1.extern"}).value();
  ASSERT_EQ(targets.jobs.size(), 2);
  EXPECT_EQ(targets.jobs[1].tasks(), "3,5");
  EXPECT_EQ(targets.batch_steps.at(0).id(), 4);
  EXPECT_FALSE(targets.batch_steps.at(0).has_step());
  ASSERT_EQ(targets.other_steps.size(), 2);
  EXPECT_EQ(model::selector_label(targets.other_steps[0]), "4.0");
  EXPECT_EQ(model::selector_label(targets.other_steps[1]), "4+1.extern");
  for (const char* id : {"", ",", "0", "x", "1_x", "1.x", "1.0.0"}) {
    EXPECT_THAT(why_refused(scancel::parse_targets(Words{id})), HasSubstr("Invalid job id")) << id;
  }
}

TEST(Scancel, AnEmptyFilterNeverMatchesEverything) {
  for (const char* option : {"-u", "-p", "-w", "-t", "-A"}) {
    scancel::Settings settings;
    EXPECT_THAT(why_refused(scancel::option_table().parse(Words{"--me", option, ""}, settings)),
                HasSubstr("empty"));
  }
}

TEST(ScontrolKeywords, MayBeShortenedWhileInNoDoubt) {
  struct Named {
    std::string_view name;
  };
  constexpr Named kRows[] = {{"requeuehold"}, {"requeue"}, {"resume"}, {"quit|exit"}};
  const auto find = [&](std::string_view word) { return scontrol::find_keyword<Named>(kRows, word); };
  EXPECT_EQ(find("REQ"), &kRows[1]);
  EXPECT_EQ(find("requeueh"), &kRows[0]);
  EXPECT_EQ(find("ex"), &kRows[3]);
  EXPECT_EQ(find("re"), nullptr);
  EXPECT_EQ(find(""), nullptr);
}

TEST(ScontrolJobUpdate, FillsOnlyWhatIsNamed) {
  const pb::JobUpdate update =
      job_update({"job", "7_2,8", "part=gpu", "Dependency=", "Nice", "MinMemoryNode=6G"}).value();
  EXPECT_EQ(update.filter().jobs_size(), 2);
  pb::JobRequest expected;
  expected.set_partitions("gpu");
  expected.set_dependency("");
  expected.set_nice(100);
  expected.mutable_resources()->set_memory_per_node_mib(6144);
  EXPECT_EQ(update.patch().SerializeAsString(), expected.SerializeAsString());
}

TEST(ScontrolJobUpdate, EveryKeyTakesSomeValue) {
  for (const std::string_view key : scontrol::job_key_names()) {
    const auto takes = [&](const char* value) {
      return job_update({"JobId=1", "Comment=c", fmt::format("{}={}", key, value)}).has_value();
    };
    EXPECT_TRUE(takes("1") || takes("now") || takes("END") || takes("/tmp")) << key;
  }
}

TEST(ScontrolJobUpdate, TimeLimitsAreAbsoluteOrRelative) {
  EXPECT_EQ(job_update({"JobId=1", "TimeLimit+=1:00:00"})->time_limit_change_minutes(), 60);
  EXPECT_EQ(job_update({"JobId=1", "timelimit-=1"})->time_limit_change_minutes(), -1);
  EXPECT_EQ(job_update({"JobId=1", "TimeLimit=+5"})->time_limit_change_minutes(), 5);
  EXPECT_EQ(job_update({"JobId=1", "TimeLimit=-1"})->patch().time_limit_minutes(), kUnlimited);
  EXPECT_THAT(why_refused(job_update({"JobId=1", "TimeLimit+="})), HasSubstr("Invalid TimeLimit value"));
}

TEST(ScontrolJobUpdate, ANamePicksJobsUnlessAnIdDoes) {
  const pb::JobUpdate by_name = job_update({"JobName=a", "Comment=c"}).value();
  EXPECT_THAT(by_name.filter().names(), ElementsAre("a"));
  EXPECT_FALSE(by_name.patch().has_name());
  EXPECT_EQ(job_update({"Name=a", "JobId=1"})->patch().name(), "a");
}

TEST(ScontrolJobUpdate, Refusals) {
  EXPECT_EQ(why_refused(job_update({"JobId=1"})), "No changes specified");
  EXPECT_THAT(why_refused(job_update({"JobId=", "Comment=c"})), HasSubstr("Invalid job id specified"));
  EXPECT_THAT(why_refused(job_update({"JobId=1", "Time=5"})), HasSubstr("not supported: Time=5"));
  EXPECT_THAT(why_refused(job_update({"JobId=1", "Nice+=5"})), HasSubstr("not supported: Nice+=5"));
  EXPECT_THAT(why_refused(job_update({"JobId=1", "Comment"})), HasSubstr("Invalid input: Comment"));
  EXPECT_THAT(why_refused(job_update({"JobId=1", "NumTasks=x"})), HasSubstr("Invalid NumTasks value: x"));
}

TEST(ScontrolNodeUpdate, ReadsStatesAndText) {
  const pb::NodeUpdate update = node_update({"node=n[1-2]", "state=drained", "Reason=\"new disk\""}).value();
  EXPECT_EQ(update.nodes(), "n[1-2]");
  EXPECT_EQ(update.transition(), pb::NodeUpdate::DRAIN);
  EXPECT_EQ(update.reason(), "new disk");
  EXPECT_THAT(why_refused(node_update({"NodeName=n1", "State=POWER_UP"})), HasSubstr("Valid states are"));
  EXPECT_THAT(why_refused(node_update({"NodeName=n1", "Gres=gpu:1"})), HasSubstr("not supported"));
}

TEST(ScontrolJobAction, NeverActsWithoutNamingJobs) {
  const auto requeue = [](const Words& words) {
    return scontrol::parse_job_action(pb::JobAction::REQUEUE, words);
  };
  EXPECT_TRUE(requeue({"incomplete", "1,2", "JobId=3"})->only_incomplete());
  EXPECT_THAT(requeue({"name=a"}).value().filter().names(), ElementsAre("a"));
  for (const Words& words : {Words{"Incomplete"}, {""}, {"JobId="}, {"1.0"}, {"1", "JobName=a"}}) {
    EXPECT_THAT(why_refused(requeue(words)), HasSubstr("Invalid job id specified"));
  }
}

}  // namespace
}  // namespace allot::cli
