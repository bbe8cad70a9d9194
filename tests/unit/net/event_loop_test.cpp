#include <sys/eventfd.h>

#include <array>
#include <csignal>
#include <thread>

#include "unit/net/fixture.h"

namespace allot::net {
namespace {

using Loop = NetTest;

TEST_F(Loop, WaitsForWorkFromAnotherThread) {
  std::thread::id ran_on;
  const std::jthread other([&] {
    loop.post([&] {
      ran_on = std::this_thread::get_id();
      loop.stop();
    });
  });
  loop.run();
  EXPECT_EQ(ran_on, std::this_thread::get_id());
}

TEST_F(Loop, HearsASignalEachTime) {
  int heard = 0;
  loop.on_signal(SIGUSR1, [&] { ++heard; });
  for (const int expected : {1, 2}) {
    std::raise(SIGUSR1);
    run_until([&] { return heard == expected; });
  }
}

TEST_F(Loop, ATimerThatIsAlreadyDueCanStillBeCalledOff) {
  Timer first(loop);
  Timer cancelled(loop);
  Timer restarted(loop);
  auto destroyed = std::make_unique<Timer>(loop);
  std::string calls;
  first.start(Duration{0}, [&] {
    cancelled.cancel();
    destroyed.reset();
    restarted.start(Duration{0}, [&] { calls += "new"; });
  });
  for (Timer* timer : {&cancelled, &restarted, destroyed.get()})
    timer->start(Duration{0}, [&] { calls += "old"; });
  run_until([&] { return !calls.empty(); });
  EXPECT_EQ(calls, "new");
}

TEST_F(Loop, TheLongestDelayDoesNotWrapAround) {
  Timer timer(loop);
  timer.start(Duration::max(), [] { ADD_FAILURE(); });
  run_turns(3);
}

TEST_F(Loop, AWatchRepeatsWhileReadableAndMayDestroyItself) {
  const Fd readable(eventfd(1, EFD_CLOEXEC));
  int calls = 0;
  std::unique_ptr<ReadWatch> watch = std::make_unique<ReadWatch>(loop, readable.get(), [&] {
    if (++calls == 3) watch.reset();
  });
  run_until([&] { return !watch; });
  run_turns(3);
  EXPECT_EQ(calls, 3);
  eventfd_t value = 0;
  EXPECT_EQ(eventfd_read(readable.get(), &value), 0) << "the descriptor stays open";
}

TEST_F(Loop, AWatchThatIsDestroyedInATurnIsNotCalledInIt) {
  const std::array<Fd, 2> readable{Fd(eventfd(1, EFD_CLOEXEC)), Fd(eventfd(1, EFD_CLOEXEC))};
  std::vector<std::unique_ptr<ReadWatch>> watches;
  watches.reserve(readable.size());
  int calls = 0;
  for (const Fd& each : readable) {
    watches.push_back(std::make_unique<ReadWatch>(loop, each.get(), [&] {
      ++calls;
      watches.clear();
    }));
  }
  run_turns(3);
  EXPECT_EQ(calls, 1);
}

TEST_F(Loop, WorkThatPostsItselfLeavesTurnsForTimers) {
  bool has_rung = false;
  Timer timer(loop);
  timer.start(Duration{1}, [&] { has_rung = true; });
  Callback again = [&] { has_rung ? loop.stop() : loop.post(again); };
  loop.post(again);
  loop.run();
}

}  // namespace
}  // namespace allot::net
