// Tasks' input and output: along routes, in files and on terminals.

#include "step/line_cutter.h"
#include "unit/step/slot.h"

namespace allot::step {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

using StreamsTest = SlotTest;

std::string numbers_up_to(int last) {
  std::string text;
  for (int number = 1; number <= last; ++number) text += fmt::format("{}\n", number);
  return text;
}

TEST_F(StreamsTest, OutputComesInWholeLinesAndNoneIsLost) {
  set_ranks({0, 1, 2});
  order.mutable_tasks()->set_window_bytes(4096);
  Viewer client = run("seq 50000; printf end >&2");
  for (std::uint32_t rank = 0; rank < 3; ++rank) {
    EXPECT_TRUE(client.out[rank] == numbers_up_to(50000));
    EXPECT_EQ(client.err[rank], "end");
  }
  for (const pb::TaskEvent& event : client.events) {
    EXPECT_TRUE(!event.has_output() || event.output().is_error() || event.output().data().ends_with('\n'));
  }
  EXPECT_EQ(client.received, client.events.size());
}

TEST_F(StreamsTest, AFullWindowStopsTheWriter) {
  constexpr std::size_t kWindow = 8192;
  order.mutable_tasks()->set_window_bytes(kWindow);
  Viewer client = launch("seq 300000; touch done");
  client.acknowledges = false;
  client.read_until([&] { return client.out[0].size() > kWindow - 100; });
  for (int turn = 0; turn < 20; ++turn) client.ping();
  EXPECT_LT(client.out[0].size(), kWindow + 100);
  EXPECT_FALSE(scratch.has("done"));
  client.acknowledges = true;
  client.acknowledge();
  client.finish();
  EXPECT_TRUE(client.out[0] == numbers_up_to(300000));
}

TEST_F(StreamsTest, AReturningClientGetsWhatItLacksAndItsOrdersCountOnce) {
  Viewer first = launch("exec cat");
  first.acknowledges = false;
  first.type("one\n");
  first.await_output("one");
  const std::uint64_t had = first.received;
  first.type("two\n");
  first.await_output("two");

  Viewer second = connect(pb::Grant::RUN, had);
  second.read_until([&] { return second.progress.last_order() == 2; });
  EXPECT_EQ(second.progress.input_bytes(), 8);
  for (const char* line : {"one\n", "two\n", "three\n"}) second.type(line);
  second.end_input();
  second.finish();
  EXPECT_EQ(second.out[0], "two\nthree\n");
  while (const auto late = first.receive<pb::Upward>()) EXPECT_FALSE(late->has_event());
}

TEST_F(StreamsTest, TheEndIsKeptUntilItIsAcknowledged) {
  Viewer first = launch("echo all");
  first.acknowledges = false;
  first.finish();
  first.hang_up();
  EXPECT_EQ(measure().tasks_size(), 1);
  Viewer second = connect();
  second.finish();
  EXPECT_EQ(second.out[0], "all\n");
  EXPECT_TRUE(outcome().has_result());
}

TEST_F(StreamsTest, ABadFrameCostsOnlyItsRoute) {
  Viewer first = launch("exec cat");
  first.send_bytes(std::string(8, '\xff'));
  while (first.receive<pb::Upward>()) continue;
  Viewer unopened(spool.connect_to_routes("one").value());
  unopened.signal(SIGKILL);
  EXPECT_FALSE(unopened.receive<pb::Upward>());
  EXPECT_TRUE(connect(pb::Grant::MEASURE).receive<pb::Upward>().value().loss().is_final());
  Viewer second = connect();
  second.end_input();
  EXPECT_EQ(second.finish().signal(), 0);
}

TEST_F(StreamsTest, InputCountsAsTakenOnceTheSlowestTaskHasIt) {
  set_ranks({0, 1, 2});
  Viewer client =
      launch("case $SLURM_PROCID in 1) until [ -e go ]; do sleep 0.01; done;; 2) exit;; esac; wc -c");
  for (int piece = 0; piece < 4; ++piece) client.type(std::string(limits::kMiB / 2, 'x'));
  client.end_input();
  client.await_output("2097152\n", 0);
  client.ping();
  EXPECT_EQ(client.progress.input_bytes(), 0);
  touch("go");
  client.finish();
  EXPECT_EQ(client.out[1], "2097152\n");
  EXPECT_EQ(client.progress.input_bytes(), 2 * limits::kMiB);
}

TEST_F(StreamsTest, AStreamMayBeOneRanksAlone) {
  set_ranks({0, 1});
  spec().mutable_input()->set_only_rank(1);
  spec().mutable_error()->set_only_rank(0);
  Viewer client = launch("wc -c; echo oops >&2");
  client.type("abc");
  client.end_input();
  client.finish();
  EXPECT_EQ(client.out[0] + client.out[1], "0\n3\n");
  EXPECT_EQ(client.err[0] + client.err[1], "oops\n");
}

TEST_F(StreamsTest, AnObserverSeesRecentOutputAndMayTypeAndSignal) {
  Viewer client = launch("seq 100000; exec cat");
  client.await_output("100000\n");
  client.ping();
  Viewer observer = connect(pb::Grant::OBSERVE);
  observer.end_input();  // Only the client's counts.
  observer.type("hello\n");
  observer.await_output("hello\n");
  client.await_output("hello\n");
  EXPECT_LT(observer.out[0].size(), 100000);
  EXPECT_EQ(observer.progress.input_bytes(), 6);
  EXPECT_EQ(client.progress.input_bytes(), 0);
  Viewer late = connect(pb::Grant::OBSERVE);
  late.await_output("hello\n");
  late.signal(SIGINT);
  EXPECT_EQ(observer.finish().signal(), SIGINT);
}

TEST_F(StreamsTest, AStalledObserverHoldsNothingUp) {
  Viewer client = launch("read -r line; head -c 20000000 /dev/zero");
  Viewer observer = connect(pb::Grant::OBSERVE);
  observer.type("\n");
  client.finish();
  EXPECT_EQ(client.out[0].size(), 20000000);
  EXPECT_TRUE(outcome().has_result());
}

TEST_F(StreamsTest, ObserversAreLimitedAndForgottenWhenTheyLeave) {
  Viewer client = launch("exec cat");
  std::vector<Viewer> observers;
  while (observers.size() < limits::kObservers) observers.emplace_back(connect(pb::Grant::OBSERVE)).ping();
  EXPECT_THAT(connect(pb::Grant::OBSERVE).receive<pb::Upward>().value().loss().cause(),
              HasSubstr("16 observers"));
  observers.pop_back();
  client.ping();
  EXPECT_TRUE(connect(pb::Grant::OBSERVE).receive<pb::Upward>().value().has_progress());
}

TEST_F(StreamsTest, UnbufferedOutputIsARawTerminal) {
  spec().set_unbuffered(true);
  Viewer client = launch("[ -t 1 ] && printf 'a\\nprompt'; read -r line");
  client.await_output("a\nprompt");
}

TEST_F(StreamsTest, RankZeroGetsTheTerminalWhichFollowsTheClients) {
  use_another_user();
  set_ranks({0, 1});
  spec().mutable_terminal()->set_rows(33);
  spec().mutable_terminal()->set_columns(101);
  Viewer client = launch("stty size </dev/tty >$(tty); read -r line; stty size; exec cat");
  client.await_output("33 101\r\n");
  pb::TaskOrder resize;
  resize.mutable_resize()->set_rows(5);
  resize.mutable_resize()->set_columns(6);
  client.order(resize);
  client.type("\n");
  client.await_output("5 6\r\n");
  client.type("\x03");
  client.finish();
  EXPECT_EQ(client.exits[0].signal(), SIGINT);
  EXPECT_EQ(client.out[1] + client.err[1], "");
}

TEST_F(StreamsTest, FilesAreNamedByPatternInFoldersThatAreMade) {
  set_ranks({4, 5});
  order.mutable_launch()->add_variables("SLURM_NODEID=7");
  order.mutable_tasks()->mutable_grant()->mutable_parts(0)->set_array_id(10);
  order.mutable_tasks()->mutable_grant()->mutable_parts(0)->set_array_task(23);
  std::ofstream(scratch.path("in4")) << "four";
  std::ofstream(scratch.path("in5")) << "five";
  spec().mutable_input()->set_path("in%t");
  spec().mutable_output()->set_path("%x/%J-%4j-%s-%2t-%n-%N-%u-%A-%a-%b-%%");
  spec().mutable_error()->set_path(scratch.path("\\%t"));
  EXPECT_THAT(run("cat; printf e >&2").out, IsEmpty());
  EXPECT_EQ(scratch.text("calc/12.3-0012-3-05-7-n1-ann-10-23-3-%"), "five");
  EXPECT_EQ(scratch.text("%t"), "ee");
}

TEST_F(StreamsTest, ASharedFileIsTruncatedOnceOrAppendedTo) {
  set_ranks({0, 1, 2, 3, 4, 5, 6, 7});
  std::ofstream(scratch.path("n1")) << "old";
  spec().mutable_output()->set_path("%N");
  spec().mutable_error()->set_path("%N");
  run("printf o; printf o >&2");
  EXPECT_EQ(scratch.text("n1"), std::string(16, 'o'));
  spec().set_append_output(true);
  run();
  EXPECT_EQ(scratch.text("n1"), std::string(32, 'o'));
}

TEST_F(StreamsTest, LabelsReachFilesEvenFromKilledTasks) {
  set_ranks({9, 10});
  spec().set_label_files(true);
  spec().mutable_output()->set_path("%N");
  Viewer client = launch("echo a; printf b; echo ready >&2; exec cat");
  client.read_until([&] { return client.err.size() == 2; });
  client.terminate(SIGKILL);
  client.finish();
  std::vector<std::string> lines;
  std::ifstream file(scratch.path("n1"));
  for (std::string line; std::getline(file, line);) lines.push_back(line);
  EXPECT_THAT(lines, UnorderedElementsAre(" 9: a", " 9: b", "10: a", "10: b"));
}

TEST_F(StreamsTest, AFileThatTheUserCannotWriteIsNamedAndLeftAlone) {
  use_another_user();
  std::ofstream(scratch.path("kept")) << "precious";
  chmod(scratch.path("kept").c_str(), 0444);
  spec().mutable_error()->set_path("kept");
  const std::string words = "cannot open error file " + scratch.path("kept") + ": Permission denied";
  EXPECT_THAT(run("touch ran").notices, HasSubstr(words));
  spec().set_label_files(true);
  EXPECT_EQ(run().result->launch_error(), words);
  EXPECT_EQ(scratch.text("kept"), "precious");
  EXPECT_FALSE(scratch.has("ran"));
}

class TransferTest : public SlotTest {
 protected:
  TransferTest() {
    transfer().set_path("copy-%N");
    transfer().set_bytes(6);
    transfer().set_mode(0750);
  }
  pb::FileTransfer& transfer() { return *spec().mutable_transfer(); }

  Viewer send(const std::string& content) {
    Viewer client = launch();
    client.type(content);
    client.end_input();
    client.finish();
    outcome();
    return client;
  }

  std::size_t files() const { return list_folder(scratch.path("")).value().size() - 1; }
};

TEST_F(TransferTest, WritesTheFileWithItsModeAndTimesAndReplacesOnlyOnRequest) {
  transfer().set_accessed_ns(5);
  transfer().set_modified_ns(7'000'000'008);
  EXPECT_EQ(send("first.").result->exit_code(), 0);
  struct stat status{};
  stat(scratch.path("copy-n1").c_str(), &status);
  EXPECT_EQ(status.st_mode & ALLPERMS, 0750);
  EXPECT_EQ(status.st_mtim.tv_sec * 10 + status.st_mtim.tv_nsec, 78);
  EXPECT_THAT(send("second").err[0], HasSubstr("copy-n1: File exists"));
  EXPECT_EQ(scratch.text("copy-n1"), "first.");
  transfer().set_replace(true);
  send("third.");
  EXPECT_EQ(scratch.text("copy-n1"), "third.");
  EXPECT_EQ(files(), 1);
}

TEST_F(TransferTest, HalfAFileNeverAppears) {
  EXPECT_THAT(send("half").err[0], HasSubstr("only 4 of its 6 bytes arrived"));
  Viewer client = launch();
  client.type("half");
  EXPECT_TRUE(comes_true([&] { return files() == 1; }));
  EXPECT_FALSE(scratch.has("copy-n1"));
  control(pb::Control::TERMINATE, SIGKILL);
  EXPECT_TRUE(client.finish().interrupted());
  EXPECT_EQ(files(), 0);
}

TEST(LineCutter, HoldsBackOnlyAShortUnfinishedLine) {
  LineCutter lines;
  EXPECT_EQ(lines.cut("a"), "");
  EXPECT_EQ(lines.cut("b\nc\nd"), "ab\nc\n");
  EXPECT_EQ(lines.cut(std::string(limits::kOutputLineBytes - 2, 'x')), "");
  EXPECT_EQ(lines.cut("x").size(), limits::kOutputLineBytes);
  EXPECT_EQ(lines.cut("\ne"), "\n");
  EXPECT_EQ(lines.rest(), "e");
}

}  // namespace
}  // namespace allot::step
