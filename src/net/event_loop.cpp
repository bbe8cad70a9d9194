// The event loop, on level-triggered epoll. A descriptor stays registered from one wait to the next, so a
// frame costs a wait and a read, and nothing more.

#include "net/event_loop.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <climits>
#include <csignal>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "base/file.h"
#include "net/readiness.h"

namespace allot::net {
namespace {

using SteadyClock = std::chrono::steady_clock;
using Alarms = std::multimap<SteadyClock::time_point, Callback*>;

constexpr std::size_t kEventsATurn = 128;

struct SignalState {
  std::atomic<int> bell = -1;  // That of the loop which listens for it.
  std::atomic<bool> is_raised = false;
};

std::array<SignalState, NSIG> signal_states;

void note_signal(int signal) {
  const int saved = errno;
  signal_states[signal].is_raised = true;
  eventfd_write(signal_states[signal].bell, 1);
  errno = saved;
}

constexpr std::array<std::uint32_t, 2> kEventOf{EPOLLIN, EPOLLOUT};

}  // namespace

// What is awaited of one descriptor.
struct Waits {
  int fd = -1;
  // What epoll watches for. It is narrowed only once it wakes the loop in vain.
  std::uint32_t registered = 0;
  std::array<Callback, 2> ready;  // By Direction.
};

struct EventLoop::Impl {
  Impl() {
    bell_waits.fd = bell.get();
    ALLOT_ASSERT(epoll && bell && watch(bell_waits, EPOLLIN));
  }

  // With nothing to watch for it is taken out, because a hang-up would be reported even so.
  bool watch(Waits& waits, std::uint32_t wanted) const {
    if (wanted == waits.registered) return true;
    epoll_event event{.events = wanted, .data = {.ptr = &waits}};
    const int verb = wanted == 0 ? EPOLL_CTL_DEL : waits.registered == 0 ? EPOLL_CTL_ADD : EPOLL_CTL_MOD;
    if (epoll_ctl(epoll.get(), verb, waits.fd, &event) != 0) return false;
    waits.registered = wanted;
    return true;
  }

  void forget(Waits& waits) {
    watch(waits, 0);
    for (epoll_event& event : unhandled) {
      if (event.data.ptr == &waits) event.data.ptr = nullptr;
    }
  }

  int sleep_ms() {
    const std::scoped_lock lock(mutex);
    if (!posted.empty() || is_stopped) return 0;
    const Duration left = alarms.empty()
                              ? Duration::max()
                              : std::chrono::ceil<Duration>(alarms.begin()->first - SteadyClock::now());
    is_asleep = left > Duration::zero();
    return static_cast<int>(std::clamp<Duration::rep>(left.count(), 0, INT_MAX));
  }

  void wake() {  // With the mutex held.
    if (std::exchange(is_asleep, false)) eventfd_write(bell.get(), 1);
  }

  void answer_bell() {
    eventfd_t ignored = 0;
    eventfd_read(bell.get(), &ignored);
    for (const auto& [signal, handler] : signal_handlers) {
      if (signal_states[signal].is_raised.exchange(false)) handler();
    }
  }

  // A callback may destroy any Readiness, which forget() then strikes from the events.
  void dispatch(const epoll_event& event) {
    for (std::size_t direction = 0; direction < kEventOf.size() && event.data.ptr != nullptr; ++direction) {
      if ((event.events & (kEventOf[direction] | EPOLLERR | EPOLLHUP)) == 0) continue;
      Waits& waits = *static_cast<Waits*>(event.data.ptr);
      if (waits.ready[direction]) {
        std::exchange(waits.ready[direction], nullptr)();
      } else {
        watch(waits, waits.registered & ~kEventOf[direction]);
      }
    }
  }

  void take_events() {
    const int count = epoll_wait(epoll.get(), events.data(), static_cast<int>(events.size()), sleep_ms());
    {
      const std::scoped_lock lock(mutex);
      is_asleep = false;
    }
    for (unhandled = std::span(events).first(std::max(count, 0)); !unhandled.empty();
         unhandled = unhandled.subspan(1)) {
      unhandled.front().data.ptr == &bell_waits ? answer_bell() : dispatch(unhandled.front());
    }
  }

  void ring_alarms() {
    if (alarms.empty()) return;
    for (const auto now = SteadyClock::now(); !alarms.empty() && alarms.begin()->first <= now;) {
      Callback* const expired = alarms.extract(alarms.begin()).mapped();
      std::exchange(*expired, nullptr)();
    }
  }

  // What these post in turn waits until after the next events. Returns whether to go on.
  bool run_posted() {
    {
      const std::scoped_lock lock(mutex);
      running.swap(posted);
    }
    for (Callback& work : running) std::exchange(work, nullptr)();
    running.clear();
    const std::scoped_lock lock(mutex);
    return !std::exchange(is_stopped, false);
  }

  Fd epoll{epoll_create1(EPOLL_CLOEXEC)};
  Fd bell{eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};  // Rung by other threads, and by signals.
  Waits bell_waits;
  std::array<epoll_event, kEventsATurn> events{};
  std::span<epoll_event> unhandled;
  Alarms alarms;
  std::map<int, Callback> signal_handlers;
  std::vector<Callback> running;

  std::mutex mutex;  // Guards the rest.
  bool is_asleep = false;
  bool is_stopped = false;
  std::vector<Callback> posted;
};

EventLoop::EventLoop() : impl_(std::make_unique<Impl>()) {}

EventLoop::~EventLoop() {
  for (const auto& [signal, handler] : impl_->signal_handlers) {
    std::signal(signal, SIG_DFL);
    signal_states[signal].bell = -1;
  }
  // What the work holds may use the loop as it is destroyed.
  while (!impl_->posted.empty()) std::exchange(impl_->posted, {});
}

void EventLoop::run() {
  do {
    impl_->take_events();
    impl_->ring_alarms();
  } while (impl_->run_posted());
}

void EventLoop::stop() {
  const std::scoped_lock lock(impl_->mutex);
  impl_->is_stopped = true;
  impl_->wake();
}

void EventLoop::post(Callback work) {
  const std::scoped_lock lock(impl_->mutex);
  impl_->posted.push_back(std::move(work));
  impl_->wake();
}

void EventLoop::on_signal(int signal, Callback handler) {
  impl_->signal_handlers.insert_or_assign(signal, std::move(handler));
  signal_states[signal].bell = impl_->bell.get();
  struct sigaction action{};
  action.sa_handler = note_signal;
  action.sa_flags = SA_RESTART;  // Or it would interrupt blocking calls in other threads.
  sigaction(signal, &action, nullptr);
}

struct Timer::Impl {
  Alarms& alarms;
  Callback expired;  // Set for as long as `place` is valid.
  Alarms::iterator place;
};

Timer::Timer(EventLoop& loop) : impl_(std::make_unique<Impl>(Impl{loop.impl().alarms})) {}
Timer::~Timer() { cancel(); }

void Timer::start(Duration delay, Callback expired) {
  constexpr Duration kLongest = std::chrono::years{100};  // The clock counts nanoseconds in 64 bits.
  cancel();
  impl_->expired = std::move(expired);
  impl_->place = impl_->alarms.emplace(SteadyClock::now() + std::clamp(delay, Duration::zero(), kLongest),
                                       &impl_->expired);
}

void Timer::cancel() {
  if (!impl_->expired) return;
  impl_->alarms.erase(impl_->place);
  std::exchange(impl_->expired, nullptr);
}

struct Readiness::Impl {
  EventLoop& loop;
  Waits waits;
};

Readiness::Readiness(EventLoop& loop, int fd) : impl_(std::make_shared<Impl>(Impl{loop, {fd}})) {}
Readiness::~Readiness() { impl_->loop.impl().forget(impl_->waits); }

void Readiness::await(Direction direction, Callback ready) {
  const auto index = static_cast<std::size_t>(direction);
  Waits& waits = impl_->waits;
  const auto unless_destroyed = [this](Callback call) {
    return [weak = std::weak_ptr(impl_), call = std::move(call)] {
      if (!weak.expired()) call();
    };
  };
  if (!impl_->loop.impl().watch(waits, waits.registered | kEventOf[index]))
    return impl_->loop.post(unless_destroyed(std::move(ready)));
  if (waits.ready[index]) {  // TLS may have to write in order to read, and the reverse.
    ready = [first = std::move(waits.ready[index]), second = unless_destroyed(std::move(ready))] {
      first();
      second();
    };
  }
  waits.ready[index] = std::move(ready);
}

struct ReadWatch::Impl : std::enable_shared_from_this<Impl> {
  std::optional<Readiness> readiness;  // Empty once the watch is destroyed.
  Callback readable;

  void arm() {
    if (!readiness) return;
    readiness->await(Direction::read, [this] {
      const auto keep = shared_from_this();
      readable();
      arm();
    });
  }
};

ReadWatch::ReadWatch(EventLoop& loop, int fd, Callback readable) : impl_(std::make_shared<Impl>()) {
  int on = 1;
  ioctl(fd, FIONBIO, &on);
  impl_->readiness.emplace(loop, fd);
  impl_->readable = std::move(readable);
  impl_->arm();
}

ReadWatch::~ReadWatch() { impl_->readiness.reset(); }

}  // namespace allot::net
