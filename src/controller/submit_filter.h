#pragma once

#include <deque>
#include <map>
#include <optional>

#include "base/ids.h"
#include "controller/worker.h"
#include "filter/script_process.h"

namespace allot::controller {

// The line of requests that await job_submit.lua. Users take turns, so one whose requests make the script
// slow holds up another by one request at a time. With no script it has neither a thread nor a process.
class SubmitFilter {
 public:
  struct Errand {
    std::size_t bytes = 0;
    std::function<std::optional<pb::FilterCall>()>
        begin;  // At its turn. Nothing, if it needs the script no more.
    std::function<void(pb::FilterRuling)> end;
  };

  // Answers the script's queries, on the loop.
  using Answer = std::function<pb::Reply(const pb::Request&)>;

  SubmitFilter(net::EventLoop& loop, std::vector<std::string> variables, Answer answer);

  // Starts the script afresh, and logs its fault if it does not load.
  void configure(const model::Settings& settings);

  Result<> enqueue(Uid user, Errand errand);

 private:
  void run_next();
  Errand take_next();
  pb::Reply answer_from_thread(const pb::Request& query, filter::Deadline deadline);

  net::EventLoop& loop_;
  std::vector<std::string> variables_;
  Answer answer_;
  std::map<Uid, std::deque<Errand>> waiting_;
  std::size_t waiting_bytes_ = 0;
  Uid last_served_{};
  bool is_running_ = false;
  std::optional<filter::ScriptProcess> process_;  // For the worker's thread alone.
  std::optional<Worker> worker_;
};

}  // namespace allot::controller
