#include "web/metrics/counts.h"

#include <set>

#include "base/task_set.h"
#include "base/text.h"
#include "brief.pb.h"
#include "cli/slurm/view/node_view.h"
#include "cli/slurm/view/read_ahead.h"
#include "model/job_facts.h"
#include "web/json.h"

namespace allot::web {
namespace {

// squeue's, without the names of nodes.
std::string reason_label(const pb::Reason& reason) {
  if (reason.code() == pb::Reason::NODES_DOWN) return "NodesDown";
  pb::Reason bare = reason;
  bare.clear_subject();
  const std::string name = model::reason_name(bare);
  return name.substr(0, name.find(':'));
}

Result<> add_jobs(const pb::JobPage& page, const std::set<std::string, std::less<>>& partitions,
                  QueueCounts& counts) {
  pb::BriefJobs brief;
  if (!brief.ParseFromString(page.brief())) return fail("unreadable reply");
  std::vector<std::uint64_t> jobs(brief.records().size());
  for (const std::uint32_t place : brief.record_places()) ++jobs.at(place);
  for (std::size_t place = 0; const pb::JobRecord& record : brief.records()) {
    const std::uint64_t tasks =
        jobs[place++] *
        (record.has_array_tasks() ? TaskSet::parse(record.array_tasks()).value_or(TaskSet()).size() : 1);
    const pb::Submission& submission = brief.submissions(static_cast<int>(record.submission_key()));
    std::string_view partition = model::partition_of(record, submission);
    partition = partition.substr(0, partition.find(','));
    const pb::JobState state = model::shown_state(record);
    counts.partitions[partitions.contains(partition) ? std::string(partition) : ""]
                     [to_lower(model::state_name(state))] += tasks;
    if (state == pb::PENDING) counts.reasons[reason_label(record.reason())] += tasks;
  }
  return {};
}

Result<std::string> count_queue_as_text(model::Asker& controller, const pb::JobFilter& filter) {
  ALLOT_ASSIGN(const pb::Reply cluster, cli::view::load_cluster(controller));
  QueueCounts counts{.counted = whole_seconds(from_ms(cluster.now_ms())).count()};
  std::set<std::string, std::less<>> partitions;
  for (const auto& view : cluster.cluster_view().partitions()) {
    partitions.insert(view.partition().name());
    counts.partitions[view.partition().name()];
  }
  pb::Request request;
  pb::JobQuery& query = *request.mutable_job_query();
  query.set_brief(true);
  query.set_with_hidden(true);
  *query.mutable_filter() = filter;
  for (const pb::JobState state : {pb::PENDING, pb::RUNNING, pb::SUSPENDED, pb::COMPLETING})
    query.mutable_filter()->add_states(state);
  ALLOT_TRY(cli::view::read_ahead(controller, std::move(request), [&](const pb::Reply& reply) {
    return add_jobs(reply.job_page(), partitions, counts);
  }));
  return json_text(Json::array({counts.counted, counts.partitions, counts.reasons}));
}

std::string state_label(const cli::view::NodeState& state) {
  using enum cli::view::NodeState::Base;
  if (state.base == down) return "down";
  if (state.drain || state.fail || state.invalid) return state.busy() ? "draining" : "drained";
  if (state.base == unknown || state.not_responding) return "unknown";
  if (state.base == allocated) return "allocated";
  if (state.busy()) return "mixed";
  return state.reserved || state.maintenance ? "reserved" : "idle";
}

}  // namespace

Result<QueueCounts> count_queue(Exchange& exchange, bool sees_all) {
  Service& service = exchange.service();
  const auto count_all = [&service] { return count_queue_as_text(*service.backend().own_line(), {}); };
  const auto count_own = [&] {
    pb::JobFilter own;
    own.add_uids(raw(exchange.visitor().uid));
    return count_queue_as_text(exchange.controller(), own);
  };
  ALLOT_ASSIGN(const Memo::Text text,
               sees_all ? service.memo().recall("queue", count_all, Memo::Maker::anyone)
                        : service.memo().recall("queue of " + exchange.visitor().user, count_own));
  const Json kept = Json::parse(*text);
  return QueueCounts{kept[0], kept[1], kept[2]};
}

Result<NodeCounts> count_nodes(model::Asker& controller) {
  NodeCounts counts;
  pb::Request request;
  request.mutable_node_query()->mutable_likeness();
  ALLOT_TRY(controller.for_each_page(std::move(request), [&](const pb::Reply& reply) {
    const pb::NodePage& page = reply.node_page();
    std::vector<std::uint64_t> alike(page.nodes().size());
    for (const std::uint32_t kind : page.kinds()) ++alike.at(kind);
    for (std::size_t kind = 0; const pb::NodeView& node : page.nodes()) {
      const std::uint64_t count = alike[kind++];
      const auto state = cli::view::NodeState::of(node);
      if (state.base == cli::view::NodeState::Base::future) continue;
      const std::string label = state_label(state);
      counts.states[label] += count;
      for (const std::string& partition : node.partitions()) counts.partitions[partition][label] += count;
    }
  }));
  return counts;
}

}  // namespace allot::web
