#include "controller/history_service.h"

#include <future>

#include "base/log.h"

namespace allot::controller {
namespace {

constexpr Duration kHistoryDelay{1000};
constexpr std::size_t kMostHistoryQueries = 256;

Result<pb::Reply> look_up(store::HistoryReader& reader, const pb::Request& request) {
  pb::Reply reply;
  if (request.has_usage_query()) {
    ALLOT_ASSIGN(*reply.mutable_usage_report(), reader.report(request.usage_query(), wall_clock()));
  } else if (request.has_transaction_query()) {
    ALLOT_ASSIGN(*reply.mutable_transaction_page(), reader.transactions(request.transaction_query()));
  } else {
    ALLOT_ASSIGN(*reply.mutable_job_page(), reader.query(request.history_query(), wall_clock()));
  }
  return reply;
}

}  // namespace

HistoryService::HistoryService(net::EventLoop& loop, std::unique_ptr<store::HistoryWriter> writer,
                               std::unique_ptr<store::HistoryReader> reader,
                               std::unique_ptr<store::HistoryReader> report_reader)
    : writer_(std::move(writer)),
      reader_(std::move(reader)),
      report_reader_(std::move(report_reader)),
      delay_(loop),
      writing_(loop, "history"),
      reading_(loop, "sacct"),
      reporting_(loop, "sreport") {}

void HistoryService::committed(CommitNumber number) {
  latest_ = number;
  catch_up_soon();
}

void HistoryService::query(pb::Request request, Answer answer) {
  const Worker& worker = request.has_usage_query() ? reporting_ : reading_;
  if (waiting_.size() + worker.backlog() >= kMostHistoryQueries)
    return answer(fail(Fault::busy, "too many history queries"));
  waiting_.push_back({latest_, std::move(request), std::move(answer)});
  serve_caught_up();
}

Result<> HistoryService::take_turn(const std::function<Result<>()>& work) {
  const auto task = std::make_shared<std::packaged_task<Result<>()>>(std::cref(work));
  std::future<Result<>> outcome = task->get_future();
  writing_.push([task] { (*task)(); });
  return outcome.get();
}

void HistoryService::catch_up_soon() {
  if (std::exchange(is_due_, true)) return;
  delay_.start(kHistoryDelay, [this] {
    is_due_ = false;
    catch_up();
  });
}

void HistoryService::catch_up() {
  if (cursor_ >= latest_ || std::exchange(is_writing_, true)) return;
  writing_.run([this] { return writer_->advance(); },
               [this, target = latest_](const Result<CommitNumber>& cursor) {
                 is_writing_ = false;
                 advanced(cursor);
                 if (cursor && cursor_ < target) catch_up();
                 if (cursor_ < latest_) catch_up_soon();
               });
}

void HistoryService::advanced(const Result<CommitNumber>& cursor) {
  const bool was_failing = std::exchange(is_failing_, !cursor);
  if (cursor) {
    cursor_ = *cursor;
    return serve_caught_up();
  }
  if (!was_failing)
    log::error("history has fallen behind, and will catch up when it can: {}", cursor.error().message);
  for (const Waiting& query : std::exchange(waiting_, {})) {
    query.answer(
        fail(Fault::storage_failed, "history cannot be brought up to date: {}", cursor.error().message));
  }
}

void HistoryService::serve_caught_up() {
  for (; !waiting_.empty() && waiting_.front().needs <= cursor_; waiting_.pop_front()) {
    Waiting& next = waiting_.front();
    const bool is_report = next.request.has_usage_query();
    Worker& worker = is_report ? reporting_ : reading_;
    store::HistoryReader& reader = is_report ? *report_reader_ : *reader_;
    worker.run([&reader, request = std::move(next.request)] { return look_up(reader, request); },
               std::move(next.answer));
  }
  if (!waiting_.empty()) catch_up();
}

}  // namespace allot::controller
