#include "cli/slurm/squeue/squeue.h"

#include <set>

#include "api/slurm/jobs.h"
#include "base/hostlist.h"
#include "cli/json/json.h"
#include "cli/slurm/squeue/columns.h"
#include "cli/slurm/squeue/rows.h"
#include "cli/slurm/view/node_view.h"

namespace allot::cli::squeue {
namespace {

constexpr About kAbout{"squeue", "[JOB,...]", "List the jobs in the queue. JOB goes with -j or -s."};

// What the command line comes to.
struct Plan {
  listing::Table<view::JobView> table;
  listing::Layout layout;
  std::vector<listing::SortTerm> order;
  pb::JobQuery query;
  std::vector<pb::JobSelector> steps;
  bool matches_nothing = false;
  bool waits_only_if_stranded = false;
};

// The nodes that a list stands for. It may name them by their host names, and this host as `localhost`.
// One cluster of several need not have them all, or any.
Result<std::string> resolve_nodes(Client& client, const std::string& hostlist, bool is_one_of_several) {
  ALLOT_ASSIGN(const auto names, expand_hostlist(hostlist));
  std::set<std::string> unknown(names.begin(), names.end());
  std::vector<std::string> found;
  auto known = view::load_nodes(client, hostlist);
  if (!known && known.error().fault == Fault::access_denied) return hostlist;  // Nodes are private.
  ALLOT_ASSIGN(auto nodes, std::move(known));
  for (const pb::NodeView& node : nodes) {
    unknown.erase(node.spec().name());
    found.push_back(node.spec().name());
  }
  if (unknown.erase("localhost") > 0) unknown.insert(short_hostname());
  if (!unknown.empty()) {
    const std::set<std::string> hosts = unknown;
    ALLOT_ASSIGN(nodes, view::load_nodes(client, std::nullopt));
    for (const pb::NodeView& node : nodes) {
      for (const std::string& name : {node.spec().name(), view::node_hostname(node)}) {
        if (hosts.contains(name)) found.push_back(node.spec().name());
        unknown.erase(name);
      }
    }
  }
  if (!is_one_of_several && (!unknown.empty() || found.empty()))
    return fail("Invalid node name {}", unknown.empty() ? "" : *unknown.begin());
  return fold_sorted_hostlist(std::move(found));
}

Result<Plan> make_plan(Settings& settings, Client& client) {
  ALLOT_TRY(take_operands(settings));
  if (settings.long_form && settings.format.codes) {
    return fail("Options -o(--format) and -l(--long) are mutually exclusive");
  }
  Plan plan{listing::Table(settings.steps ? step_columns() : job_columns())};
  const listing::Format format = chosen_format(settings);
  const std::string order = chosen_order(settings);
  listing::explain(settings, format, order);
  ALLOT_ASSIGN(plan.layout, format.codes
                                ? listing::parse_codes(*format.codes, plan.table.specs())
                                : listing::parse_names(format.names.value_or(""), plan.table.specs()));
  for (const std::string& word : plan.layout.unknown) {
    report_error(kAbout.command,
                 fmt::format("Invalid job {}format specification: {}", settings.steps ? "step " : "", word));
  }
  ALLOT_ASSIGN(plan.order, listing::parse_order(order, plan.table.specs()));

  ALLOT_ASSIGN(Selection selection, make_selection(settings));
  if (settings.nodes && !settings.clusters) {
    ALLOT_ASSIGN(*selection.filter.mutable_nodes(), resolve_nodes(client, *settings.nodes, false));
  }
  const unsigned traits = plan.table.traits(plan.layout.fields) | plan.table.traits(plan.order);
  plan.matches_nothing = selection.matches_nothing;
  plan.waits_only_if_stranded = selection.waits_only_if_stranded;
  plan.steps = std::move(selection.steps);
  plan.query.set_with_steps(settings.steps.has_value());
  plan.query.set_brief(plan.table.all_have(kBrief, plan.layout.fields) &&
                       plan.table.all_have(kBrief, plan.order) && !settings.steps);
  plan.query.set_with_invocation((traits & kInvocation) != 0);
  plan.query.set_with_expected_start((traits & kExpectedStart) != 0);
  plan.query.set_with_hidden(settings.all || settings.partitions || !selection.filter.jobs().empty());
  *plan.query.mutable_filter() = std::move(selection.filter);
  return plan;
}

std::string_view call_name(const Settings& settings) {
  return settings.steps ? "slurm_get_job_steps" : "slurm_load_jobs";
}

bool waits_unstranded(const view::JobView& job) { return job.state() == pb::PENDING && !job.is_stranded(); }

// Only the filters count.
Result<> print_as_json(const Settings& settings, const Plan& plan, api::slurm::Jobs jobs,
                       bool matches_nothing) {
  jobs.query.clear_brief();
  jobs.steps = plan.steps;
  jobs.keeps = [&](const view::JobView& job) {
    return !matches_nothing && passes_local_filters(job, settings) &&
           !(plan.waits_only_if_stranded && waits_unstranded(job));
  };
  const auto& shape = settings.steps        ? api::slurm::kStepsReply
                      : settings.only_state ? api::slurm::kJobStatesReply
                                            : api::slurm::kJobsReply;
  return print_json(jobs.controller, shape, jobs);
}

// On one cluster. Sets `is_job_known` if that has a job that the query names.
int report(const Settings& settings, const Plan& plan, Client& client, bool is_one_of_several,
           bool& is_job_known) {
  pb::JobQuery query = plan.query;
  bool matches_nothing = plan.matches_nothing;
  if (settings.nodes && settings.clusters) {
    const auto nodes = resolve_nodes(client, *settings.nodes, is_one_of_several);
    if (!nodes) return report_error(kAbout.command, nodes.error().message);
    matches_nothing |= nodes->empty();
    if (!nodes->empty()) query.mutable_filter()->set_nodes(*nodes);
  }
  if (settings.json) {
    is_job_known = true;
    const bool must_exist = query.filter().jobs_size() == 1 && !is_one_of_several;
    const Result<> printed = print_as_json(settings, plan, {client, query, must_exist}, matches_nothing);
    return printed ? 0 : listing::report_failed_call(call_name(settings), printed.error());
  }
  view::JobList list;
  list.context().convert_units = !settings.no_convert;
  list.context().expand_patterns = settings.expand_patterns;
  if (const Result<> loaded = list.load(client, query); !loaded)
    return listing::report_failed_call(call_name(settings), loaded.error());
  is_job_known |= list.any_selected();
  if (query.filter().jobs_size() == 1 && !list.any_selected() && !is_one_of_several) return 0;
  listing::begin_report(settings, list.context().cluster);
  if (!settings.row_per_task) list.gather_waiting_tasks();
  std::vector<view::JobView> rows;
  if (!matches_nothing)
    rows = settings.steps ? make_rows(list.steps(plan.steps), settings) : make_rows(list.jobs(), settings);
  if (plan.waits_only_if_stranded) std::erase_if(rows, waits_unstranded);
  plan.table.sort(rows, plan.order);
  plan.table.write(plan.layout, rows, !settings.no_header, print);
  return 0;
}

int report_on_all(const Settings& settings, const Plan& plan, Client& client) {
  bool is_job_known = false;
  const int status = listing::report_on_clusters(
      settings, client, fmt::format("{} error", call_name(settings)), [&](bool is_one_of_several) {
        return report(settings, plan, client, is_one_of_several, is_job_known);
      });
  // Tools rely on this: a lone unknown id is an error, and one in a list is not.
  if (status != 0 || is_job_known || plan.query.filter().jobs_size() != 1) return status;
  return listing::report_failed_call(call_name(settings), fail(Fault::invalid_job_id).value());
}

}  // namespace

int run(Arguments arguments) {
  Settings settings;
  const listing::Table columns(job_columns());
  if (const auto status =
          listing::read_command_line(kAbout, options(), columns.specs(), arguments, settings)) {
    return *status;
  }
  Client client;
  const auto plan = make_plan(settings, client);
  if (!plan) return report_error(kAbout.command, plan.error().message);
  return listing::repeat(settings, [&] { return report_on_all(settings, *plan, client); });
}

}  // namespace allot::cli::squeue
