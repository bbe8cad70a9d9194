#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

#include "base/limits.h"
#include "base/log.h"
#include "base/replace_file.h"
#include "base/unix_address.h"
#include "unit/net/fixture.h"

namespace allot::net {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Frames : public NetTest {
 protected:
  Frames() {
    std::array<int, 2> pair{};
    EXPECT_EQ(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair.data()), 0);
    near.take(adopt_socket(loop, Fd(pair[0])));
    far_socket.reset(pair[1]);
  }

  void start_far() { far.take(adopt_socket(loop, std::move(far_socket))); }

  Fd far_socket;
  End near;
  End far;
};

TEST_F(Frames, AllArriveInOrderBeforeAFinishCloses) {
  start_far();
  const std::string large(3 * limits::kMiB, 'x');
  for (const std::string& frame : {std::string("one"), std::string(), large}) near.connection->send(frame);
  near.connection->finish();
  EXPECT_GT(near.connection->queued_bytes(), large.size());
  run_until([&] { return near.closed && far.closed; });
  EXPECT_THAT(far.frames, ElementsAre("one", "", large));
}

TEST_F(Frames, APausedReaderHoldsBackItsPeerAndLosesNothing) {
  int drained = 0;
  const auto writer = adopt_socket(loop, std::move(far_socket));
  writer->start({.on_drained = [&] { ++drained; }});
  near.connection->pause();
  const std::string large(3 * limits::kMiB, 'x');
  writer->send(large);
  run_turns(20);
  EXPECT_GT(writer->queued_bytes(), limits::kMiB);
  EXPECT_EQ(drained, 0);
  near.connection->resume();
  run_until([&] { return !near.frames.empty(); });
  EXPECT_TRUE(near.frames.at(0) == large);
  EXPECT_EQ(drained, 1);
}

TEST_F(Frames, AHandlerMayDestroyItsConnection) {
  auto connection = adopt_socket(loop, std::move(far_socket));
  std::string heard;
  connection->start({[&](std::string_view frame) {
                       connection.reset();
                       heard += frame;
                     },
                     [](const Error&) { ADD_FAILURE(); }});
  near.connection->send("first");
  near.connection->send("second");
  run_until([&] { return near.closed.has_value(); });
  EXPECT_EQ(heard, "first");
}

TEST_F(Frames, APeersLastWordsSurviveAFailedWrite) {
  ASSERT_TRUE(write_all(far_socket.get(), std::string_view("\0\0\0\3bye", 7)));
  far_socket.reset();
  near.connection->send("too late");
  run_until([&] { return near.closed.has_value(); });
  EXPECT_THAT(near.frames, ElementsAre("bye"));
}

TEST_F(Frames, APeerThatOnlyRefusesInputIsClosedWithoutSigpipe) {
  shutdown(far_socket.get(), SHUT_RD);
  near.connection->send("unwanted");
  run_until([&] { return near.closed.has_value(); });
  EXPECT_THAT(near.closed.value_or(Error{}).message, HasSubstr("Broken pipe"));
}

TEST_F(Frames, AnOversizedFrameCloses) {
  ASSERT_TRUE(write_all(far_socket.get(), "\xff\xff\xff\xff"));
  run_until([&] { return near.closed.has_value(); });
  EXPECT_EQ(near.closed.value_or(Error{}).fault, Fault::too_large);
}

TEST_F(Frames, APeerThatDoesNotReadIsClosedAtTheLimit) {
  const std::string frame(20 * limits::kMiB, 'x');
  for (int sent = 0; sent < 13; ++sent) near.connection->send(frame);
  EXPECT_FALSE(near.closed) << "never from inside a call";
  run_until([&] { return near.closed.has_value(); });
  EXPECT_THAT(near.closed.value_or(Error{}).message, HasSubstr("256 MiB"));
}

TEST_F(Frames, APeerThatNeverPausesLeavesTurnsForOthers) {
  const std::string frame = std::string("\0\0\x10\0", 4) + std::string(4096, 'x');
  std::array<int, 2> pair{};
  ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair.data()), 0);
  const Fd sender(pair[0]);
  const auto busy = adopt_socket(loop, Fd(pair[1]));
  ASSERT_TRUE(write_all(sender.get(), frame));
  bool other_work_ran = false;
  int frames = 0;
  busy->start({[&](std::string_view) {
                 if (++frames == 1) loop.post([&] { other_work_ran = true; });
                 if (!other_work_ran && frames < 1000) std::ignore = write_all(sender.get(), frame);
               },
               nullptr});
  run_until([&] { return other_work_ran; });
  EXPECT_LT(frames, 1000);
}

class UnixListener : public NetTest {
 protected:
  Result<std::unique_ptr<Pending>> listen() {
    return listen_unix(loop, path,
                       [this](auto /*connection*/, Credentials caller) { callers.push_back(caller); });
  }

  Fd call() const {
    Fd made(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
    const auto address = UnixAddress::of(path);
    EXPECT_EQ(connect(made.get(), address->get(), address->size()), 0);
    return made;
  }

  std::string path = folder + "/agent.sock";
  std::vector<Credentials> callers;
};

TEST_F(UnixListener, IsOpenToAllAndKnowsItsCallerAtAnyDepth) {
  const std::string deep = folder + "/" + std::string(200, 'd');
  std::filesystem::create_directory(deep);
  path = deep + "/agent.sock";
  const auto listener = listen();
  ASSERT_TRUE(listener) << listener.error().message;
  EXPECT_EQ(std::filesystem::status(path).permissions(), std::filesystem::perms{0666});
  const Fd caller = call();
  run_until([&] { return !callers.empty(); });
  EXPECT_EQ(callers.at(0).uid, Uid{geteuid()});
  EXPECT_EQ(callers.at(0).gid, Gid{getegid()});
}

TEST_F(UnixListener, ReplacesOnlyADeadSocket) {
  auto first = listen();
  EXPECT_THAT(listen().error().message, HasSubstr("another program is listening"));
  first->reset();
  EXPECT_TRUE(listen());
  ASSERT_TRUE(replace_file(path, "precious", 0600));
  EXPECT_THAT(listen().error().message, HasSubstr("not a socket"));
}

TEST_F(UnixListener, OutlastsAShortageOfDescriptors) {
  const auto listener = listen();
  // UBSan opens a pipe the first time that it meets a type, so all that the shortage uses is used before it.
  call();
  run_until([&] { return !callers.empty(); });
  callers.clear();
  log::error("{}", fail_errno("a rehearsal").value().message);

  const Fd caller = call();
  rlimit usual{};
  getrlimit(RLIMIT_NOFILE, &usual);
  const rlimit none{0, usual.rlim_max};
  setrlimit(RLIMIT_NOFILE, &none);
  Timer relief(loop);
  relief.start(Duration{5}, [&] {
    setrlimit(RLIMIT_NOFILE, &usual);
    EXPECT_TRUE(callers.empty());
  });
  run_until([&] { return !callers.empty(); });
}

TEST(Endpoints, AreAHostAndPerhapsAPort) {
  const auto read = [](std::string_view text) {
    const auto endpoint = parse_endpoint(text, 7);
    return endpoint ? fmt::format("{} {}", endpoint->host, endpoint->port) : "refused";
  };
  EXPECT_EQ(read("head"), "head 7");
  EXPECT_EQ(read("head:80"), "head 80");
  EXPECT_EQ(read(":80"), " 80");
  EXPECT_EQ(read("[::1]"), "::1 7");
  EXPECT_EQ(read("[::1]:80"), "::1 80");
  for (const char* text : {"head:", "head:0", "head:65536", "head:x", "::1", "[::1", "[::1]80"}) {
    EXPECT_EQ(read(text), "refused") << text;
  }
}

}  // namespace
}  // namespace allot::net
