// /metrics, in Prometheus's text format. docs/metrics.md lists them.

#include <absl/strings/str_replace.h>

#include "base/limits.h"
#include "base/text.h"
#include "base/version.h"
#include "cli/slurm/view/node_view.h"
#include "diagnostics.pb.h"
#include "web/metrics/counts.h"
#include "web/metrics/routes.h"

namespace allot::web {
namespace {

using Diagnostics = pb::Diagnostics;

class Exposition {
 public:
  using Labels = std::initializer_list<std::pair<std::string_view, std::string_view>>;

  // The samples that follow belong to it.
  void begin(std::string_view name, std::string_view type, std::string_view help) {
    name_ = name;
    text_ += fmt::format("# HELP allot_{0} {1}\n# TYPE allot_{0} {2}\n", name, help, type);
  }

  void add(Labels labels, double value, std::string_view suffix = "") {
    std::vector<std::string> pairs;
    for (const auto& [name, text] : labels) {
      const std::string escaped =
          absl::StrReplaceAll(std::string(text), {{"\\", "\\\\"}, {"\"", "\\\""}, {"\n", "\\n"}});
      pairs.push_back(fmt::format("{}=\"{}\"", name, escaped));
    }
    text_ +=
        fmt::format("allot_{}{}{} {}\n", name_, suffix, pairs.empty() ? "" : "{" + join(pairs) + "}", value);
  }
  void add(Labels labels, std::uint64_t count) { add(labels, static_cast<double>(count)); }

  std::string take() { return std::move(text_); }

 private:
  std::string_view name_;
  std::string text_;
};

struct Meter {
  std::string_view name;  // A counter if it ends with _total.
  std::string_view help;
  std::uint64_t (*read)(const Diagnostics&);
};

constexpr Meter kMeters[] = {
    {"jobs_submitted_total", "Jobs and array tasks accepted.",
     [](const Diagnostics& all) { return all.jobs().submitted(); }},
    {"jobs_started_total", "Attempts started.", [](const Diagnostics& all) { return all.jobs().started(); }},
    {"jobs_backfilled_total", "Attempts started ahead of a job with a planned start.",
     [](const Diagnostics& all) { return all.jobs().backfilled(); }},
    {"jobs_completed_total", "Jobs that came to their own end or to their time limit.",
     [](const Diagnostics& all) { return all.jobs().completed(); }},
    {"jobs_cancelled_total", "Jobs cancelled.",
     [](const Diagnostics& all) { return all.jobs().cancelled(); }},
    {"jobs_failed_total", "Jobs ended by a fault that was not theirs, or by a deadline.",
     [](const Diagnostics& all) { return all.jobs().failed(); }},
    {"planned_starts", "Waiting jobs that hold a planned start.",
     [](const Diagnostics& all) { return all.scheduler().planned(); }},
    {"requests_queued", "Requests that await their turn.",
     [](const Diagnostics& all) { return all.queue().requests(); }},
    {"requests_refused_total", "Requests turned away because the queue was full.",
     [](const Diagnostics& all) { return all.queue().turned_away(); }},
    {"agents", "Agents that are connected.", [](const Diagnostics& all) { return all.agents(); }},
    {"history_lag_commits", "Commits that history has yet to take in.",
     [](const Diagnostics& all) { return all.history_lag_commits(); }},
    {"resident_memory_bytes", "The controller's memory.",
     [](const Diagnostics& all) { return all.resident_bytes(); }},
};

struct Stopwatch {
  std::string_view name;
  std::string_view help;
  const pb::Distribution& (*read)(const Diagnostics&);
};

constexpr Stopwatch kStopwatches[] = {
    {"commit_seconds", "The time to make a commit durable.",
     [](const Diagnostics& all) -> auto& { return all.commit_ns(); }},
    {"scheduler_slice_seconds", "The time of one slice of scheduling.",
     [](const Diagnostics& all) -> auto& { return all.scheduler().slice_ns(); }},
    {"event_loop_delay_seconds", "How late the event loop got to what was due.",
     [](const Diagnostics& all) -> auto& { return all.loop_delay_ns(); }},
};

double in_seconds(std::uint64_t nanoseconds) { return static_cast<double>(nanoseconds) / 1e9; }

void expose_controller(const Diagnostics& diagnostics, Exposition& out) {
  for (const Meter& meter : kMeters) {
    out.begin(meter.name, meter.name.ends_with("_total") ? "counter" : "gauge", meter.help);
    out.add({}, meter.read(diagnostics));
  }
  for (const Stopwatch& watch : kStopwatches) {
    const pb::Distribution& times = watch.read(diagnostics);
    out.begin(watch.name, "summary", watch.help);
    if (times.count() > 0) {
      out.add({{"quantile", "0.5"}}, in_seconds(times.median()));
      out.add({{"quantile", "0.99"}}, in_seconds(times.p99()));
    }
    out.add({}, in_seconds(times.total()), "_sum");
    out.add({}, static_cast<double>(times.count()), "_count");
  }
}

// Every state has a series, so that a rule can tell none from no answer.
void expose_states(std::string_view partition, std::map<std::string, std::uint64_t> counts,
                   std::span<const std::string_view> states, Exposition& out) {
  for (const std::string_view state : states)
    out.add({{"partition", partition}, {"state", state}}, counts[std::string(state)]);
}

void expose_queue(const QueueCounts& queue, Exposition& out) {
  out.begin("jobs", "gauge", "Jobs and array tasks in the queue.");
  for (const auto& [partition, states] : queue.partitions)
    expose_states(partition, states, QueueCounts::kStates, out);
  out.begin("pending_jobs", "gauge", "Waiting jobs and array tasks, by why they wait.");
  for (const auto& [reason, jobs] : queue.reasons) out.add({{"reason", reason}}, jobs);
  out.begin("queue_counted_timestamp_seconds", "gauge", "When the queue was counted for these two.");
  out.add({}, static_cast<double>(queue.counted));
}

void expose_nodes(NodeCounts nodes, Exposition& out) {
  out.begin("nodes", "gauge", "Nodes.");
  for (const std::string_view state : NodeCounts::kStates)
    out.add({{"state", state}}, nodes.states[std::string(state)]);
  out.begin("partition_nodes", "gauge", "Nodes, counted in each of their partitions.");
  for (const auto& [partition, states] : nodes.partitions)
    expose_states(partition, states, NodeCounts::kStates, out);
}

void expose_resources(const Load& load, const pb::ClusterView& cluster, Exposition& out) {
  const auto expose = [&](std::uint64_t Load::Resource::* amount, const auto& of_license) {
    for (const auto& [name, amounts] : load.resources)
      out.add({{"resource", name}}, amounts.*amount * (name == "mem" ? limits::kMiB : 1));
    for (const auto& license : cluster.licenses())
      out.add({{"resource", "license/" + license.name()}}, std::invoke(of_license, license));
  };
  out.begin("resource_capacity", "gauge", "What the cluster has, in service or not. Memory is in bytes.");
  expose(&Load::Resource::capacity, &pb::ClusterView::License::total);
  out.begin("resource_allocated", "gauge", "What jobs hold. Memory is in bytes.");
  expose(&Load::Resource::allocated, &pb::ClusterView::License::used);
}

Result<std::string> make_metrics(Exchange& exchange) {
  Backend& backend = exchange.service().backend();
  const std::unique_ptr<model::Asker> controller = backend.own_line();
  pb::Request request;
  request.mutable_diagnostics_query();
  ALLOT_ASSIGN(const pb::Reply reply, controller->call(std::move(request)));
  Diagnostics diagnostics;
  if (!diagnostics.ParseFromString(reply.diagnostics())) return fail("unreadable reply");
  ALLOT_ASSIGN(const pb::Reply cluster, cli::view::load_cluster(*controller));
  ALLOT_ASSIGN(NodeCounts nodes, count_nodes(*controller));
  ALLOT_ASSIGN(const Load load, backend.load());

  Exposition out;
  out.begin("build_info", "gauge", "Always 1.");
  out.add({{"cluster", reply.cluster()}, {"version", kVersion}}, 1.0);
  expose_nodes(std::move(nodes), out);
  expose_resources(load, cluster.cluster_view(), out);
  expose_controller(diagnostics, out);
  return out.take();
}

}  // namespace

// The queue is counted apart, so that a long one does not make the rest stale.
Result<> serve_metrics(Exchange& exchange) {
  if (exchange.has_visitor() && !exchange.visitor().sees_all)
    return fail(Fault::access_denied, "PrivateData keeps the metrics to operators");
  ALLOT_ASSIGN(const QueueCounts queue, count_queue(exchange, true));
  ALLOT_ASSIGN(const Memo::Text rest,
               exchange.service().memo().recall("metrics", [&] { return make_metrics(exchange); }));
  Exposition out;
  expose_queue(queue, out);
  return exchange.send("text/plain; version=0.0.4; charset=utf-8", *rest + out.take());
}

}  // namespace allot::web
