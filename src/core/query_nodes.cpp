// Lists nodes a bounded page at a time: each in full, or one of each kind and the kinds of the rest.

#include <algorithm>
#include <map>

#include <absl/container/flat_hash_map.h>

#include "base/hostlist.h"
#include "core/capacity.h"
#include "core/operations.h"
#include "core/privacy.h"
#include "core/query_reservations.h"

namespace allot::core {
namespace {

// A page's work is counted in glances at the census, and comes to under two milliseconds.
constexpr std::size_t kGlancesForAPage = 60'000;
constexpr std::size_t kGlancesForAView = 200;
constexpr std::size_t kGlancesForAComparison = 2;
constexpr std::size_t kGlancesForAName = 15;
constexpr std::size_t kGlancesForNotes = 30;

bool is_planned(const State& state, sched::NodeIndex index) {
  return !state.census.nodes[index].has_jobs && !state.scheduler->timeline().node(index).edges().empty();
}

void describe_node(const State& state, const Actor& actor, sched::NodeIndex index, pb::NodeView& view) {
  const Node& node = *state.configured_nodes[index];
  const sched::NodeUsage& used = state.scheduler->usage().nodes[index];
  *view.mutable_spec() = state.scheduler->inventory().nodes()[index];
  *view.mutable_record() = node.record;
  view.mutable_record()->clear_boot_id();
  if (node.hardware) *view.mutable_hardware() = *node.hardware;
  if (node.is_connected) *view.mutable_load() = node.load;
  view.set_responding(node.is_connected);
  view.set_completing((state.census.nodes[index].flags & Census::completing) != 0);
  view.set_allocated_cpus(static_cast<std::uint32_t>(
      std::min<std::int64_t>(used.amounts.cpus + used.amounts.shared_cpus, view.spec().cpus())));
  view.set_allocated_memory_mib(used.amounts.memory_mib);
  for (std::size_t kind = 0; kind < used.devices.size(); ++kind) {
    pb::NodeView::GresUse& use = *view.add_gres_used();
    use.set_count(used.amounts.gres_of(kind));
    use.mutable_indexes()->Add(used.devices[kind].begin(), used.devices[kind].end());
    std::ranges::sort(*use.mutable_indexes());
  }
  if (may_see_partitions(state, actor)) {
    for (const pb::Partition& partition : state.partitions) {
      if (state.scheduler->find_partition(partition.name())->nodes[index])
        view.add_partitions(partition.name());
    }
  }
  add_billing(state, index, view);
  if (is_planned(state, index)) view.set_planned(true);
  if (node.last_busy != Time{}) view.set_last_busy_ms(to_ms(node.last_busy));
  mark_if_reserved(state, actor, index, view);
}

// Equal for two nodes that look alike to one query. What that does not ask about is left 0.
struct NodeKind {
  std::uint64_t state_and_membership = 0;
  std::uint64_t reservation_and_notes = 0;
  std::uint64_t bucket_and_cpus = 0;
  std::uint64_t memory_mib = 0;  // A node that reports a little less than was declared stays in its bucket.
  std::uint64_t allocated_cpus = 0;
  std::uint64_t allocated_memory_mib = 0;

  bool operator==(const NodeKind&) const = default;

  struct Hash {
    std::size_t operator()(const NodeKind& kind) const {
      const std::uint64_t sum =
          kind.state_and_membership * 0x9E3779B97F4A7C15U + kind.reservation_and_notes * 0xC2B2AE3D27D4EB4FU +
          (kind.bucket_and_cpus + (kind.memory_mib << 12U)) * 0x165667B19E3779F9U +
          (kind.allocated_cpus << 40U ^ kind.allocated_memory_mib) * 0xFF51AFD7ED558CCDU;
      return sum ^ sum >> 29U ^ sum >> 47U;
    }
  };
};

std::uint64_t side_by_side(std::uint32_t high, std::uint32_t low) { return std::uint64_t{high} << 32U | low; }

class NodePageBuilder {
 public:
  NodePageBuilder(const State& state, const Actor& actor, const pb::NodeQuery& query,
                  std::size_t most_glances)
      : state_(state),
        actor_(actor),
        query_(query),
        likeness_(query.likeness()),
        inventory_(state.scheduler->inventory()),
        timeline_(state.scheduler->timeline()),
        sees_partitions_(may_see_partitions(state, actor)),
        most_glances_(most_glances) {
    if (query.has_likeness()) reservations_ = reservation_marks(state, actor, likeness_.reservation());
  }

  pb::NodePage build(const sched::NodeSet& wanted) && {
    const std::vector<Census::Names>& names = state_.census.names;
    sched::NodeIndex index =
        query_.cursor() == 0 ? wanted.find_first() : wanted.find_next(query_.cursor() - 1);
    while (index != sched::NodeSet::npos && glances_ < most_glances_) {
      const auto& run = *std::prev(std::ranges::upper_bound(names, index, {}, &Census::Names::first_node));
      index = wanted.find_next(query_.has_likeness() ? add_neighbours(run, wanted, index) : add_view(index));
    }
    if (index != sched::NodeSet::npos) page_.set_cursor(index);
    return std::move(page_);
  }

 private:
  // These two return the last node that they add.
  sched::NodeIndex add_view(sched::NodeIndex index) {
    glances_ += kGlancesForAView + state_.partitions.size();
    describe_node(state_, actor_, index, *page_.add_nodes());
    return index;
  }

  sched::NodeIndex add_neighbours(const Census::Names& names, const sched::NodeSet& wanted,
                                  sched::NodeIndex first) {
    constexpr std::size_t kLookAhead = 16;
    const sched::NodeIndex end = names.first_node + names.run.count;
    sched::NodeIndex index = first;
    for (; index < end && wanted[index] && glances_ < most_glances_; ++index, ++glances_) {
      if (index + kLookAhead < end) __builtin_prefetch(&calendar_if_idle(index + kLookAhead));
      page_.add_kinds(place_of(index));
    }
    glances_ += kGlancesForAName;
    pb::NameRun& run = *page_.add_names();
    run.set_prefix(std::string(names.run.prefix));
    run.set_first(names.run.first + (first - names.first_node));
    run.set_digits(names.run.digits);
    run.set_count(static_cast<std::uint32_t>(index - first));
    return index - 1;
  }

  // For is_planned() without a branch, which could not be predicted, or a read of a busy node's calendar.
  const sched::Calendar& calendar_if_idle(sched::NodeIndex index) const {
    return timeline_.node(index * (state_.census.nodes[index].has_jobs ? 0U : 1U));
  }

  // Of the node's kind in the page. Where only its state and partitions count, a table has the answer.
  std::uint32_t place_of(sched::NodeIndex index) {
    const Census::Entry node = state_.census.nodes[index];
    const std::size_t plans = calendar_if_idle(index).edges().size() * (node.has_jobs ? 0U : 1U);
    const std::size_t state = node.flags * std::size_t{2} + (plans > 0 ? 1 : 0);
    const bool is_ordinary = !asks_about_all_ && !(asks_about_notes_ && node.has_notes) &&
                             (reservations_.empty() || reservations_[index] == 0);
    if (!is_ordinary) return find_place(index, state);
    Latest& latest = latest_[state];
    if (latest.membership != node.membership) latest = {node.membership, find_place(index, state)};
    return latest.place;
  }

  [[gnu::noinline]] std::uint32_t find_place(sched::NodeIndex index, std::size_t state) {
    glances_ += kGlancesForAComparison;
    const auto [entry, is_new] =
        kinds_.try_emplace(kind_of(index, static_cast<std::uint32_t>(state)), page_.nodes_size());
    if (is_new) add_view(index);
    return entry->second;
  }

  NodeKind kind_of(sched::NodeIndex index, std::uint32_t state) {
    const Census::Entry node = state_.census.nodes[index];
    const std::uint32_t notes =
        likeness_.notes() && node.has_notes ? number_notes(state_.configured_nodes[index]->record) : 0;
    const Census::Counts counts = likeness_.allocated_cpus() ? state_.census.counts[index] : Census::Counts{};
    return {side_by_side(state, sees_partitions_ ? node.membership : 0),
            side_by_side(reservations_.empty() ? 0 : reservations_[index], notes),
            side_by_side(likeness_.configuration() ? inventory_.bucket_of(index) : 0, counts.cpus),
            likeness_.configuration() ? inventory_.memory(index).count : 0,
            counts.allocated_cpus,
            likeness_.allocated_memory()
                ? static_cast<std::uint64_t>(timeline_.usage().nodes[index].amounts.memory_mib)
                : 0};
  }

  std::uint32_t number_notes(const pb::NodeRecord& record) {
    glances_ += kGlancesForNotes;
    const Notes notes(record.has_reason_ms() ? whole_seconds(from_ms(record.reason_ms())).count() : -1,
                      record.reason_uid(), record.reason(), record.reason_user(), record.comment(),
                      record.extra());
    return notes_.try_emplace(notes, notes_.size() + 1).first->second;
  }

  // The last ordinary node that was seen in some state.
  struct Latest {
    std::uint32_t membership = UINT32_MAX;
    std::uint32_t place = 0;
  };
  using Text = std::string_view;
  using Notes = std::tuple<std::int64_t, std::uint32_t, Text, Text, Text, Text>;

  const State& state_;
  const Actor& actor_;
  const pb::NodeQuery& query_;
  const pb::NodeQuery::Likeness& likeness_;
  const sched::Inventory& inventory_;
  const sched::Timeline& timeline_;
  bool sees_partitions_;
  bool asks_about_all_ =
      likeness_.configuration() || likeness_.allocated_cpus() || likeness_.allocated_memory();
  bool asks_about_notes_ = likeness_.notes();
  std::size_t most_glances_;
  std::vector<Latest> latest_{2 * Census::kFlagSets};
  std::vector<std::uint32_t> reservations_;
  absl::flat_hash_map<NodeKind, std::uint32_t, NodeKind::Hash> kinds_;
  std::map<Notes, std::uint32_t> notes_;
  std::size_t glances_ = 0;
  pb::NodePage page_;
};

}  // namespace

Result<pb::NodePage> query_nodes(State& state, const Actor& actor, const pb::NodeQuery& query) {
  if (!may_see_nodes(state, actor, query.nodes()))
    return fail(Fault::access_denied, "PrivateData keeps nodes to operators");
  const sched::Inventory& inventory = state.scheduler->inventory();
  sched::NodeSet wanted = query.has_nodes() ? inventory.no_nodes() : ~inventory.no_nodes();
  ALLOT_ASSIGN(const std::vector<std::string> names, expand_hostlist(query.nodes()));
  for (const std::string& name : names) {
    if (const auto index = inventory.find_node(name)) wanted.set(*index);
  }
  // Each page reads the host list again, so a long one gets fewer and larger pages.
  const std::size_t most_glances =
      std::clamp(names.size() * kGlancesForAName, kGlancesForAPage, 8 * kGlancesForAPage);
  return NodePageBuilder(state, actor, query, most_glances).build(wanted);
}

}  // namespace allot::core
