// A slot's MPI server, played by a script, and processes that will not die.

#include "mpi.pb.h"
#include "unit/step/slot.h"

namespace allot::step {
namespace {

using testing::HasSubstr;

class MpiServerTest : public SlotTest {
 protected:
  MpiServerTest() {
    std::filesystem::copy_file(program, scratch.path("allot-step"));
    program = scratch.path("allot-step");
    spec().set_mpi("pmi2");
    set_ranks({0, 1});
    for (const char* variable : {"WHO=first", "WHO=second"}) ready.add_tasks()->add_variables(variable);
  }

  // It answers with `ready`, and goes on to `commands`.
  void write_server(const std::string& commands) const {
    std::string frame;
    append_frame(frame, ready.SerializeAsString());
    std::ofstream(scratch.path("ready")) << frame;
    write_program("allot-pmi", fmt::format("cd {}; cat ready >&3; {}", scratch.path(""), commands));
  }

  pb::MpiReady ready;
};

TEST_F(MpiServerTest, HasASocketToEachTaskAndARouteToTheClientAndOutlivesTheTasks) {
  write_server("echo zero >&4; echo one >&5; cat <&3 >&3; : >cleaned");  // It echoes its setup too.
  Viewer client = launch("read -r word <&3; echo $WHO $word; exec cat");
  client.await_output("first zero\n", 0);
  client.await_output("second one\n", 1);
  pb::TaskOrder frame;
  frame.set_mpi("hello");
  client.order(frame);
  client.read_until([&] { return client.events.back().mpi() == "hello"; });
  pb::MpiSetup setup;
  ASSERT_TRUE(parse_message(std::ranges::find_if(client.events, &pb::TaskEvent::has_mpi)->mpi(), setup));
  EXPECT_EQ(setup.slots(static_cast<int>(setup.own_slot())).ranks_size(), 2);
  client.terminate(SIGKILL);
  EXPECT_EQ(client.finish().tasks_size(), 2);
  EXPECT_TRUE(scratch.has("cleaned"));
}

TEST_F(MpiServerTest, ItsFailureFailsTheLaunch) {
  EXPECT_THAT(run("touch ran").result->launch_error(), HasSubstr("allot-pmi: No such file or directory"));
  write_program("allot-pmi", "echo broken >&2; exit 3");
  const Viewer client = run();
  EXPECT_EQ(client.notices, "broken\n");
  EXPECT_THAT(client.result->launch_error(), HasSubstr("allot-pmi exited with status 3"));
  ready.set_error("no room");
  write_server("exec sleep 600");
  EXPECT_EQ(run().result->launch_error(), "allot-pmi: no room");
  EXPECT_FALSE(scratch.has("ran"));
}

TEST_F(MpiServerTest, ItsExitKillsTheTasks) {
  write_server("read -r word <&4; read -r word <&5; exit 3");  // A task still to write would get SIGPIPE.
  const Viewer client = run("echo >&3; exec cat");
  EXPECT_THAT(client.notices, HasSubstr("allot-pmi exited with status 3"));
  EXPECT_EQ(client.result->signal(), SIGKILL);
}

TEST_F(MpiServerTest, TheStepCanBeEndedBeforeItIsReady) {
  write_program("allot-pmi", "exec cat <&3");
  Viewer client = launch("touch ran");
  control(pb::Control::TERMINATE);
  EXPECT_TRUE(client.finish().interrupted());
  EXPECT_FALSE(scratch.has("ran"));
}

// A process in a frozen v1 cgroup outlives SIGKILL.
class UnkillableTest : public SlotTest {
 protected:
  void SetUp() override {
    if (mkdir(freezer_.c_str(), 0755) != 0) GTEST_SKIP() << "needs root and the v1 freezer";
  }
  void TearDown() override {
    set("freezer.state", "THAWED");
    comes_true([&] { return rmdir(freezer_.c_str()) == 0 || errno != EBUSY; });
  }
  void set(const std::string& file, const std::string& value) const {
    std::ofstream(freezer_ + "/" + file) << value;
  }
  bool is_frozen() const { return read_file(freezer_ + "/freezer.state", limits::kMiB) == "FROZEN\n"; }

 private:
  std::string freezer_ = fmt::format("/sys/fs/cgroup/freezer/allot-test.{}", getpid());
};

TEST_F(UnkillableTest, IsAFaultUntilTheProcessIsGone) {
  policy().mutable_hooks()->set_unkillable_seconds(0);
  policy().mutable_hooks()->set_unkillable_program(
      write_program("alarm", "echo $SLURM_JOB_ID.$SLURM_STEP_ID >" + scratch.path("told")));
  Viewer client = launch("echo ready; exec cat");
  client.await_output("ready");
  set("cgroup.procs", std::to_string(client.pids.at(0)));
  set("freezer.state", "FROZEN");
  ASSERT_TRUE(comes_true([&] { return is_frozen(); }));
  control(pb::Control::TERMINATE, SIGKILL);
  const std::string fault = outcome().fault();
  EXPECT_THAT(fault, HasSubstr(fmt::format("Kill task failed: pid {} of job 12", client.pids[0])));
  EXPECT_TRUE(comes_true([&] { return scratch.text("told") == "12.3\n"; }));

  agent.hang_up();
  agent = Peer(spool.connect_to_step("one").value());
  EXPECT_EQ(outcome().fault(), fault);
  set("freezer.state", "THAWED");
  client.finish();
  EXPECT_THAT(client.notices, HasSubstr(fault));
  EXPECT_EQ(outcome().result().signal(), SIGKILL);
}

}  // namespace
}  // namespace allot::step
