#include "model/asker.h"

namespace allot::model {

Result<pb::Reply> Asker::call(pb::Request request) {
  start(std::move(request));
  return await_outcome();
}

Result<> Asker::for_each_page(pb::Request request, const std::function<void(pb::Reply&)>& take) {
  for (bool more = true; more;) {
    ALLOT_ASSIGN(pb::Reply reply, call(request));
    const pb::JobPage& jobs = reply.job_page();
    more = jobs.has_cursor() || jobs.has_history_cursor() || reply.node_page().has_cursor();
    if (jobs.has_cursor()) request.mutable_job_query()->set_cursor(jobs.cursor());
    if (jobs.has_history_cursor()) request.mutable_history_query()->set_cursor(jobs.history_cursor());
    if (reply.node_page().has_cursor()) request.mutable_node_query()->set_cursor(reply.node_page().cursor());
    take(reply);
  }
  return {};
}

}  // namespace allot::model
