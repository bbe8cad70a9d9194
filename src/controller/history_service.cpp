#include "controller/history_service.h"

#include "base/log.h"

namespace allot::controller {
namespace {

constexpr Duration kHistoryDelay{500};
constexpr std::size_t kMostHistoryQueries = 256;

}  // namespace

HistoryService::HistoryService(net::EventLoop& loop, std::unique_ptr<store::HistoryWriter> writer,
                               std::unique_ptr<store::HistoryReader> reader)
    : writer_(std::move(writer)), reader_(std::move(reader)), delay_(loop), writing_(loop), reading_(loop) {}

void HistoryService::committed(CommitNumber number) {
  latest_ = number;
  catch_up_soon();
}

void HistoryService::query(pb::HistoryQuery query, Answer answer) {
  if (waiting_.size() + reading_.backlog() >= kMostHistoryQueries)
    return answer(fail(Fault::busy, "too many history queries"));
  waiting_.push_back({latest_, std::move(query), std::move(answer)});
  serve_caught_up();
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
    reading_.run([this, query = std::move(next.query)] { return reader_->query(query, wall_clock()); },
                 std::move(next.answer));
  }
  if (!waiting_.empty()) catch_up();
}

}  // namespace allot::controller
