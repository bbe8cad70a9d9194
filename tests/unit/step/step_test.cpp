#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>

#include <gmock/gmock.h>

#include "base/frame.h"
#include "step/environment.h"
#include "step/process_table.h"
#include "step/server.h"
#include "step/spool.h"
#include "unit/step/scratch.h"

namespace allot::step {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StrEq;

class StepTest : public testing::Test {
 protected:
  std::string launch_order(const std::string& commands) const {
    pb::StepOrder order;
    order.set_version(kStepVersion);
    order.set_generation(static_cast<std::uint64_t>(generation));
    *order.mutable_launch() = scratch.launch(7, commands);
    std::string frame;
    append_frame(frame, order.SerializeAsString());
    return frame;
  }

  // Runs a step to its exit. Its agent sent `bytes` and died before the step began.
  void run_orphaned_step(std::string_view bytes) const {
    std::array<int, 2> ends{};
    ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), 0);
    Fd step_end(ends[0]);
    ASSERT_TRUE(write_all(Fd(ends[1]).get(), bytes));
    const pid_t step = fork();
    if (step == 0) {
      const Fd nothing(open("/dev/null", O_RDWR));
      dup2(nothing.get(), STDIN_FILENO);
      dup2(nothing.get(), STDOUT_FILENO);
      _exit(serve(spool.path(), "orphan", std::move(step_end)) ? 0 : 1);
    }
    int status = -1;
    waitpid(step, &status, 0);
    EXPECT_EQ(status, 0);
    EXPECT_THAT(spool.steps().value(), IsEmpty());
  }

  Scratch scratch;
  Spool spool = Spool::open(scratch.path("spool")).value();
  Generation generation = spool.take_over().value();
  pb::StepRef ref = scratch.launch(7, "").ref();
};

TEST_F(StepTest, RunsAWholeLaunchWithoutItsAgentAndKeepsTheResult) {
  run_orphaned_step(launch_order("exit 3"));
  EXPECT_EQ(spool.read_claim(ref).value().value().result().exit_code(), 3);
}

TEST_F(StepTest, DoesNotClaimHalfALaunch) {
  const std::string order = launch_order("touch ran");
  run_orphaned_step(std::string_view(order).substr(0, order.size() - 1));
  EXPECT_THAT(spool.claims().value(), IsEmpty());
  EXPECT_FALSE(scratch.has("ran"));
}

TEST_F(StepTest, DoesNotClaimOnceAnotherAgentHasTakenOver) {
  ASSERT_GT(spool.take_over().value(), generation);
  run_orphaned_step(launch_order("touch ran"));
  EXPECT_THAT(spool.claims().value(), IsEmpty());
  EXPECT_FALSE(scratch.has("ran"));
}

TEST_F(StepTest, LeavesAClaimedAttemptAlone) {
  run_orphaned_step(launch_order("echo once >>runs; exit 3"));
  run_orphaned_step(launch_order("echo twice >>runs"));
  EXPECT_EQ(scratch.text("runs"), "once\n");
  EXPECT_EQ(spool.read_claim(ref).value().value().result().exit_code(), 3);
}

TEST_F(StepTest, ATornOrZeroedClaimHasNoResult) {
  run_orphaned_step(launch_order("exit 0"));
  const std::string bytes = scratch.text("spool/claims/7.0.0.batch");
  ASSERT_TRUE(decode_claim(bytes).has_result());
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_FALSE(decode_claim(bytes.substr(0, size)).has_result()) << size;
  }
  EXPECT_FALSE(decode_claim(std::string(bytes.size(), '\0')).has_result());
}

TEST_F(StepTest, TheSpoolKeepsOutASecondAgent) {
  const pid_t second = fork();
  if (second == 0) {
    const auto taken = Spool::open(spool.path()).value().take_over();
    _exit(!taken && taken.error().message.find("in use by another agent") != std::string::npos ? 0 : 1);
  }
  int status = -1;
  waitpid(second, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST_F(StepTest, TheIdentityLastsAsLongAsTheClaims) {
  const std::string first = spool.identity().value();
  EXPECT_EQ(Spool::open(spool.path()).value().identity().value(), first);
  std::filesystem::remove_all(scratch.path("spool/claims"));
  EXPECT_NE(Spool::open(spool.path()).value().identity().value(), first);
}

TEST_F(StepTest, ANewerFormatIsRefused) {
  pb::Claim header;
  header.set_version(kStepVersion + 1);
  ASSERT_TRUE(spool.claim(ref, header, generation));
  EXPECT_THAT(spool.read_claim(ref).error().message, HasSubstr("this program reads up to"));
}

TEST_F(StepTest, ASpoolThatAnyoneCanWriteIsRefused) {
  EXPECT_THAT(Spool::open(scratch.path("")).error().message, HasSubstr("can be written by every user"));
}

TEST_F(StepTest, ALoginShellThatHangsOrExitsIsNamed) {
  pb::User user;
  user.set_home(scratch.path(""));
  user.set_shell("/bin/sh");
  const auto fails_with = [&](const std::string& profile, std::chrono::milliseconds patience) {
    std::ignore = write_all(Fd(creat(scratch.path(".profile").c_str(), 0600)).get(), profile);
    return login_environment(user, "MARK=1", patience).error().message;
  };
  EXPECT_THAT(fails_with("exec sleep 600\n", 200ms), HasSubstr("/bin/sh took longer than 0.2 s"));
  EXPECT_THAT(fails_with("exit\n", 100s), HasSubstr("exited early"));
}

TEST(ClaimName, IsReadBackOnlyInItsOwnSpelling) {
  for (const char* name : {"18446744073709551615.2.1.batch", "5.0.0.0"}) {
    EXPECT_EQ(claim_name(parse_claim_name(name).value()), name);
  }
  for (const char* name : {"identity", "5.0.0", "05.0.0.batch", "5.0.0.other", "5.-1.0.0"}) {
    EXPECT_FALSE(parse_claim_name(name)) << name;
  }
}

TEST(ProcessStatus, IsNotFooledByTheName) {
  const std::string real = read_file("/proc/self/stat", limits::kMiB).value();
  const auto process = parse_process_status("42 (a) Z 1 1 1 (b" + real.substr(real.rfind(')')));
  ASSERT_TRUE(process);
  EXPECT_EQ(process->pid, 42);
  EXPECT_EQ(process->parent, getppid());
  EXPECT_EQ(process->session, getsid(0));
  EXPECT_LE(process->started, ticks_since_boot());
  EXPECT_FALSE(parse_process_status("42 (cut) R 1"));
}

TEST(Environment, KeepsTheLastOfEachName) {
  const std::string block = "A=1\0AB=x=y\0nonsense\0A=2\0"s;
  const std::string last = "A=3";
  Environment environment;
  environment.add_block(block);
  environment.add(last);
  EXPECT_THAT(environment.for_exec(), ElementsAre(StrEq("AB=x=y"), StrEq("A=3"), nullptr));
  EXPECT_EQ(environment.find("AB"), "x=y");
  EXPECT_EQ(environment.find("B"), std::nullopt);
}

}  // namespace
}  // namespace allot::step
