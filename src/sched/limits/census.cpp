#include "sched/limits/census.h"

#include <algorithm>

#include "base/text.h"
#include "sched/shares/ledger.h"

namespace allot::sched {
namespace {

constexpr std::size_t kTalliesOfAQos = 3;
constexpr Time kLeaving{};
constexpr std::array kCommonNames{"billing", "cpu", "mem", "node"};

void add_upwards(Tally* from, const Footprint& footprint, int sign) {
  for (Tally* tally = from; tally != nullptr; tally = tally->parent) tally->total.add(footprint, sign);
}

// Limits on accrual are those of the job's own QOS alone.
void add_footprint(const Enrolment& enrolment, const Footprint& footprint, int sign) {
  enrolment.for_each_tally([&](Tally& tally) { tally.total.add(footprint, sign); });
  for (std::size_t index = enrolment.has_own_qos ? kTalliesOfAQos : 0; index < enrolment.of_qos.size();
       ++index)
    enrolment.of_qos[index]->total.accruing -= sign * footprint.accruing;
}

}  // namespace

Footprint Enrolment::footprint() const {
  Footprint all{.submitted = submitted, .running = is_running ? 1 : 0, .accruing = accruing};
  if (!is_running) return all;
  const Time end = place.first;
  const auto hold = [&](TresIndex index, std::uint64_t amount) {
    if (all.tres.size() <= index) all.tres.resize(index + 1);
    all.tres[index].held += static_cast<std::int64_t>(amount);
    if (end == kLeaving) return;
    all.tres[index].pledge.add(end == kNever ? Pledge::lasting(time_left, amount, usage_factor)
                                             : Pledge::until(end, amount, usage_factor),
                               1);
  };
  hold(kWallIndex, 1);
  for (const auto& [index, amount] : held) hold(index, amount);
  if (!are_nodes_counted) return all;
  for (const NodeNumber node : nodes) all.nodes[node] = 1;
  return all;
}

bool Enrolment::holds(TresIndex index) const {
  const auto is_some = [&](const auto& each) { return each.first == index && each.second > 0; };
  return is_running && (index == kWallIndex || std::ranges::any_of(held, is_some));
}

bool Enrolment::counts_in(const Tally& tally) const {
  bool is_found = false;
  for_each_tally([&](const Tally& each) { is_found = is_found || &each == &tally; });
  return is_found;
}

void Census::clear() {
  associations_.clear();
  qos_.clear();
  tallies_made_ = 0;
  counts_nodes_ = false;
  common_indexes_ = {};
  node_numbers_.clear();
  node_names_.clear();
  tres_indexes_.clear();
  tres_names_.clear();
  index_of(std::string(Ledger::kWall));
}

Tally& Census::of_association(AssociationId id) {
  const auto [entry, is_new] = associations_.try_emplace(id);
  Tally& tally = entry->second;
  if (!is_new) return tally;
  tally.number = ++tallies_made_;
  if (const pb::Association* record = registry_.find(id)) {
    tally.account = record->account();
    tally.user = record->user();
    if (record->has_parent_id()) tally.parent = &of_association(AssociationId{record->parent_id()});
  }
  return tally;
}

Census::QosTallies& Census::of_qos(const std::string& name) {
  QosTallies& tallies = qos_[name];
  if (tallies.all.number == 0) tallies.all.number = ++tallies_made_;
  return tallies;
}

Tally& Census::part_of(std::map<std::string, Tally>& parts, const std::string& name) {
  Tally& tally = parts[name];
  if (tally.number == 0) tally.number = ++tallies_made_;
  return tally;
}

TresIndex Census::index_of(const std::string& tres) {
  if (const auto known = tres_indexes_.find(tres); known != tres_indexes_.end()) return known->second;
  const std::string lower = to_lower(tres);
  const auto [entry, is_new] = tres_indexes_.try_emplace(lower, tres_names_.size());
  if (is_new) tres_names_.push_back(lower);
  const TresIndex index = entry->second;
  return tres_indexes_[tres] = index;
}

bool Census::has_node(const Tally& tally, const std::string& node) const {
  const auto number = node_numbers_.find(node);
  return number != node_numbers_.end() && tally.total.nodes.contains(number->second);
}

std::unique_ptr<Enrolment> Census::enrolment_for(const Party& party,
                                                 std::span<const std::string_view> partition_qos) {
  auto enrolment = std::make_unique<Enrolment>();
  Tally& own = of_association(party.association);
  enrolment->association = &own;
  const auto join_qos = [&](const std::string& name) {
    QosTallies& tallies = of_qos(name);
    if (std::ranges::count(enrolment->of_qos, &tallies.all) > 0) return;
    if (own.last_qos[0] != &tallies.all)
      own.last_qos = {&tallies.all, &part_of(tallies.by_user, own.user),
                      &part_of(tallies.by_account, own.account)};
    enrolment->of_qos.insert(enrolment->of_qos.end(), own.last_qos.begin(), own.last_qos.end());
  };
  if (const pb::Qos* qos = registry_.find(party.qos)) join_qos(qos->name());
  enrolment->has_own_qos = !enrolment->of_qos.empty();
  for (const std::string_view name : partition_qos) {
    if (!name.empty()) join_qos(to_lower(name));
  }
  return enrolment;
}

// As model::allocated_tres() counts them, but with no strings.
void Census::add_common(Enrolment& enrolment, const pb::Allocation& allocation) {
  const std::uint64_t cpus = model::total_cpus(allocation);
  std::uint64_t memory_mib = 0;
  for (const pb::NodeShare& share : allocation.shares()) memory_mib += share.memory_mib();
  const std::array amounts{allocation.has_billing() ? static_cast<std::uint64_t>(allocation.billing()) : cpus,
                           cpus, memory_mib, static_cast<std::uint64_t>(allocation.shares_size())};
  for (std::size_t place = 0; place < amounts.size(); ++place) {
    if (amounts.at(place) == 0) continue;
    TresIndex& index = common_indexes_.at(place);
    if (index == 0) index = index_of(kCommonNames.at(place));
    enrolment.held.emplace_back(index, amounts.at(place));
  }
}

void Census::describe(Enrolment& enrolment, const Run& run) {
  const bool is_leaving = run.end <= now_;
  enrolment.place = {is_leaving ? kLeaving : run.is_suspended ? kNever : run.end, run.job};
  enrolment.time_left = run.end == kNever ? std::chrono::minutes{kMinutesInAYear} : run.end - now_;
  enrolment.usage_factor = run.usage_factor;
  enrolment.is_running = true;
  for (const auto& [name, amount] : run.tres) enrolment.held.emplace_back(index_of(name), amount);
  if (run.allocation == nullptr) return;
  if (run.tres.empty()) add_common(enrolment, *run.allocation);
  for (const pb::NodeShare& share : run.allocation->shares()) {
    const auto [entry, is_new] = node_numbers_.try_emplace(share.node(), node_names_.size());
    if (is_new) node_names_.push_back(share.node());
    enrolment.nodes.push_back(entry->second);
  }
}

void Census::count(Enrolment& enrolment) {
  const bool is_trial = enrolment.place.second == JobKey{};
  enrolment.are_nodes_counted = counts_nodes_ || is_trial;
  add_footprint(enrolment, enrolment.footprint(), 1);
  if (!is_trial) running_.emplace(enrolment.place, &enrolment);
}

void Census::discount(const Enrolment& enrolment) {
  add_footprint(enrolment, enrolment.footprint(), -1);
  if (enrolment.place.second != JobKey{}) running_.erase(enrolment.place);
}

void Census::count_nodes() {
  if (std::exchange(counts_nodes_, true)) return;
  for (const auto& [place, enrolment] : running_) {
    enrolment->are_nodes_counted = true;
    add_footprint(*enrolment, {.nodes = enrolment->footprint().nodes}, 1);
  }
}

void Census::set_accruing(Enrolment& enrolment, std::uint32_t tasks) {
  add_footprint(enrolment, {.accruing = std::int64_t{tasks} - std::exchange(enrolment.accruing, tasks)}, 1);
}

void Census::settle() {
  while (true) {
    const auto next = running_.upper_bound({kLeaving, JobKey{UINT64_MAX}});
    if (next == running_.end() || next->first.first > now_) return;
    Enrolment& enrolment = *next->second;
    discount(enrolment);
    enrolment.place.first = kLeaving;
    count(enrolment);
  }
}

// All leave before any arrives, since the tree may have no valid shape in between.
void Census::follow_moves(std::span<const model::Revision> revisions) {
  std::map<Tally*, AssociationId> moved;
  for (const auto& [before, after] : revisions) {
    if (!before || !after || !after->has_association()) continue;
    const pb::Association* record = registry_.find(AssociationId{after->association().id()});
    if (record == nullptr || before->association().parent_id() == record->parent_id()) continue;
    const auto found = associations_.find(AssociationId{record->id()});
    if (found == associations_.end()) continue;
    Tally& tally = found->second;
    add_upwards(std::exchange(tally.parent, nullptr), tally.total, -1);
    moved[&tally] = AssociationId{record->parent_id()};
  }
  for (const auto& [tally, parent] : moved) {
    tally->parent = &of_association(parent);
    add_upwards(tally->parent, tally->total, 1);
  }
}

// Enrolments point to the tallies, so it is the keys that change places.
void Census::follow_renames(std::span<const model::Revision> revisions) {
  std::map<std::string, std::string> new_names;
  for (const auto& [before, after] : revisions) {
    if (!before || !after || before->association().user() == after->association().user()) continue;
    const auto found = associations_.find(AssociationId{after->association().id()});
    if (found == associations_.end()) continue;
    found->second.user = new_names[before->association().user()] = after->association().user();
  }
  if (new_names.empty()) return;
  for (auto& [id, tally] : associations_) tally.last_qos = {};
  for (const auto& [old_name, new_name] : new_names) {
    for (auto& [qos, tallies] : qos_) {
      auto own = tallies.by_user.extract(old_name);
      if (!own) continue;
      if (auto former = tallies.by_user.extract(new_name)) {
        former.key() = old_name;
        tallies.by_user.insert(std::move(former));
      }
      own.key() = new_name;
      tallies.by_user.insert(std::move(own));
    }
  }
}

}  // namespace allot::sched
