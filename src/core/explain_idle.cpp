// Why nodes and GPUs are idle: what the first job of each waiting request finds on each of them.

#include <algorithm>
#include <ranges>

#include "core/explain_nodes.h"
#include "core/tracking.h"

namespace allot::core {
namespace {

constexpr std::size_t kMostJobsScanned = 10'000;
constexpr std::size_t kMostRequestsJudged = 100;
constexpr std::size_t kMostIdleVerdicts = 10'000;
constexpr std::size_t kMostIdleGroups = 200;

// Waiting jobs that make the same request.
struct Contenders {
  const Job* first = nullptr;
  sched::Ticket ticket;  // The first's best.
  std::uint64_t count = 0;
  pb::Reason::Code reason{};
  bool lacks_a_named_node = false;
  std::vector<sched::Search> searches;  // One for each way in which they could run.

  // The nearest that they come to using the node, if it is in any of their partitions.
  std::optional<sched::NodeVerdict> verdict_on(sched::NodeIndex node) const {
    std::optional<sched::NodeVerdict> best;
    for (const sched::Search& search : searches) {
      if (!search.view().partition->nodes[node]) continue;
      if (sched::NodeVerdict verdict = sched::judge_node(search, node); !best || verdict.kind > best->kind)
        best = std::move(verdict);
    }
    return best;
  }
};

std::uint64_t idle_gpus_on(const State& state, sched::NodeIndex node) {
  const sched::Inventory& inventory = state.scheduler->inventory();
  const pb::NodeSpec& spec = inventory.nodes()[node];
  if (spec.gres().empty()) return 0;
  const sched::Room used = sched::room_in(state.scheduler->usage().nodes[node].amounts, spec);
  return static_cast<std::uint64_t>(
      sched::room_left(sched::room_in(inventory.capacity(node), spec), used).gpus);
}

class IdleSurvey {
 public:
  explicit IdleSurvey(const Inquiry& inquiry) : inquiry_(inquiry), state_(inquiry.state) {}

  pb::Idleness run() {
    gather_jobs();
    choose_contenders();
    std::vector<sched::NodeIndex> idle;
    for (const Node* node : state_.configured_nodes) {
      const std::uint64_t gpus = idle_gpus_on(state_, *node->index);
      if (node->jobs.empty()) report_.set_idle_nodes(report_.idle_nodes() + 1);
      report_.set_idle_gpus(report_.idle_gpus() + gpus);
      if (node->jobs.empty() || gpus > 0) idle.push_back(*node->index);
    }
    std::ranges::stable_partition(
        idle, [&](auto node) { return !state_.configured_nodes[node]->spec->gres().empty(); });
    const std::size_t most = kMostIdleVerdicts / std::max<std::size_t>(contenders_.size(), 1);
    std::size_t examined = 0;
    while (examined < std::min(most, idle.size()) && groups_.size() < kMostIdleGroups)
      examine(idle[examined++]);
    report_.set_nodes_not_examined(static_cast<std::uint32_t>(idle.size() - examined));
    for (const Group& group : groups_) add_to_report(group);
    return std::move(report_);
  }

 private:
  // Jobs that find the same on a node.
  struct Row {
    const Job* first = nullptr;
    std::uint64_t count = 0;
    std::optional<pb::Reason::Code> reason;
    FindingBuilder finding;
    bool lacks_a_named_node = false;
  };

  // Nodes on which each request finds the same.
  struct Group {
    FindingBuilder nodes;
    bool is_out_of_service = false;
    bool is_wholly_idle = false;
    std::uint64_t idle_gpus = 0;
    std::vector<Row> rows;
  };

  // Those that the scheduler is looking at come first, in case there are too many.
  void gather_jobs() {
    std::map<pb::Reason::Code, pb::Idleness::Jobs> not_eligible;
    std::unordered_set<JobKey> seen;
    std::uint64_t tasks_left = state_.unfinished_tasks - state_.scheduler->timeline().holding_count();
    const auto take = [&](JobKey key) {
      if (seen.size() == kMostJobsScanned || !seen.insert(key).second) return;
      const Job& job = *state_.find_job(key);
      tasks_left -= job.task_count();
      if (is_ready(job) && add_contender(job)) return;
      const pb::Reason::Code code = current_reason(state_, job).code();
      pb::Idleness::Jobs& jobs = not_eligible[code];
      if (jobs.count() == 0) *jobs.mutable_first() = inquiry_.mention(job);
      jobs.mutable_reason()->set_code(code);
      jobs.set_count(jobs.count() + job.task_count());
    };
    for (const auto& [ticket, entry] :
         state_.scheduler->queue().entries() | std::views::take(kMostJobsScanned))
      take(ticket.job);
    for (const auto& [name, group] : state_.name_groups | std::views::take(kMostJobsScanned)) {
      for (const auto& [rank, key] : group.waiting | std::views::take(kMostJobsScanned - seen.size()))
        take(key);
    }
    report_.set_jobs_not_examined(tasks_left);
    for (auto& [code, jobs] : not_eligible) *report_.add_not_eligible() = std::move(jobs);
  }

  // Returns false if the job could not start even on idle nodes, or limits hold it.
  bool add_contender(const Job& job) {
    const sched::Candidate& candidate = *job.entries.queued;
    std::vector<const sched::Shape*> shapes;
    std::optional<sched::Ticket> best;
    for (const auto& shape : candidate.shapes) {
      if (shape->is_wish || !is_open_now(*shape, state_.now)) continue;
      if (state_.scheduler->hindrance_to(candidate, *shape)) continue;
      shapes.push_back(shape.get());
      const sched::Ticket ticket = state_.scheduler->ticket_of(candidate, *shape);
      best = std::min(ticket, best.value_or(ticket));
    }
    if (!best) return false;
    Contenders& alike = by_request_[shapes];
    if (alike.count == 0 || *best < alike.ticket) {
      alike.first = &job;
      alike.ticket = *best;
    }
    alike.count += job.task_count();
    report_.set_waiting_jobs(report_.waiting_jobs() + job.task_count());
    return true;
  }

  void choose_contenders() {
    std::vector<decltype(by_request_)::value_type*> order;
    order.reserve(by_request_.size());
    for (auto& entry : by_request_) order.push_back(&entry);
    std::ranges::sort(order, {}, [](const auto* entry) { return entry->second.ticket; });
    for (auto* entry : order) {
      auto& [shapes, alike] = *entry;
      if (contenders_.size() == kMostRequestsJudged) {
        report_.set_jobs_not_examined(report_.jobs_not_examined() + alike.count);
        continue;
      }
      alike.reason = current_reason(state_, *alike.first).code();
      for (const sched::Shape* shape : shapes)
        alike.searches.push_back(search_of(state_, *alike.first->entries.queued, *shape));
      alike.lacks_a_named_node = std::ranges::all_of(alike.searches, sched::lacks_a_named_node);
      contenders_.push_back(&alike);
    }
  }

  // What tells one row from another.
  static std::string row_key(const Contenders& alike, const sched::NodeVerdict& verdict) {
    using Finding = pb::NodeFinding;
    std::string key = std::to_string(verdict.kind) + " ";
    if (verdict.kind == Finding::TOO_SMALL || verdict.kind == Finding::BUSY)
      key += verdict.shortfall.resource;
    if (verdict.kind == Finding::LACKS_FEATURE) key += alike.first->request().resources().constraint();
    if (verdict.kind == Finding::HAS_ROOM)
      key += fmt::format("{} {}", +alike.reason, alike.lacks_a_named_node);
    return key;
  }

  void examine(sched::NodeIndex index) {
    const Node& node = *state_.configured_nodes[index];
    const bool is_out = !state_.scheduler->timeline().usable()[index];
    const std::string detail = is_out ? node.record.reason() : "";
    std::string signature = fmt::format("{} {} {} {}", node.jobs.empty(), is_out, +outage_of(node), detail);
    std::vector<std::tuple<std::string, const Contenders*, sched::NodeVerdict>> verdicts;
    for (const Contenders* alike : is_out ? std::span<const Contenders*>{} : contenders_) {
      signature += '\n';
      auto verdict = alike->verdict_on(index);
      if (!verdict) continue;
      signature += std::get<0>(verdicts.emplace_back(row_key(*alike, *verdict), alike, std::move(*verdict)));
    }
    const auto [known, is_new] = group_numbers_.try_emplace(std::move(signature), groups_.size());
    if (is_new) groups_.push_back({{outage_of(node), detail}, is_out, node.jobs.empty()});
    Group& group = groups_[known->second];
    group.nodes.add_node(index);
    group.idle_gpus += idle_gpus_on(state_, index);

    std::map<std::string_view, std::size_t> row_numbers;  // The same for every node of the group.
    for (const auto& [key, alike, verdict] : verdicts) {
      const std::size_t number = row_numbers.try_emplace(key, row_numbers.size()).first->second;
      if (number == group.rows.size()) group.rows.push_back(new_row(*alike, verdict.kind));
      if (is_new) group.rows[number].count += alike->count;
      group.rows[number].finding.add(verdict);
    }
  }

  static Row new_row(const Contenders& alike, pb::NodeFinding::Kind kind) {
    const std::string& constraint = alike.first->request().resources().constraint();
    return {alike.first,
            0,
            kind == pb::NodeFinding::HAS_ROOM ? std::optional(alike.reason) : std::nullopt,
            {kind, kind == pb::NodeFinding::LACKS_FEATURE ? constraint : ""},
            kind == pb::NodeFinding::HAS_ROOM && alike.lacks_a_named_node};
  }

  void add_to_report(const Group& group) {
    pb::Idleness::Nodes& nodes = *report_.add_groups();
    *nodes.mutable_nodes() = group.nodes.build(inquiry_);
    if (!group.is_out_of_service) nodes.mutable_nodes()->clear_kind();
    nodes.set_is_wholly_idle(group.is_wholly_idle);
    nodes.set_idle_gpus(group.idle_gpus);
    for (const Row& row : group.rows) {
      pb::Idleness::Jobs& jobs = *nodes.add_jobs();
      jobs.set_count(row.count);
      *jobs.mutable_first() = inquiry_.mention(*row.first);
      *jobs.mutable_finding() = row.finding.build(inquiry_);
      if (row.lacks_a_named_node) jobs.mutable_finding()->set_resource("named_node");
      if (row.reason) jobs.mutable_reason()->set_code(*row.reason);
    }
  }

  const Inquiry& inquiry_;
  State& state_;
  pb::Idleness report_;
  std::map<std::vector<const sched::Shape*>, Contenders> by_request_;
  std::vector<const Contenders*> contenders_;  // In the order of the queue.
  std::vector<Group> groups_;
  std::unordered_map<std::string, std::size_t> group_numbers_;
};

}  // namespace

Result<pb::Idleness> explain_idleness(const Inquiry& inquiry) {
  if (!inquiry.actor.may(Operation::view_private))
    return fail(Fault::access_denied, "only an operator may ask why nodes are idle");
  return IdleSurvey(inquiry).run();
}

}  // namespace allot::core
