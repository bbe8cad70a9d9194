#include "sched/misfit.h"

#include <algorithm>

namespace allot::sched {
namespace {

template <typename... Args>
Error unavailable(fmt::format_string<Args...> explanation, Args&&... args) {
  return fail(Fault::node_config_unavailable, explanation, std::forward<Args>(args)...).value();
}

// Puts the nodes through one test after another, and reports the first that none is left after.
class Sieve {
 public:
  // `scope` completes "the most ... is 4".
  Sieve(std::vector<NodeFit> fits, std::string scope) : fits_(std::move(fits)), scope_(std::move(scope)) {}

  // `sizes` gives what the job needs on a node, and what the node has.
  std::optional<Error> sift(std::string_view unit, std::string_view name, const auto& sizes) {
    const NodeFit* largest =
        &*std::ranges::max_element(fits_, {}, [&](const NodeFit& fit) { return sizes(fit).second; });
    const auto [needed, available] = sizes(*largest);
    std::vector<NodeFit> left;
    for (const NodeFit& fit : fits_) {
      if (sizes(fit).first <= sizes(fit).second) left.push_back(fit);
    }
    if (left.empty()) {
      return unavailable("it asks for {}{} {} on a node, and the most {}{} is {}{}", needed, unit, name,
                         scope_, is_narrowed_ ? " that has the rest" : "", available, unit);
    }
    is_narrowed_ = is_narrowed_ || left.size() < fits_.size();
    fits_ = std::move(left);
    return std::nullopt;
  }

  const NodeFit& example() const { return fits_.front(); }

 private:
  std::vector<NodeFit> fits_;
  std::string scope_;
  bool is_narrowed_ = false;
};

// None of the nodes can take even the least part of the job.
Error explain_nodes(const Demand& demand, const Inventory& inventory, const NodeSet& nodes,
                    const std::string& scope) {
  const Amounts idle;
  std::vector<NodeFit> fits;
  for (const Bucket& bucket : inventory.buckets()) {
    std::optional<Mebibytes> most;
    for (const NodeIndex node : bucket.members) {
      if (nodes[node]) most = std::max(most.value_or(Mebibytes{}), inventory.memory(node));
    }
    if (most) fits.emplace_back(demand, bucket, *most, idle);
  }
  const Load least = NodeFit::least_load(demand);
  using Sizes = std::pair<std::uint64_t, std::uint64_t>;
  Sieve sieve(std::move(fits), scope);
  for (const GresNeed& need : demand.gres) {
    const std::string name = fmt::format("of {}{}{:.60}", need.name, need.type.empty() ? "" : ":", need.type);
    const auto sizes = [&](const NodeFit& fit) { return Sizes(fit.amount(need, least), fit.free_for(need)); };
    if (auto error = sieve.sift("", name, sizes)) return *error;
  }
  if (auto error = sieve.sift("", "CPUs",
                              [&](const NodeFit& fit) { return Sizes(fit.cpus(least), fit.layout().cpus); }))
    return *error;
  const auto memory = [&](const NodeFit& fit) {
    return Sizes(fit.memory(least).count, fit.total_memory().count);
  };
  if (auto error = sieve.sift("M", "of memory", memory)) return *error;
  if (sieve.example().shortage(least) == Shortage::gres)
    return unavailable("its generic resources are not to be had together {}", scope);
  return unavailable("its tasks, CPUs and GPUs cannot lie as it asks among the sockets {}", scope);
}

std::optional<Error> explain_required(const Demand& demand, const Partition& partition,
                                      const Inventory& inventory) {
  const Amounts idle;
  for (auto node = demand.required.find_first(); node != NodeSet::npos;
       node = demand.required.find_next(node)) {
    const std::string& name = inventory.nodes()[node].name();
    if (!partition.nodes[node]) return unavailable("node {} is not in partition {}", name, demand.partition);
    if (!demand.candidates[node]) return unavailable("node {} is not one{}", name, demand.narrowing);
    if (!NodeFit(demand, inventory, node, idle).most())
      return explain_nodes(demand, inventory, inventory.no_nodes().set(node), "on " + name);
  }
  return std::nullopt;
}

// Whether the most nodes that the job may have fall short in one count.
std::optional<Error> explain_total(const Demand& demand, std::span<const Offer> offers, std::uint64_t needed,
                                   std::string_view what, const auto& count) {
  std::vector<std::uint64_t> counts;
  for (const Offer& offer : offers) counts.push_back(offer.most.*count);
  std::ranges::sort(counts, std::greater{});
  counts.resize(std::min<std::size_t>(counts.size(), demand.max_nodes));
  std::uint64_t total = 0;
  for (const std::uint64_t each : counts) total += each;
  if (total >= needed) return std::nullopt;
  return unavailable("it asks for {} {}, and no {} of the nodes in partition {}{} have room for more than {}",
                     needed, what, counts.size(), demand.partition, demand.narrowing, total);
}

Error explain_arrangement(const Demand& demand) {
  switch (demand.arrangement) {
    case Arrangement::contiguous:
      return unavailable("the nodes in partition {} that could run it are not --contiguous",
                         demand.partition);
    case Arrangement::tree:
      return unavailable("no switch has enough nodes below it in partition {} that could run it",
                         demand.partition);
    default:
      return fail(Fault::invalid_topology,
                  "the nodes in partition {} that could run it do not fill {} of its size", demand.partition,
                  demand.segment_nodes > 0 ? "segments" : "a block")
          .value();
  }
}

}  // namespace

Error explain_misfit(const Demand& demand, const Partition& partition, const Inventory& inventory,
                     std::span<const Offer> offers) {
  if (auto error = explain_required(demand, partition, inventory)) return *error;
  const std::string where = fmt::format("in partition {}{}", demand.partition, demand.narrowing);
  if (demand.candidates.none()) return unavailable("there is no node {}", where);
  if (offers.empty()) return explain_nodes(demand, inventory, demand.candidates, "on a node " + where);
  if (offers.size() < demand.min_nodes) {
    return unavailable("it asks for {} nodes, and only {} {} could run a part of it", demand.min_nodes,
                       offers.size(), where);
  }
  if (auto error = explain_total(demand, offers, demand.job_gpus, "GPUs", &Load::job_gpus)) return *error;
  if (auto error = explain_total(demand, offers, demand.tasks, "tasks", &Load::tasks)) return *error;
  for (const Quota& quota : demand.quotas) {
    const auto count =
        std::ranges::count_if(offers, [&](const Offer& offer) { return quota.nodes[offer.node]; });
    if (count < quota.count)
      return unavailable("it asks for {} nodes with \"{:.60}\", and only {} {} could run a part of it",
                         quota.count, quota.text, count, where);
  }

  Demand looser = demand;
  looser.arrangement = Arrangement::any;
  if (choose(looser, inventory, offers)) return explain_arrangement(demand);
  looser.alternatives.clear();
  looser.quotas.clear();
  if (choose(looser, inventory, offers)) {
    return unavailable("{} {}",
                       demand.quotas.empty() ? "no one of the choices in brackets has enough nodes"
                                             : "the counts of features cannot all be met at once",
                       where);
  }
  return unavailable("no allowed number of nodes {} holds all of its tasks and GPUs{}", where,
                     demand.required_count > 0 ? ", given those that it names" : "");
}

}  // namespace allot::sched
