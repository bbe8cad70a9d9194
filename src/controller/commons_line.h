#pragma once

#include <memory>

#include "controller/worker.h"
#include "store/commons.h"

namespace allot::controller {

// A leader's way to what the clusters share: one thread that works there, and one that waits for news.
class CommonsLine {
 public:
  CommonsLine(net::EventLoop& loop, net::Callback on_news, std::function<void(const Error&)> on_failure)
      : on_news_(std::move(on_news)),
        on_failure_(std::move(on_failure)),
        worker_(loop, "commons"),
        listener_(loop, "news") {}

  void open(const store::Location& location, const std::string& cluster) {
    commons_ = std::make_shared<store::Commons>(location, cluster);
    listen(std::make_shared<store::Commons>(location, cluster));
  }

  // What is under way is forgotten.
  void close() { commons_.reset(); }

  // `work` takes the Commons, and returns a Result. `done` gets it from the loop, if it is no failure.
  template <typename Work, typename Done>
  void run(Work work, Done done) {
    if (commons_)
      run_on(
          worker_, [commons = commons_, work = std::move(work)] { return work(*commons); }, std::move(done));
  }

 private:
  template <typename Work, typename Done>
  void run_on(Worker& worker, Work work, Done done) {
    worker.run(std::move(work),
               [this, opened = std::weak_ptr(commons_), done = std::move(done)](auto outcome) {
                 if (!commons_ || opened.lock() != commons_) return;
                 outcome ? done(std::move(outcome)) : on_failure_(outcome.error());
               });
  }

  void listen(const std::shared_ptr<store::Commons>& ear) {
    constexpr Duration kLongestWait{2000};
    run_on(
        listener_, [ear, kLongestWait] { return ear->await_news(kLongestWait); },
        [this, ear](const Result<>& /*heard*/) {
          listen(ear);
          on_news_();
        });
  }

  net::Callback on_news_;
  std::function<void(const Error&)> on_failure_;
  std::shared_ptr<store::Commons> commons_;
  Worker worker_;
  Worker listener_;
};

}  // namespace allot::controller
