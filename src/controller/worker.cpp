#include "controller/worker.h"

#include <pthread.h>

namespace allot::controller {

Worker::Worker(net::EventLoop& loop, const char* name, std::size_t threads) : loop_(loop) {
  while (threads_.size() < threads) {
    threads_.emplace_back([this](const std::stop_token& stop) { serve(stop); });
    pthread_setname_np(threads_.back().native_handle(), name);
  }
}

void Worker::push(std::function<void()> work) {
  {
    const std::scoped_lock lock(mutex_);
    queue_.push_back(std::move(work));
  }
  has_work_.notify_one();
}

std::size_t Worker::backlog() const {
  const std::scoped_lock lock(mutex_);
  return queue_.size();
}

void Worker::serve(const std::stop_token& stop) {
  while (true) {
    std::unique_lock lock(mutex_);
    if (!has_work_.wait(lock, stop, [&] { return !queue_.empty(); })) return;
    const std::function<void()> work = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    work();
  }
}

}  // namespace allot::controller
