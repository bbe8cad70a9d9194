#include "agent/edges.h"

#include <sys/socket.h>

#include <array>
#include <deque>

#include "unit/net/fixture.h"

namespace allot::agent {
namespace {

using testing::ElementsAre;

class EdgesTest : public net::NetTest {
 protected:
  EdgesTest() {
    std::array<int, 2> ends{};
    EXPECT_EQ(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), 0);
    calling = net::adopt_socket(loop, Fd(ends[0]));
    accepting = net::adopt_socket(loop, Fd(ends[1]));
  }

  void join(Duration beat, std::size_t most_kept) {
    near.take(caller.emplace(loop, beat, most_kept).adopt_called(std::move(calling), "n1"));
    acceptor.emplace(loop, beat, most_kept).adopt_accepted(std::move(accepting), [this](Edges::Edge edge) {
      far.emplace_back().take(std::move(edge));
    });
  }

  std::unique_ptr<net::Connection> calling;
  std::unique_ptr<net::Connection> accepting;
  std::optional<Edges> caller;
  std::optional<Edges> acceptor;
  net::End near;
  std::deque<net::End> far;
};

TEST_F(EdgesTest, NothingOfOneRouteReachesTheNextOnItsConnection) {
  join(std::chrono::hours{1}, 1);
  near.connection->send("last words");
  near.connection->pause();
  near.connection.reset();
  far[0].connection->send("too late");
  EXPECT_FALSE(caller->reuse("n1"));
  Edges::Edge again;
  run_until([&] { return (again = caller->reuse("n1")) != nullptr; });

  net::End next;
  next.take(std::move(again));
  EXPECT_FALSE(caller->reuse("n1"));
  next.connection->send("question");
  run_until([&] { return far.size() == 2 && !far[1].frames.empty(); });
  far[0].connection->send("later still");
  far[1].connection->send("answer");
  far[1].connection->finish();
  run_until([&] { return next.closed && far[1].closed; });
  EXPECT_TRUE(far[0].closed);
  EXPECT_THAT(far[0].frames, ElementsAre("last words"));
  EXPECT_THAT(far[1].frames, ElementsAre("question"));
  EXPECT_THAT(next.frames, ElementsAre("answer"));
  EXPECT_FALSE(caller->reuse("n2"));
}

TEST_F(EdgesTest, WithNoRoomToKeepAConnectionItsLastWordsStillArrive) {
  join(std::chrono::hours{1}, 0);
  near.connection->send("last words");
  near.connection->finish();
  run_until([&] { return near.closed && far[0].closed; });
  EXPECT_THAT(far[0].frames, ElementsAre("last words"));
  EXPECT_FALSE(caller->reuse("n1"));
}

TEST_F(EdgesTest, AConnectionIsKeptOnlyForAWhile) {
  net::End other;
  other.take(std::move(accepting));
  caller.emplace(loop, Duration{2}, 1).adopt_called(std::move(calling), "n1");
  run_until([&] {
    other.connection->send({});
    return other.closed.has_value();
  });
}

TEST_F(EdgesTest, ClosesOnSilenceButNotWhilePaused) {
  net::End mute;
  mute.take(std::move(accepting));
  near.take(caller.emplace(loop, Duration{2}, 1).adopt_called(std::move(calling), "n1"));
  near.connection->pause();
  mute.connection->send({});
  run_until([&] { return mute.frames.size() > 20 || near.closed; });
  EXPECT_FALSE(near.closed);
  near.connection->resume();
  run_until([&] { return near.closed.has_value(); });
  EXPECT_EQ(near.closed->message, "it has fallen silent");
  EXPECT_TRUE(near.frames.empty());
}

}  // namespace
}  // namespace allot::agent
