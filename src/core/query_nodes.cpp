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

// A page's work is counted in glances at the census, and comes to a millisecond or so.
constexpr std::size_t kGlancesForAPage = 110'000;
constexpr std::size_t kGlancesForAView = 200;
constexpr std::size_t kGlancesForAName = 15;
constexpr std::size_t kGlancesForNotes = 30;

std::uint32_t allocated_cpus_of(const sched::NodeUsage& used, const Census::Entry& node) {
  return static_cast<std::uint32_t>(
      std::min<std::int64_t>(used.amounts.cpus + used.amounts.shared_cpus, node.cpus));
}

bool is_planned(const State& state, sched::NodeIndex index) {
  return state.census.nodes[index].jobs == 0 && !state.scheduler->timeline().node(index).edges().empty();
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
  view.set_completing(state.census.nodes[index].is_completing());
  view.set_allocated_cpus(allocated_cpus_of(used, state.census.nodes[index]));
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
  std::int64_t allocated_memory_mib = 0;
  std::uint32_t state = 0;
  std::uint32_t membership = 0;
  std::uint32_t reservation = 0;
  std::uint32_t bucket = 0;
  std::uint32_t notes = 0;
  std::uint32_t cpus = 0;
  std::uint32_t allocated_cpus = 0;

  bool operator==(const NodeKind&) const = default;

  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, const NodeKind& kind) {  // NOLINT(readability-identifier-naming)
    auto sum = static_cast<std::uint64_t>(kind.allocated_memory_mib);
    for (const std::uint32_t part : {kind.state, kind.membership, kind.reservation, kind.bucket, kind.notes,
                                     kind.cpus, kind.allocated_cpus})
      sum = sum * 1'000'003 + part;
    return Hash::combine(std::move(hash), sum);
  }
};

class NodePageBuilder {
 public:
  NodePageBuilder(const State& state, const Actor& actor, const pb::NodeQuery& query)
      : state_(state),
        actor_(actor),
        query_(query),
        likeness_(query.likeness()),
        inventory_(state.scheduler->inventory()),
        usage_(state.scheduler->usage()),
        sees_partitions_(may_see_partitions(state, actor)),
        names_(state.census.names.begin()) {
    if (query.has_likeness()) reservations_ = reservation_marks(state, actor, likeness_.reservation());
  }

  std::size_t glances() const { return glances_; }

  // In rising order.
  void add(sched::NodeIndex index) {
    if (!query_.has_likeness()) return add_view(index);
    ++glances_;
    add_name(index);
    const auto [entry, is_new] = kinds_.try_emplace(kind_of(index), page_.nodes_size());
    if (is_new) add_view(index);
    page_.add_kinds(entry->second);
  }

  pb::NodePage take() { return std::move(page_); }

 private:
  void add_view(sched::NodeIndex index) {
    glances_ += kGlancesForAView + state_.partitions.size();
    describe_node(state_, actor_, index, *page_.add_nodes());
  }

  void add_name(sched::NodeIndex index) {
    const auto is_past = [&] { return index >= names_->first_node + names_->run.count; };
    if (open_run_ != nullptr && index == last_node_ + 1 && !is_past()) {
      open_run_->set_count(open_run_->count() + 1);
    } else {
      glances_ += kGlancesForAName;
      while (is_past()) ++names_;
      open_run_ = page_.add_names();
      open_run_->set_prefix(std::string(names_->run.prefix));
      open_run_->set_first(names_->run.first + (index - names_->first_node));
      open_run_->set_digits(names_->run.digits);
    }
    last_node_ = index;
  }

  NodeKind kind_of(sched::NodeIndex index) {
    const Census::Entry& node = state_.census.nodes[index];
    const sched::NodeUsage& used = usage_.nodes[index];
    const std::uint32_t cpus = allocated_cpus_of(used, node);
    NodeKind kind{.state = node.condition};
    for (const bool flag : {cpus == node.cpus, cpus > 0 || used.amounts.memory_mib != 0, node.is_completing(),
                            is_planned(state_, index)})
      kind.state = kind.state * 2 + (flag ? 1 : 0);
    if (sees_partitions_) kind.membership = node.membership;
    if (!reservations_.empty()) kind.reservation = reservations_[index];
    if (likeness_.configuration()) kind.bucket = inventory_.bucket_of(index);
    if (likeness_.notes() && node.has_notes)
      kind.notes = number_notes(state_.configured_nodes[index]->record);
    if (likeness_.allocated_memory()) kind.allocated_memory_mib = used.amounts.memory_mib;
    if (likeness_.allocated_cpus()) {
      kind.cpus = node.cpus;
      kind.allocated_cpus = cpus;
    }
    return kind;
  }

  std::uint32_t number_notes(const pb::NodeRecord& record) {
    glances_ += kGlancesForNotes;
    const Notes notes(record.has_reason_ms() ? whole_seconds(from_ms(record.reason_ms())).count() : -1,
                      record.reason_uid(), record.reason(), record.reason_user(), record.comment(),
                      record.extra());
    return notes_.try_emplace(notes, notes_.size() + 1).first->second;
  }

  using Text = std::string_view;
  using Notes = std::tuple<std::int64_t, std::uint32_t, Text, Text, Text, Text>;

  const State& state_;
  const Actor& actor_;
  const pb::NodeQuery& query_;
  const pb::NodeQuery::Likeness& likeness_;
  const sched::Inventory& inventory_;
  const sched::Usage& usage_;
  bool sees_partitions_;
  std::vector<std::uint32_t> reservations_;
  std::vector<Census::Names>::const_iterator names_;
  pb::NameRun* open_run_ = nullptr;
  sched::NodeIndex last_node_ = 0;
  absl::flat_hash_map<NodeKind, std::uint32_t> kinds_;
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
      std::clamp(names.size() * kGlancesForAName, kGlancesForAPage, 4 * kGlancesForAPage);
  NodePageBuilder builder(state, actor, query);
  sched::NodeIndex index = query.cursor();
  for (; index < wanted.size(); ++index) {
    if (!wanted[index]) continue;
    if (builder.glances() >= most_glances) break;
    builder.add(index);
  }
  pb::NodePage page = builder.take();
  if (index < wanted.size()) page.set_cursor(index);
  return page;
}

}  // namespace allot::core
