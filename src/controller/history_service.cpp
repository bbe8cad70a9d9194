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
  } else if (request.has_work_query()) {
    pb::WorkQuery query;
    if (!query.ParseFromString(request.work_query())) return fail("the request cannot be decoded");
    ALLOT_ASSIGN(const pb::WorkReport report, reader.work_report(query, wall_clock()));
    reply.set_work_report(report.SerializeAsString());
  } else if (request.has_transaction_query()) {
    ALLOT_ASSIGN(*reply.mutable_transaction_page(), reader.transactions(request.transaction_query()));
  } else {
    ALLOT_ASSIGN(*reply.mutable_job_page(), reader.query(request.history_query(), wall_clock()));
  }
  return reply;
}

Result<pb::Reply> look_up_abroad(const HistoryService::Abroad& abroad, const pb::Request& request) {
  ALLOT_ASSIGN(const auto reader, store::HistoryReader::open(abroad.location));
  ALLOT_ASSIGN(pb::Reply reply, look_up(*reader, request));
  reply.set_cluster(abroad.cluster);
  return reply;
}

}  // namespace

Result<History> open_history(const store::Location& location) {
  History history;
  ALLOT_ASSIGN(history.writer, store::HistoryWriter::open(location));
  ALLOT_ASSIGN(history.reader, store::HistoryReader::open(location));
  ALLOT_ASSIGN(history.report_reader, store::HistoryReader::open(location));
  return history;
}

HistoryService::HistoryService(net::EventLoop& loop)
    : delay_(loop), writing_(loop, "history"), reading_(loop, "sacct"), reporting_(loop, "sreport") {}

void HistoryService::use(History history) {
  // The old writer may be reading ahead, and destroying it waits for that.
  writing_.push([old = std::exchange(history_, std::move(history))] {});
  latest_ = cursor_ = {};
  is_failing_ = false;
  for (const Waiting& query : std::exchange(waiting_, {})) query.answer(fail(Fault::busy));
}

void HistoryService::committed(CommitNumber number) {
  latest_ = number;
  catch_up_soon();
}

void HistoryService::query(pb::Request request, const std::optional<Abroad>& abroad, Answer answer) {
  if (!history_.writer) return answer(fail(Fault::busy));
  Worker& worker = is_report(request) ? reporting_ : reading_;
  if (waiting_.size() + worker.backlog() >= kMostHistoryQueries)
    return answer(fail(Fault::busy, "too many history queries"));
  if (abroad)
    return worker.run(std::bind_front(look_up_abroad, *abroad, std::move(request)), std::move(answer));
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
  writing_.run(
      [writer = history_.writer] { return writer->advance(); },
      [this, writer = std::weak_ptr(history_.writer), target = latest_](const Result<CommitNumber>& cursor) {
        is_writing_ = false;
        if (!history_.writer || writer.lock() != history_.writer) return catch_up();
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
    const bool is_long = is_report(next.request);
    Worker& worker = is_long ? reporting_ : reading_;
    worker.run([reader = is_long ? history_.report_reader : history_.reader,
                request = std::move(next.request)] { return look_up(*reader, request); },
               std::move(next.answer));
  }
  if (!waiting_.empty()) catch_up();
}

}  // namespace allot::controller
