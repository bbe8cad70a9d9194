#include "cli/slurm/sacct/fetch.h"

#include "cli/slurm/sacct/selection.h"

namespace allot::cli::sacct {
namespace {

// Only history knows which heterogeneous job an id belongs to.
Result<> name_whole_jobs(model::Asker& controller, pb::Request request, Settings& settings) {
  request.mutable_history_query()->Clear();
  request.mutable_history_query()->mutable_filter()->mutable_jobs()->Assign(settings.jobs.begin(),
                                                                            settings.jobs.end());
  return controller.for_each_page(std::move(request), [&](const pb::Reply& reply) {
    widen_to_whole_jobs(settings.jobs, reply.job_page());
  });
}

Result<> fetch_pages(model::Asker& controller, pb::Request request, const TakePage& take) {
  for (;;) {
    ALLOT_ASSIGN(const pb::Reply reply, controller.call(request));
    ALLOT_TRY(take(reply));
    if (!reply.job_page().has_history_cursor()) return {};
    request.mutable_history_query()->set_cursor(reply.job_page().history_cursor());
  }
}

}  // namespace

// A cluster's history is there whether it has a leader or not.
Result<> fetch_history(model::Asker& controller, std::span<const std::string> siblings, Settings& settings,
                       const pb::HistoryQuery& query, const TakePage& take) {
  if (settings.states_given && query.filter().states().empty()) return {};
  const std::vector<pb::JobSelector> typed = settings.jobs;
  for (const std::string& sibling : siblings) {
    pb::Request request;
    if (!sibling.empty()) request.set_cluster(sibling);
    *request.mutable_history_query() = query;
    if (settings.whole_het_jobs == true && !typed.empty()) {
      settings.jobs = typed;
      ALLOT_TRY(name_whole_jobs(controller, request, settings));
      request.mutable_history_query()->mutable_filter()->mutable_jobs()->Assign(settings.jobs.begin(),
                                                                                settings.jobs.end());
    }
    ALLOT_TRY(fetch_pages(controller, std::move(request), take));
  }
  return {};
}

}  // namespace allot::cli::sacct
