#pragma once

#include <deque>

#include "controller/worker.h"
#include "store/history.h"

namespace allot::controller {

// Reports have a reader of their own, so that a long one keeps nobody from a job's record.
struct History {
  std::shared_ptr<store::HistoryWriter> writer;
  std::shared_ptr<store::HistoryReader> reader, report_reader;
};

Result<History> open_history(const store::Location& location);

// Keeps history following the commit log, and answers queries once it has caught up. It takes commits in
// lazily, so that a short job is written once rather than at each change of state.
class HistoryService {
 public:
  using Answer = std::function<void(Result<pb::Reply>)>;

  static bool serves(const pb::Request& request) {
    return request.has_history_query() || request.has_transaction_query() || is_report(request);
  }

  // A sibling cluster's history, as far as its last leader took it.
  struct Abroad {
    std::string cluster;
    store::Location location;
  };

  explicit HistoryService(net::EventLoop& loop);

  // In place of any before it. With none, as on a standby, queries fail.
  void use(History history);

  void committed(CommitNumber number);
  CommitNumber cursor() const { return cursor_; }
  std::uint64_t lag() const { return raw(std::max(latest_, cursor_)) - raw(cursor_); }  // In commits.

  // The answer covers every commit announced so far.
  void query(pb::Request request, const std::optional<Abroad>& abroad, Answer answer);

  // For another thread: runs `work` between two of the writer's transactions, and waits for it. Only such
  // work may use the writer.
  Result<> take_turn(const std::function<Result<>()>& work);
  const std::shared_ptr<store::HistoryWriter>& writer() const { return history_.writer; }

 private:
  static bool is_report(const pb::Request& request) {
    return request.has_usage_query() || request.has_work_query();
  }

  struct Waiting {
    CommitNumber needs;
    pb::Request request;
    Answer answer;
  };

  void catch_up();
  void catch_up_soon();
  void advanced(const Result<CommitNumber>& cursor);
  void serve_caught_up();

  History history_;
  CommitNumber latest_{};
  CommitNumber cursor_{};
  bool is_writing_ = false;
  bool is_due_ = false;
  bool is_failing_ = false;
  std::deque<Waiting> waiting_;
  net::Timer delay_;
  Worker writing_;
  Worker reading_;
  Worker reporting_;
};

}  // namespace allot::controller
