#include "controller/submit_filter.h"

#include <future>

#include "base/limits.h"
#include "model/selector.h"

namespace allot::controller {
namespace {

constexpr std::size_t kMostBytesAwaitingScript = 256 * limits::kMiB;
constexpr std::size_t kLeastErrandBytes = 16'384;
constexpr std::size_t kMostErrandsOfAUser = 1024;

}  // namespace

SubmitFilter::SubmitFilter(net::EventLoop& loop, std::vector<std::string> variables, Answer answer)
    : loop_(loop), variables_(std::move(variables)), answer_(std::move(answer)) {}

void SubmitFilter::configure(const model::Settings& settings) {
  const model::SubmitFilterPolicy& policy = settings.submit_filter;
  if (!worker_ && policy.path.empty()) return;
  if (!worker_) worker_.emplace(loop_, "job_submit");
  worker_->push([this, policy, cluster = settings.cluster_name] {
    process_.reset();
    if (policy.path.empty()) return;
    process_.emplace(policy, variables_, std::bind_front(&SubmitFilter::answer_from_thread, this));
    pb::FilterCall nothing;
    nothing.set_cluster(cluster);
    process_->rule(nothing);
  });
}

Result<> SubmitFilter::enqueue(Uid user, Errand errand) {
  errand.bytes = std::max(errand.bytes, kLeastErrandBytes);
  const auto own = waiting_.find(user);
  if (waiting_bytes_ + errand.bytes > kMostBytesAwaitingScript ||
      (own != waiting_.end() && own->second.size() >= kMostErrandsOfAUser))
    return fail(Fault::busy, "too many requests await job_submit.lua");
  waiting_bytes_ += errand.bytes;
  waiting_[user].push_back(std::move(errand));
  run_next();
  return {};
}

SubmitFilter::Errand SubmitFilter::take_next() {
  auto next = waiting_.upper_bound(last_served_);
  if (next == waiting_.end()) next = waiting_.begin();
  last_served_ = next->first;
  Errand errand = std::move(next->second.front());
  next->second.pop_front();
  if (next->second.empty()) waiting_.erase(next);
  waiting_bytes_ -= errand.bytes;
  return errand;
}

void SubmitFilter::run_next() {
  while (!is_running_ && !waiting_.empty()) {
    Errand errand = take_next();
    std::optional<pb::FilterCall> call = errand.begin();
    if (!call) continue;
    is_running_ = true;
    worker_->run([this, call = std::move(*call)] { return process_->rule(call); },
                 [this, end = std::move(errand.end)](pb::FilterRuling ruling) {
                   is_running_ = false;
                   end(std::move(ruling));
                   run_next();
                 });
  }
}

pb::Reply SubmitFilter::answer_from_thread(const pb::Request& query, filter::Deadline deadline) {
  const auto promise = std::make_shared<std::promise<pb::Reply>>();
  std::future<pb::Reply> reply = promise->get_future();
  loop_.post([this, promise, query] { promise->set_value(answer_(query)); });
  if (reply.wait_until(deadline) == std::future_status::ready) return reply.get();
  return model::failure_reply(fail(Fault::busy).value());
}

}  // namespace allot::controller
