// What tasks start with, and how they end.

#include "step/process_table.h"
#include "unit/step/slot.h"

namespace allot::step {
namespace {

using testing::ContainsRegex;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;

using TasksTest = SlotTest;

bool is_gone(pid_t pid) { return !find_process(pid) || find_process(pid)->dead; }

TEST_F(TasksTest, EachKnowsItsPlaceAndTheWorstStatusStands) {
  set_ranks({2, 5, 6});
  order.mutable_launch()->add_variables("A=job");
  spec().mutable_environment()->append(std::string("A=own\0B=own\0", 12));
  spec().set_umask(027);
  pb::ResourceLimit& limit = *spec().add_limits();
  limit.set_name("NOFILE");
  limit.set_soft(77);
  Viewer client =
      run("echo $SLURM_PROCID $SLURM_LOCALID $((SLURM_TASK_PID - $$)) $A $B $(umask) $(ulimit -n) $(pwd -P)\n"
          "echo $$ >&2; exit $((SLURM_PROCID % 6))");
  EXPECT_EQ(client.out[5], fmt::format("5 1 0 job own 0027 77 {}\n", spec().work_dir()));
  EXPECT_EQ(client.err[6], fmt::format("{}\n", client.pids.at(2)));
  EXPECT_EQ(client.exits[2].exit_code(), 2);
  EXPECT_EQ(client.result->exit_code(), 5);
  EXPECT_FALSE(client.result->interrupted());
  const pb::Claim claim = spool.read_claim(order.launch().ref()).value().value();
  EXPECT_TRUE(claim.is_ready());
  EXPECT_EQ(claim.result().exit_code(), 5);
  EXPECT_FALSE(spool.connect_to_routes("one").value());
}

TEST_F(TasksTest, TheyAreTheUsersAndHaveOnlyTheirStreamsWhichTheyCanOpenAgain) {
  use_another_user();
  Viewer client = run("id -u >/dev/stdout; true </dev/stdin; ls /proc/$$/fd");
  EXPECT_EQ(client.out[0], fmt::format("{}\n0\n1\n2\n", order.launch().user().uid()));
  EXPECT_EQ(client.err[0], "");
}

TEST_F(TasksTest, PreserveEnvKeepsTheJobsSize) {
  order.mutable_launch()->add_variables("SLURM_NTASKS=1");
  spec().mutable_environment()->append(std::string("SLURM_NTASKS=8") + '\0');
  EXPECT_EQ(run("echo $SLURM_NTASKS").out[0], "1\n");
  spec().set_keeps_job_size(true);
  EXPECT_EQ(run().out[0], "8\n");
}

TEST_F(TasksTest, AMissingDirectoryLeadsToTmp) {
  spec().set_work_dir("/no/such/folder");
  Viewer client = run("pwd -P");
  EXPECT_EQ(client.out[0], "/tmp\n");
  EXPECT_THAT(client.err[0],
              HasSubstr("couldn't chdir to `/no/such/folder': No such file or directory: going to"));
}

TEST_F(TasksTest, AProgramIsSoughtInPathAndThenInTheDirectory) {
  write_program("echo", "printf local");
  write_program("tool", "printf tool");
  for (const auto& [name, output] : {std::pair{"echo", "\n"}, {"./echo", "local"}, {"tool", "tool"}}) {
    set_program({name});
    EXPECT_EQ(run().out[0], output);
  }
}

TEST_F(TasksTest, AProgramThatCannotRunExitsWithErrno) {
  touch("data");
  std::ofstream(write_program("orphan", "")) << "#!/no/such/shell\n";
  for (const auto& [name, status, words] :
       {std::tuple{"missing", ENOENT, "execve(): missing: No such file or directory\n"},
        {"./data", EACCES, "/./data: Permission denied\n"},
        {"orphan", ENOENT, "bad interpreter(/no/such/shell): No such file or directory\n"}}) {
    set_program({name});
    Viewer client = run();
    EXPECT_THAT(client.err[0], EndsWith(words));
    EXPECT_EQ(client.exits[0].exit_code(), status);
  }
}

TEST_F(TasksTest, RanksMayHaveProgramsOfTheirOwn) {
  set_ranks({1, 4, 5});
  set_program({"echo", "%t:%o", "%%t", "100%"});
  for (const std::uint32_t rank : {0U, 1U, 4U}) spec().mutable_programs(0)->add_ranks(rank);
  Viewer client = run();
  EXPECT_EQ(client.out[4], "4:2 %t 100%\n");
  EXPECT_THAT(client.err[5], HasSubstr("No executable program specified for this task"));
}

TEST_F(TasksTest, ALaunchThatCannotBeginSaysWhyAndIsNotTheNodesFault) {
  spec().set_mpi("none-such");
  Viewer client = run("touch ran");
  EXPECT_THAT(client.result->launch_error(), HasSubstr("none-such"));
  EXPECT_FALSE(client.result->lost());
  EXPECT_FALSE(scratch.has("ran"));
}

TEST_F(TasksTest, StraysLastUntilEveryTaskHasExited) {
  set_ranks({0, 1});
  Viewer client = launch("[ $SLURM_PROCID = 1 ] && exec cat; setsid sleep 600 & echo $!");
  client.read_until([&] { return client.exits.contains(0); });
  const pid_t stray = std::stoi(client.out[0]);
  EXPECT_FALSE(is_gone(stray));
  client.end_input();
  EXPECT_EQ(client.finish().signal(), 0);
  EXPECT_TRUE(is_gone(stray));
}

constexpr const char* kListener =
    "for s in USR1 USR2 HUP TERM; do trap \"echo $s\" $s; done; echo ready; while :; do read -r line; done";

TEST_F(TasksTest, SignalsComeFromTheClientAndTheController) {
  set_ranks({0, 1});
  Viewer client = launch(kListener);
  client.await_output("ready", 0);
  client.await_output("ready", 1);
  client.signal(SIGUSR1);
  client.await_output("USR1", 1);
  control(pb::Control::SIGNAL, SIGHUP, pb::JobAction::BATCH_SHELL);
  control(pb::Control::SIGNAL, SIGUSR2);
  client.await_output("USR2", 1);
  EXPECT_EQ(client.out[1], "ready\nUSR1\nUSR2\n");
  client.signal(SIGKILL);
  EXPECT_EQ(client.finish().signal(), SIGKILL);
  EXPECT_FALSE(client.result->interrupted());
}

TEST_F(TasksTest, SuspendStopsThemUntilResume) {
  Viewer client = launch("echo ready; exec cat");
  client.await_output("ready");
  control(pb::Control::SUSPEND);
  const std::string status = fmt::format("/proc/{}/status", client.pids.at(0));
  EXPECT_TRUE(
      comes_true([&] { return read_file(status, limits::kMiB)->find("(stopped)") != std::string::npos; }));
  client.type("more\n");
  control(pb::Control::RESUME);
  client.await_output("more");
}

TEST_F(TasksTest, TerminateGivesNoticeThenTermThenKill) {
  order.mutable_launch()->set_kill_wait_seconds(1);
  Viewer client = launch(kListener);
  client.await_output("ready");
  control(pb::Control::TERMINATE);
  control(pb::Control::TERMINATE);
  EXPECT_EQ(client.finish().signal(), SIGKILL);
  EXPECT_EQ(client.out[0], "ready\nTERM\n");
  EXPECT_THAT(
      client.notices,
      ContainsRegex(
          R"(^[a-z: -]*\*\*\* STEP 12\.3 ON n1 CANCELLED AT [0-9T:-]{19} DUE TO TIME LIMIT \*\*\*.$)"));
  EXPECT_TRUE(outcome().result().interrupted());
}

TEST_F(TasksTest, TheClientCanKillThemAtOnce) {
  Viewer client = launch(kListener);
  client.await_output("ready");
  client.terminate(SIGKILL);
  EXPECT_EQ(client.finish().signal(), SIGKILL);
  EXPECT_EQ(client.out[0], "ready\n");
}

TEST_F(TasksTest, TerminateAfterTheirExitInterruptsNothingAndAwaitsNoAbsentClient) {
  Viewer client = launch("exit 4");
  client.acknowledges = false;
  client.finish();
  client.hang_up();
  control(pb::Control::TERMINATE);
  const pb::StepResult result = outcome().result();
  EXPECT_EQ(result.exit_code(), 4);
  EXPECT_FALSE(result.interrupted());
}

TEST_F(TasksTest, TerminateEndsTheSlotThoughTheClientReadsNothing) {
  Viewer client = launch("exec yes");
  client.acknowledges = false;
  client.await_output("y");
  control(pb::Control::TERMINATE);
  EXPECT_EQ(outcome().result().signal(), SIGTERM);
}

TEST_F(TasksTest, PrologsShapeTheEnvironmentAndEpilogsFollowInTheOtherOrder) {
  use_another_user();
  policy().mutable_hooks()->set_task_prolog(
      write_program("site-prolog", "echo export A=site; echo export B=b=$SLURM_TASK_PID; sleep 600 &"));
  spec().set_task_prolog(write_program("prolog", "echo print saw $A; echo unset A; echo chatter"));
  spec().set_task_epilog(write_program("epilog", "echo user $SLURM_TASK_PID $(id -u) >>log"));
  policy().mutable_hooks()->set_task_epilog(write_program("site-epilog", "echo $SLURM_SCRIPT_CONTEXT >>log"));
  Viewer client = run("echo ${A-unset} $B; echo task >log");
  EXPECT_EQ(client.out[0], fmt::format("saw site\nunset b={}\n", client.pids.at(0)));
  EXPECT_EQ(scratch.text("log"),
            fmt::format("task\nuser {} {}\nepilog_task\n", client.pids[0], order.launch().user().uid()));
}

TEST_F(TasksTest, AFailedPrologCancelsItsTask) {
  policy().mutable_hooks()->set_task_prolog(write_program("prolog", "exit 3"));
  Viewer client = run("touch ran");
  EXPECT_THAT(client.err[0], HasSubstr("TaskProlog failed status=3"));
  EXPECT_EQ(client.result->exit_code(), 1);
  EXPECT_FALSE(scratch.has("ran"));
}

TEST_F(TasksTest, TheEpilogFollowsAKilledTaskToo) {
  spec().set_task_epilog(write_program("epilog", "touch cleaned"));
  Viewer client = launch(kListener);
  client.await_output("ready");
  control(pb::Control::TERMINATE, SIGKILL);
  client.finish();
  EXPECT_TRUE(scratch.has("cleaned"));
}

TEST_F(TasksTest, AScriptHasTheSitesPrologAndEpilog) {
  order.clear_tasks();
  *order.mutable_launch() = scratch.launch(12, "echo $A");
  policy().mutable_hooks()->set_task_prolog(write_program("prolog", "echo export A=1; echo print hello"));
  policy().mutable_hooks()->set_task_epilog(write_program("epilog", "echo $PATH >>out"));
  send_launch();
  EXPECT_THAT(outcome().result().tasks(), IsEmpty());
  EXPECT_EQ(scratch.text("out"), "hello\n1\n/usr/bin:/bin\n");
}

TEST_F(TasksTest, EachTasksTrafficIncludesItsChildren) {
  set_ranks({0, 1});
  const pb::StepResult result =
      run("dd if=/dev/zero of=/dev/null bs=1M count=$((SLURM_PROCID * 50)); :").finish();
  ASSERT_EQ(result.tasks_size(), 2);
  EXPECT_LT(result.tasks(0).written_bytes(), 1000);
  EXPECT_EQ(result.tasks(1).written_bytes() / limits::kMiB, 50);
  EXPECT_EQ(result.tasks(1).read_bytes() / limits::kMiB, 50);
  EXPECT_GT(result.tasks(1).max_rss_kib(), 1024);
  EXPECT_EQ(result.written_bytes(), result.tasks(0).written_bytes() + result.tasks(1).written_bytes());
  EXPECT_EQ(result.user_cpu_us() + result.system_cpu_us(),
            result.tasks(0).cpu_us() + result.tasks(1).cpu_us());
}

TEST_F(TasksTest, TheMemoryOfATasksChildrenAddsUp) {
  constexpr std::uint64_t kEachKib = 20 * 1024;
  set_ranks({0, 1});
  Viewer client =
      launch("[ $SLURM_PROCID = 1 ] && for i in 1 2 3; do dd if=/dev/zero bs=20M | sleep 600 & done; cat");
  client.read_until([&] { return !client.pids.empty(); });
  EXPECT_TRUE(comes_true([&] { return measure().tasks(1).max_rss_kib() > 3 * kEachKib; }));
  EXPECT_EQ(measure().tasks(1).pid(), client.pids[1]);
  client.end_input();
  EXPECT_GT(client.finish().tasks(1).max_rss_kib(), 3 * kEachKib);
  EXPECT_LT(client.result->tasks(0).max_rss_kib(), 3 * kEachKib);
}

TEST_F(TasksTest, ANewAgentIsToldThatTheSlotIsReady) {
  Viewer client = launch("exec cat");
  agent.hang_up();
  agent = Peer(spool.connect_to_step("one").value());
  EXPECT_TRUE(outcome().is_ready());
  client.end_input();
  client.finish();
  EXPECT_TRUE(outcome().has_result());
}

TEST_F(TasksTest, ASweepFindsTasksThatHaveClearedTheirEnvironment) {
  set_ranks({0, 1});
  Viewer client = launch("exec env -i /bin/sh -c 'echo ready; exec /bin/sleep 600'");
  client.await_output("ready", 0);
  client.await_output("ready", 1);
  kill(step, SIGKILL);
  waitpid(step, nullptr, 0);
  spool.remove_step("one");
  spawn_step();
  pb::StepOrder sweep;
  *sweep.mutable_sweep()->mutable_ref() = order.launch().ref();
  *sweep.mutable_sweep()->mutable_claim() = spool.read_claim(order.launch().ref()).value().value();
  agent.send(sweep);
  EXPECT_TRUE(outcome().result().lost());
  EXPECT_TRUE(is_gone(client.pids.at(0)) && is_gone(client.pids.at(1)));
}

}  // namespace
}  // namespace allot::step
