#include "cli/slurm/view/read_ahead.h"

namespace allot::cli::view {

Result<> read_ahead(model::Asker& client, pb::Request request,
                    const std::function<Result<>(pb::Reply&)>& take) {
  client.start(request);
  while (client.is_calling()) {
    ALLOT_ASSIGN(pb::Reply reply, client.await_outcome());
    if (reply.job_page().has_cursor()) {
      request.mutable_job_query()->set_cursor(reply.job_page().cursor());
      client.start(request);
    } else if (reply.node_page().has_cursor()) {
      request.mutable_node_query()->set_cursor(reply.node_page().cursor());
      client.start(request);
    }
    ALLOT_TRY(take(reply));
  }
  return {};
}

}  // namespace allot::cli::view
