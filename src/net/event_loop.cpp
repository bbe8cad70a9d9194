// All of the project's use of Asio.

#include "net/event_loop.h"

#include <algorithm>
#include <csignal>
#include <list>
#include <optional>
#include <utility>

#include <asio/executor_work_guard.hpp>
#include <asio/io_context.hpp>
#include <asio/posix/stream_descriptor.hpp>
#include <asio/post.hpp>
#include <asio/signal_set.hpp>
#include <asio/steady_timer.hpp>

#include "net/readiness.h"

namespace allot::net {
namespace {

using Executor = asio::io_context::executor_type;

// Asio installs its handler without SA_RESTART, which would interrupt blocking calls in other threads.
void restart_calls_after(int signal) {
  struct sigaction action{};
  sigaction(signal, nullptr, &action);
  action.sa_flags |= SA_RESTART;
  sigaction(signal, &action, nullptr);
}

}  // namespace

struct EventLoop::Impl {
  struct SignalWatch {
    asio::basic_signal_set<Executor> signals;
    Callback handler;

    SignalWatch(asio::io_context& context, int signal, Callback on_signal)
        : signals(context, signal), handler(std::move(on_signal)) {}

    void arm() {
      signals.async_wait([this](const asio::error_code& error, int /*signal*/) {
        if (error) return;
        arm();
        handler();
      });
    }
  };

  asio::io_context context{1};
  std::list<SignalWatch> signal_watches;
};

EventLoop::EventLoop() : impl_(std::make_unique<Impl>()) {}
EventLoop::~EventLoop() = default;

void EventLoop::run() {
  const auto even_when_idle = asio::make_work_guard(impl_->context);
  impl_->context.run();
  impl_->context.restart();
}

void EventLoop::stop() { impl_->context.stop(); }

void EventLoop::post(Callback work) { asio::post(impl_->context, std::move(work)); }

void EventLoop::on_signal(int signal, Callback handler) {
  impl_->signal_watches.emplace_back(impl_->context, signal, std::move(handler)).arm();
  restart_calls_after(signal);
}

struct Timer::Impl {
  using Clock = std::chrono::steady_clock;

  explicit Impl(asio::io_context& context) : timer(context) {}

  asio::basic_waitable_timer<Clock, asio::wait_traits<Clock>, Executor> timer;
  Callback expired;
  std::uint64_t generation = 0;  // Asio cannot cancel a wait whose handler is already queued.
};

Timer::Timer(EventLoop& loop) : impl_(std::make_shared<Impl>(loop.impl().context)) {}
Timer::~Timer() = default;

void Timer::start(Duration delay, Callback expired) {
  constexpr Duration kLongest = std::chrono::years{100};  // The clock counts nanoseconds in 64 bits.
  impl_->expired = std::move(expired);
  impl_->timer.expires_after(std::clamp(delay, Duration::zero(), kLongest));
  impl_->timer.async_wait(
      [weak = std::weak_ptr(impl_), generation = ++impl_->generation](const asio::error_code& /*error*/) {
        const auto self = weak.lock();
        if (self && self->generation == generation) std::exchange(self->expired, nullptr)();
      });
}

void Timer::cancel() {
  ++impl_->generation;
  impl_->timer.cancel();
  impl_->expired = nullptr;
}

struct Readiness::Impl {
  Impl(asio::io_context& context, int fd) : descriptor(context, fd) {}

  asio::posix::basic_stream_descriptor<Executor> descriptor;
};

Readiness::Readiness(EventLoop& loop, int fd) : impl_(std::make_shared<Impl>(loop.impl().context, fd)) {}
Readiness::~Readiness() { impl_->descriptor.release(); }

void Readiness::await(Direction direction, Callback ready) {
  using Descriptor = asio::posix::descriptor_base;
  impl_->descriptor.async_wait(
      direction == Direction::read ? Descriptor::wait_read : Descriptor::wait_write,
      [weak = std::weak_ptr(impl_), ready = std::move(ready)](const asio::error_code& /*error*/) {
        if (!weak.expired()) ready();
      });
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
  impl_->readiness.emplace(loop, fd);
  impl_->readable = std::move(readable);
  impl_->arm();
}

ReadWatch::~ReadWatch() { impl_->readiness.reset(); }

}  // namespace allot::net
