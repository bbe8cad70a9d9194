#include "unit/core/why.h"

#include <cstdlib>
#include <ctime>

#include "cli/why/story.h"
#include "model/selector.h"

namespace allot::core {

pb::Reply ask_why(ModelCluster& cluster, std::string_view job, Uid uid) {
  pb::Request request;
  pb::WhyQuery& query = *request.mutable_why_query();
  if (job != "idle") *query.mutable_job() = model::parse_selector(job).value();
  return cluster.ask(request, uid);
}

std::string tell_why(ModelCluster& cluster, std::string_view job, Uid uid) {
  setenv("TZ", "UTC", 1);
  tzset();
  const pb::Reply reply = ask_why(cluster, job, uid);
  if (reply.has_failure()) return reply.failure().message() + "\n";
  return cli::why::tell({.present = reply.explanation(),
                         .now = cluster.now(),
                         .is_of_array = job == std::to_string(reply.explanation().job().array_id())});
}

}  // namespace allot::core
