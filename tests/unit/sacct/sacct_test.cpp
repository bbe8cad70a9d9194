#include "base/timestamp.h"
#include "unit/sacct/fixture.h"

namespace allot::cli::sacct {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST(SacctQuery, TheWindowDependsOnJobsAndStates) {
  EXPECT_THAT(format_iso_timestamp(from_ms(query_for("-X").from_ms())), testing::EndsWith("T00:00:00"));
  EXPECT_FALSE(query_for("-X").has_until_ms());
  EXPECT_EQ(query_for("-j1").from_ms(), 0);
  EXPECT_EQ(query_for("-j1 -sR").from_ms(), 0);
  EXPECT_EQ(query_for("-sR").from_ms(), kNow);
  EXPECT_EQ(query_for("-sR -Snow-60").until_ms(), kNow - kMinute + 999);
  EXPECT_FALSE(query_for("-Snow-60").has_until_ms());
}

TEST(SacctQuery, UsersSeeTheirOwnJobsUnlessTheyAskForOthers) {
  EXPECT_THAT(query_for("-X").filter().uids(), ElementsAre(1000));
  EXPECT_THAT(query_for("-a -u0").filter().uids(), ElementsAre(0));
  EXPECT_THAT(query_for("-u0 -a").filter().uids(), IsEmpty());
  EXPECT_THAT(query_for("-j1").filter().uids(), IsEmpty());
  EXPECT_THAT(query_for("-X", kRoot).filter().uids(), IsEmpty());
}

TEST_F(SacctTest, JobsOfSeveralClustersMayShareAnId) {
  reply_.set_cluster("west");
  add(1, pb::COMPLETED);
  earlier_pages_.push_back(reply_);
  reply_.set_cluster("east");
  add(2, pb::PENDING).set_submit_ms(kNow - 20 * kMinute);
  EXPECT_EQ(show("-nPX -o JobID,Cluster"), "2|east\n1|east\n1|west\n");
}

TEST(SacctAmounts, AreWrittenAsSlurmWritesThem) {
  EXPECT_EQ(scaled(1536, Unit::mega, {}), "1.50G");
  EXPECT_EQ(scaled(8000, Unit::mega, {}), "8000M");
  EXPECT_EQ(scaled(3'289'088, Unit::one, {}), "3212K");
  EXPECT_EQ(scaled(2048, Unit::mega, {.convert = false}), "2048M");
  EXPECT_EQ(scaled(200, Unit::mega, {.forced = Unit::giga, .convert = false}), "0.20G");
  EXPECT_EQ(scaled(200, Unit::mega, {.forced = Unit::kilo}), "204800K");
  EXPECT_EQ(cpu_time_text(0), "00:00:00");
  EXPECT_EQ(cpu_time_text(61'486'000), "01:01.486");
  EXPECT_EQ(cpu_time_text(3'723'500'000), "01:02:03");
}

TEST_F(SacctTest, LaysOutColumns) {
  add(1, pb::RUNNING);
  EXPECT_EQ(show("-Xn -o jobid%3,jobname,user%-6,elapsed%4,stat%0"),
            "  1 simulatio+ alice  00:09:00 RUNNING \n");
  EXPECT_EQ(show("-X -o partition%4,jobid"), "Part JobID        \n---- ------------ \n     1            \n");
  EXPECT_EQ(show("-Xp --delimiter=<> -o user -b"),
            "User<>JobID<>State<>ExitCode<>\nalice<>1<>RUNNING<>0:0<>\n");
}

TEST_F(SacctTest, EveryListedFieldCanBeAskedForByName) {
  add(1, pb::COMPLETED).mutable_batch_result()->set_max_rss_kib(10);
  add(2, pb::PENDING);
  for (const Field& field : all_fields()) {
    const std::string text = show(fmt::format("-P -o {}", to_lower(field.name)));
    EXPECT_THAT(text, testing::StartsWith(fmt::format("{}\n", field.name)));
    EXPECT_EQ(std::ranges::count(text, '\n'), 4);
  }
}

TEST_F(SacctTest, TheBatchStepHasItsOwnOutcome) {
  add(1, pb::FAILED).mutable_batch_result()->set_signal(9);
  pb::JobRecord& trapped = add(2, pb::CANCELLED);
  trapped.set_interrupted(true);
  trapped.set_cancelled_by(7);
  trapped.mutable_batch_result()->set_exit_code(3);
  add(3, pb::TIMEOUT).set_completing(true);
  add(4, pb::NODE_FAIL);
  EXPECT_EQ(show("-nPb"),
            "1|FAILED|0:9\n1.batch|CANCELLED|0:9\n2|CANCELLED by 7|0:0\n2.batch|FAILED|3:0\n"
            "3|TIMEOUT|0:0\n3.batch|RUNNING|0:0\n4|NODE_FAIL|0:0\n4.batch|CANCELLED|\n");
}

TEST_F(SacctTest, TheBatchStepHoldsTheFirstNode) {
  pb::JobRecord& job = add(1, pb::COMPLETED);
  job.mutable_batch_result()->set_max_rss_kib(3212);
  for (const char* name : {"fluent", "untracked"}) {
    job.mutable_allocation()->add_licenses()->set_name(name);
    job.mutable_allocation()->mutable_licenses()->rbegin()->set_count(1);
  }
  reply_.mutable_job_page()->add_tracked_tres("license/fluent");
  EXPECT_EQ(show("-nP -o nodelist,alloctres,cputime,maxrss"),
            "n[1-2]|billing=4,cpu=4,license/fluent=1,mem=3G,node=2|00:20:00|\n"
            "n1|cpu=2,mem=1.50G,node=1|00:10:00|3212K\n");
  EXPECT_EQ(show("-nP -o jobid -j 1.batch"), "1.batch\n");
  EXPECT_EQ(show("-nP -o jobid -j 1.batch -X"), "1\n");
  EXPECT_EQ(show("-nP -o jobid -j 1.0"), "");
}

TEST_F(SacctTest, ALaunchFailureShowsItsCause) {
  add(1, pb::FAILED).mutable_batch_result()->set_launch_error("/logs/1.out: Permission denied");
  EXPECT_EQ(show("-XnP -o reason"), "JobLaunchFailure: /logs/1.out: Permission denied\n");
}

TEST_F(SacctTest, AUsersTextCannotForgeALine) {
  add(1, pb::FAILED).mutable_batch_result()->set_launch_error("/a\n2|\x1b[2J");
  EXPECT_EQ(show("-XnP -o reason"), "JobLaunchFailure: /a\\x0a2|\\x1b[2J\n");
}

TEST_F(SacctTest, OrdersJobsAndKeepsTheLatestAttempt) {
  add(2, pb::PENDING).set_attempt(1);
  add(2, pb::REQUEUED);
  add(1, pb::RUNNING);
  add(1, pb::COMPLETED);  // It ended between two pages.
  EXPECT_EQ(show("-XnP -o jobid,state"), "1|COMPLETED\n2|PENDING\n");
  EXPECT_EQ(show("-XnPD -o jobid,state"), "1|COMPLETED\n2|REQUEUED\n2|PENDING\n");
}

TEST_F(SacctTest, FoldsWaitingTasks) {
  pb::JobRecord& job = add(5, pb::PENDING);
  job.set_array_id(5);
  job.set_array_tasks("0-4:2");
  job.set_array_throttle(2);
  EXPECT_EQ(show("-nP -o jobid"), "5_[0,2,4%2]\n");
  EXPECT_EQ(show("-nP -o jobid --array"), "5_0\n5_2\n5_4\n");
  job.set_array_tasks("2");
  EXPECT_EQ(show("-nP -o jobid -j5"), "5_[2%2]\n");
  EXPECT_EQ(show("-nP -o jobid -j5_2"), "5_2\n");
  job.set_array_tasks("0-1000000:2");
  EXPECT_EQ(show("-nP -o jobid"), "5_[0,2,4,6,8,10,12,14,16,18,20,22,24,26,28,30,32,34,36,38,40,42...%2]\n");
}

TEST_F(SacctTest, TruncatesToTheWindow) {
  add(1, pb::COMPLETED);
  add(2, pb::RUNNING);
  EXPECT_EQ(show("-XnPT -Snow-360 -Enow-60 -o elapsedraw"), "120\n300\n");
}

TEST_F(SacctTest, FiltersBySizeLimitAndConstraint) {
  add(1, pb::RUNNING).set_time_limit_minutes(5);
  add(2, pb::PENDING);
  submission().mutable_request()->mutable_resources()->set_constraint("fast&big");
  for (const char* option : {"-i2", "-I3-1k", "-k5", "-k1 -K10", "-FSchedMain"}) {
    EXPECT_EQ(show(fmt::format("-XnP -o jobid {}", option)), "1\n") << option;
  }
  EXPECT_EQ(show("-XnP -o jobid -Cbig,fast"), "1\n2\n");
  EXPECT_EQ(show("-XnP -o jobid -Cbig,fas"), "");
}

TEST_F(SacctTest, NamesWhatIsWrong) {
  EXPECT_THAT(show("-o jobid,flavour"), HasSubstr("Invalid field requested: \"flavour\""));
  EXPECT_THAT(show("-o jobid%9999999999"), HasSubstr("a width is a number"));
  EXPECT_THAT(show("-j abc"), HasSubstr("Bad job/step specified: abc"));
  EXPECT_THAT(show("-s CG"), HasSubstr("not supported / accounted"));
  EXPECT_THAT(show("-S whenever"), HasSubstr("Invalid time specification"));
  EXPECT_THAT(show("-S now+1hour"), HasSubstr("is after end time"));
  EXPECT_THAT(show("--yaml"), HasSubstr("not supported"));
}

}  // namespace
}  // namespace allot::cli::sacct
