// What a script finds when it starts, and how it is signalled and ended.

#include <fcntl.h>

#include <csignal>

#include "unit/agent/fixture.h"

namespace allot::agent {
namespace {

using namespace std::string_literals;
using testing::AllOf;
using testing::ContainsRegex;
using testing::EndsWith;
using testing::HasSubstr;

class JobTest : public AgentTest {
 protected:
  void SetUp() override { start_agent(); }

  void signal(int number, pb::JobAction::Target target) {
    pb::Control details;
    details.set_signal(static_cast<std::uint32_t>(number));
    details.set_target(target);
    control(1, pb::Control::SIGNAL, details);
  }
};

TEST_F(JobTest, ReportsStatusSignalAndUsage) {
  const pb::StepResult exited = run(job(1, "exit 42"));
  EXPECT_EQ(exited.exit_code(), 42);
  EXPECT_FALSE(exited.has_launch_error());
  EXPECT_GT(exited.max_rss_kib(), 0);
  EXPECT_GT(exited.ended_ms(), 0);
  EXPECT_EQ(run(job(2, "kill -TERM $$")).signal(), SIGTERM);
}

TEST_F(JobTest, StartsClean) {
  run(job(1,
          "ls /proc/self/fd; grep -E '^Sig(Blk|Ign)' /proc/self/status\n"
          "[ $(cut -d' ' -f6 /proc/$$/stat) = $$ ] && echo leader; basename $0"));
  EXPECT_EQ(scratch.text("out"),  // Descriptor 3 is ls's own.
            "0\n1\n2\n3\nSigBlk:\t0000000000000000\nSigIgn:\t0000000000000000\nleader\nslurm_script\n");
}

TEST_F(JobTest, GetsItsArgumentsAndEnvironment) {
  pb::Launch launch = job(1, R"sh(echo "<$1><$2> $A $B $TMPDIR $ALLOT_SOCKET $((SLURM_TASK_PID - $$))")sh");
  launch.add_arguments("two words");
  launch.add_arguments("");
  launch.set_environment("A=submitted\0B=submitted\0ALLOT_SOCKET=/stale\0SLURM_TASK_PID=1\0"s);
  launch.add_variables("B=job");
  run(launch);
  EXPECT_EQ(scratch.text("out"), "<two words><> submitted job /tmp /for/jobs.sock 0\n");
}

TEST_F(JobTest, MakesOrReplacesTmpdir) {
  pb::Launch made = job(1, "test -d $TMPDIR && basename $TMPDIR");
  made.add_variables("TMPDIR=" + scratch.path("mine"));
  run(made);
  EXPECT_EQ(scratch.text("out"), "mine\n");
  pb::Launch replaced = job(2, "echo $TMPDIR");
  replaced.add_variables("TMPDIR=" + scratch.path("no/parent"));
  run(replaced);
  EXPECT_THAT(scratch.text("out"), AllOf(HasSubstr("Unable to create TMPDIR"), EndsWith("\n/tmp\n")));
}

TEST_F(JobTest, StartsFromTheLoginEnvironment) {
  ASSERT_TRUE(write_all(Fd(creat(scratch.path(".profile").c_str(), 0600)).get(),
                        "echo noise; export A='from\nlogin' B=login; sleep 600 & echo $! >daemon\n"));
  pb::Launch launch = job(1, R"(echo "$A $B $USER")");
  launch.set_login_environment(true);
  launch.set_environment("B=submitted\0"s);
  launch.mutable_user()->set_name("ada");
  launch.mutable_user()->set_home(scratch.path(""));
  launch.mutable_user()->set_shell("/usr/sbin/nologin");
  run(launch);
  EXPECT_EQ(scratch.text("out"), "from\nlogin submitted ada\n");
  EXPECT_EQ(state_of(await_pid("daemon")), 0);
}

TEST_F(JobTest, TakesLimitsUpToTheHardOnes) {
  pb::Launch launch = job(1, "ulimit -St; [ $(ulimit -Sn) = $(ulimit -Hn) ] && echo capped; umask");
  for (const auto& [name, soft] : {std::pair{"CPU", std::uint64_t{77}}, std::pair{"NOFILE", UINT64_MAX}}) {
    pb::ResourceLimit& limit = *launch.add_limits();
    limit.set_name(name);
    limit.set_soft(soft);
  }
  launch.set_umask(027);
  run(launch);
  EXPECT_EQ(scratch.text("out"), "77\ncapped\n0027\n");
}

TEST_F(JobTest, MakesOutputFoldersOrNamesTheCause) {
  pb::Launch made = job(1, "echo fine; echo wrong >&2");
  made.set_output_path(scratch.path("a/b/out"));
  run(made);
  EXPECT_EQ(scratch.text("a/b/out"), "fine\n");
  EXPECT_EQ(scratch.text("out"), "wrong\n");

  pb::Launch blocked = job(2, "touch ran");
  blocked.set_error_path(scratch.path("out/err"));
  EXPECT_THAT(run(blocked).launch_error(), HasSubstr(scratch.path("out/err: Not a directory")));
  EXPECT_FALSE(scratch.has("ran"));
}

TEST_F(JobTest, SaysWhenTheDirectoryOrInterpreterIsMissing) {
  pb::Launch homeless = job(1, "pwd");
  homeless.set_work_dir(scratch.path("absent"));
  EXPECT_EQ(run(homeless).exit_code(), 0);
  EXPECT_THAT(scratch.text("out"), EndsWith("going to /tmp instead\n/tmp\n"));

  pb::Launch unrunnable = job(2, "");
  unrunnable.set_script("#!/no/such/shell\n");
  EXPECT_EQ(run(unrunnable).exit_code(), ENOENT);
  EXPECT_THAT(scratch.text("out"), HasSubstr("bad interpreter(/no/such/shell): No such file"));
}

TEST_F(JobTest, NeverFallsBackToTheAgentsIdentity) {
  pb::Launch nameless = job(1, "touch ran");
  nameless.clear_user();
  EXPECT_TRUE(run(nameless).has_launch_error());
  pb::Launch unchanged = job(2, "touch ran");
  unchanged.mutable_user()->set_uid(UINT32_MAX);
  EXPECT_TRUE(run(unchanged).has_launch_error());
  EXPECT_FALSE(scratch.has("ran"));
  EXPECT_FALSE(scratch.has("out"));
}

TEST_F(JobTest, LeavesNoProcess) {
  run(job(1,
          "sleep 600 & echo $! >plain\n"
          "(setsid env -i sh -c 'sleep 600 & echo $! >nested; wait' &)\n"
          "until [ -s nested ]; do sleep 0.01; done"));
  EXPECT_EQ(state_of(await_pid("plain")), 0);
  EXPECT_EQ(state_of(await_pid("nested")), 0);
}

TEST_F(JobTest, SignalsReachTheirTargetsAlone) {
  const std::string listen =
      "for s in HUP USR1 USR2; do trap \"echo $s >>$0\" $s; done; echo ready >$0; " + kAwaitGo;
  launch(job(1, fmt::format("setsid sh -c '{0}' child &\nexec sh -c '{0}' script", listen)));
  await([&] { return scratch.text("script") == "ready\n" && scratch.text("child") == "ready\n"; });
  signal(SIGHUP, pb::JobAction::STEPS);
  signal(SIGUSR1, pb::JobAction::BATCH_SHELL);
  await([&] { return scratch.text("script") == "ready\nUSR1\n"; });
  signal(SIGUSR2, pb::JobAction::EVERYTHING);
  await([&] { return scratch.text("script") == "ready\nUSR1\nUSR2\n"; });
  await([&] { return scratch.text("child") == "ready\nUSR2\n"; });
  signal(SIGKILL, pb::JobAction::STEPS);
  EXPECT_EQ(await_result(1).signal(), SIGKILL);
}

TEST_F(JobTest, TerminationIsAnnouncedOnceThenTermThenKill) {
  pb::Launch stubborn = job(1, "trap 'echo heard' TERM; echo $$ >script; " + kAwaitGo);
  stubborn.set_kill_wait_seconds(2);
  launch(stubborn);
  await_pid("script");
  pb::Control details;
  details.set_cause("DUE TO TIME LIMIT");
  control(1, pb::Control::TERMINATE, details);
  control(1, pb::Control::TERMINATE, details);
  EXPECT_EQ(await_result(1).signal(), SIGKILL);
  EXPECT_THAT(
      scratch.text("out"),
      ContainsRegex(R"(^[a-z: -]*\*\*\* JOB 1 ON n1 CANCELLED AT [0-9T:-]{19} DUE TO TIME LIMIT \*\*\*)"
                    "\n[^*]*heard\n$"));
}

TEST_F(JobTest, ALaunchThatHangsOnAPathCanBeEnded) {
  ASSERT_EQ(mkfifo(scratch.path("out").c_str(), 0600), 0);
  launch(job(1, "touch ran"));
  control(1, pb::Control::TERMINATE);
  EXPECT_EQ(await_result(1).signal(), SIGTERM);
  EXPECT_FALSE(scratch.has("ran"));
}

TEST_F(JobTest, SuspendsWarnsResumesAndEndsWhileSuspended) {
  launch(job(1,
             "setsid sleep 600 & echo $! >child\n"
             "trap 'echo warned' TSTP; echo $$ >script; while :; do wait; done"));
  const pid_t script = await_pid("script");
  const pid_t child = await_pid("child");
  control(1, pb::Control::SUSPEND);
  control(1, pb::Control::SUSPEND);
  await([&] { return state_of(script) == 'T' && state_of(child) == 'T'; });
  EXPECT_EQ(scratch.text("out"), "warned\n");
  control(1, pb::Control::RESUME);
  await([&] { return state_of(script) == 'S' && state_of(child) == 'S'; });
  control(1, pb::Control::SUSPEND);
  await([&] { return state_of(child) == 'T'; });
  control(1, pb::Control::TERMINATE);
  EXPECT_EQ(await_result(1).signal(), SIGTERM);
}

}  // namespace
}  // namespace allot::agent
