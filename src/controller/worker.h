#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "net/event_loop.h"

namespace allot::controller {

// Threads for work that may block, so that the event loop never does. Each user bounds what it queues.
class Worker {
 public:
  // `name` is what top and perf call its threads.
  Worker(net::EventLoop& loop, const char* name, std::size_t threads = 1);

  // Runs `work` on a thread, and then `done` with its result on the loop.
  template <typename Work, typename Done>
  void run(Work work, Done done) {
    push([&loop = loop_, work = std::move(work), done = std::move(done)]() mutable {
      loop.post([result = work(), done = std::move(done)]() mutable { done(std::move(result)); });
    });
  }

  void push(std::function<void()> work);
  std::size_t backlog() const;

 private:
  void serve(const std::stop_token& stop);

  net::EventLoop& loop_;
  mutable std::mutex mutex_;
  std::condition_variable_any has_work_;
  std::deque<std::function<void()>> queue_;
  std::vector<std::jthread> threads_;
};

}  // namespace allot::controller
