// The ledger's meters: reading them, and charging to them.

#include "sched/shares/ledger.h"

#include <algorithm>

namespace allot::sched {
namespace {

constexpr double kSecondsInAMinute = 60;

std::uint32_t id_of(Ledger::Spender spender) {
  return std::visit([](auto id) { return raw(id); }, spender);
}

}  // namespace

Ledger::Payer* Ledger::heir_of(Payer* payer) {
  while (payer != nullptr && payer->is_gone) payer = payer->parent;
  return payer;
}

Ledger::Payer* Ledger::find(Spender spender) const {
  const auto& payers = std::holds_alternative<QosId>(spender) ? qos_ : associations_;
  const std::uint32_t id = id_of(spender);
  return id < payers.size() ? payers[id].get() : nullptr;
}

Ledger::Payer& Ledger::payer_for(Spender spender) {
  const bool is_qos = std::holds_alternative<QosId>(spender);
  auto& payers = is_qos ? qos_ : associations_;
  const std::uint32_t id = id_of(spender);
  if (payers.size() <= id) payers.resize(std::size_t{id} + 1);
  if (!payers[id]) payers[id] = std::make_unique<Payer>(Payer{.key = (is_qos ? kFirstQosKey : 0) + id});
  return *payers[id];
}

void Ledger::for_each_payer(const std::function<void(Payer&)>& visit) {
  for (const auto* payers : {&associations_, &qos_}) {
    for (const std::unique_ptr<Payer>& payer : *payers) {
      if (payer && !payer->is_gone) visit(*payer);
    }
  }
}

Time Ledger::reset_following(Time time) const {
  return reset_after(time, settings_.shares.reset, utc_offset_);
}

Time Ledger::latest_reset() const {
  if (now_ < next_reset_) return decay_.reset;
  Time latest = next_reset_;
  for (Time next = latest; next <= now_; next = reset_following(next)) latest = next;
  return latest - clock_shift_;
}

Decay Ledger::decay_of(const Payer& payer) const {
  return payer.never_decays ? Decay{} : Decay{decay_.half_life, latest_reset()};
}

// A reset touches no meter: each sees that it has not been settled since.
void Ledger::catch_up() {
  if (now_ < next_reset_) return;
  decay_.reset = latest_reset();
  next_reset_ = reset_following(now_);
  mark_terms_unsaved();
  note_drop();
}

void Ledger::note_drop() {
  ++drops_;
  is_tree_stale_ = true;
}

void Ledger::settle(Payer& payer) const {
  payer.own.settle(clock(), decay_of(payer));
  payer.below.settle(clock(), decay_of(payer));
}

Meter::Dial Ledger::read(Spender spender, Metered what) const {
  const Payer* payer = find(spender);
  if (payer == nullptr) return {what};
  const Decay decay = decay_of(*payer);
  const Meter::Dial own = payer->own.read(what, clock(), decay);
  const Meter::Dial below = payer->below.read(what, clock(), decay);
  return {what, own.seconds + below.seconds, own.rate + below.rate, own.rate_by_end + below.rate_by_end};
}

Ledger::Spending Ledger::spending(Spender spender, std::string_view tres) const {
  const auto what = names_.find(tres);
  if (!what) return {};
  const Meter::Dial dial = read(spender, *what);
  const double to_come = dial.rate_by_end - dial.rate * in_seconds(clock().time_since_epoch());
  return {dial.seconds / kSecondsInAMinute, dial.rate, std::max(to_come, 0.0) / kSecondsInAMinute};
}

double Ledger::raw_usage(Spender spender) const { return read(spender, Metered::raw).seconds; }

std::chrono::seconds Ledger::half_life(Spender spender) const {
  const Payer* payer = find(spender);
  return payer != nullptr && payer->never_decays ? std::chrono::seconds{0} : decay_.half_life;
}

Time Ledger::next_reset(Spender spender) const {
  const Payer* payer = find(spender);
  if (payer != nullptr && payer->never_decays) return kNever;
  return now_ < next_reset_ ? next_reset_ : reset_following(now_);
}

template <typename Change>
void Ledger::change_ancestors(const Payer& payer, const Change& change) {
  for (Payer* above = heir_of(payer.parent); above != nullptr; above = heir_of(above->parent)) {
    above->below.settle(clock(), decay_);
    change(above->below);
  }
}

template <typename Visit>
void Ledger::for_each_payer_of(const Bill& bill, const Visit& visit) {
  catch_up();
  const QosId second_qos = bill.partition_qos == bill.qos ? QosId{} : bill.partition_qos;
  for (const Spender spender : {Spender{bill.association}, Spender{bill.qos}, Spender{second_qos}}) {
    Payer* payer = heir_of(find(spender));
    if (payer == nullptr) continue;
    payer->own.settle(clock(), decay_of(*payer));
    visit(*payer);
    mark_unsaved(*payer);
  }
  is_usage_stale_ |= bill.association != AssociationId{};
}

void Ledger::run(const Bill& bill, int sign) {
  for_each_payer_of(bill, [&](Payer& payer) {
    payer.own.run(bill, sign);
    change_ancestors(payer, [&](Meter& meter) { meter.run(bill, sign); });
  });
}

// Usage is linear in its rate, so a change of rate in the past is a sum to add now.
void Ledger::backdate(const Bill& bill, Time since, int sign) {
  if (since >= now_) return;
  for_each_payer_of(bill, [&](Payer& payer) {
    const Time from = std::max(since - clock_shift_, payer.cleared);
    const double seconds = sign * decay_of(payer).accrued(from, clock());
    payer.own.add(bill.draws, seconds);
    change_ancestors(payer, [&](Meter& meter) { meter.add(bill.draws, seconds); });
  });
}

Bill Ledger::bill_for(const pb::Allocation& allocation, double usage_factor, Time until) {
  return {.draws = draws_of(allocation, usage_factor, names_), .until = until - clock_shift_};
}

void Ledger::open(const Bill& bill) { run(bill, 1); }

void Ledger::close(const Bill& bill, Time ended) {
  run(bill, -1);
  backdate(bill, ended, -1);
}

void Ledger::move_end(const Bill& closed, Time from, Time to) {
  backdate(closed, from, 1);
  backdate(closed, to, -1);
  ++drops_;
}

void Ledger::clear(Payer& payer) {
  if (payer.own.dials().empty()) return;
  settle(payer);
  const Meter usage = payer.own.take_usage();
  change_ancestors(payer, [&](Meter& meter) { meter.absorb(usage, -1); });
  payer.cleared = clock();
  mark_unsaved(payer);
}

void Ledger::set_raw_usage(Spender spender, double seconds) {
  catch_up();
  note_drop();
  if (const QosId* qos = std::get_if<QosId>(&spender)) {
    Payer& payer = payer_for(*qos);
    if (seconds == 0) return clear(payer);
    settle(payer);
    payer.own.set(Metered::raw, seconds);
    return mark_unsaved(payer);
  }
  for (std::vector left{std::get<AssociationId>(spender)}; !left.empty();) {
    const pb::Association* association = registry_.find(left.back());
    left.pop_back();
    if (association == nullptr) continue;
    clear(payer_for(AssociationId{association->id()}));
    const std::set<AssociationId>& children = registry_.children_of(*association);
    left.insert(left.end(), children.begin(), children.end());
  }
}

void Ledger::count_in_ancestors(Payer& payer, int sign) {
  if (payer.own.dials().empty() && payer.below.dials().empty()) return;
  settle(payer);
  change_ancestors(payer, [&](Meter& meter) {
    meter.absorb(payer.own, sign);
    meter.absorb(payer.below, sign);
  });
}

// An account cannot shed usage by removing whoever ran it up.
void Ledger::retire(Payer& payer) {
  Payer* heir = heir_of(payer.parent);
  if (heir != nullptr && !payer.own.dials().empty()) {
    settle(payer);
    settle(*heir);
    heir->own.absorb(payer.own, 1);
    heir->below.absorb(payer.own, -1);
    mark_unsaved(*heir);
  }
  if (!payer.own.dials().empty()) mark_unsaved(payer);
  payer.own = payer.below = {};
  payer.is_gone = true;
}

void Ledger::revise_qos(const model::Revision& revision) {
  const pb::Qos& qos = (revision.after ? revision.after : revision.before)->qos();
  Payer& payer = payer_for(QosId{qos.id()});
  if (!revision.after) return retire(payer);
  const bool never_decays = (qos.flags() & pb::Qos::NO_DECAY) != 0;
  if (never_decays == payer.never_decays) return;
  settle(payer);
  payer.never_decays = never_decays;
  mark_unsaved(payer);
  ++drops_;
}

void Ledger::revise(std::span<const model::Revision> revisions) {
  catch_up();
  // All that move are cut loose before any is put back, so that no account is ever below itself.
  std::map<AssociationId, std::uint32_t> new_parents;
  std::vector<Payer*> removed;
  for (const model::Revision& revision : revisions) {
    const auto& [before, after] = revision;
    const auto& entry = after ? after : before;
    if (entry && entry->has_qos()) revise_qos(revision);
    if (!entry || !entry->has_association()) continue;
    is_tree_stale_ = true;
    const pb::Association& association = entry->association();
    Payer& payer = payer_for(AssociationId{association.id()});
    if (!after) {
      removed.push_back(&payer);
    } else if (!before || before->association().parent_id() != association.parent_id()) {
      count_in_ancestors(payer, -1);
      payer.parent = nullptr;
      new_parents[AssociationId{association.id()}] = association.parent_id();
      drops_ += before ? 1 : 0;
    }
  }
  for (const auto& [id, parent] : new_parents) {
    Payer& payer = payer_for(id);
    if (parent != 0) payer.parent = &payer_for(AssociationId{parent});
    count_in_ancestors(payer, 1);
  }
  for (Payer* payer : removed) retire(*payer);
}

void Ledger::take_settings(UtcOffset utc_offset) {
  utc_offset_ = utc_offset;
  const model::SharePolicy& policy = settings_.shares;
  // One that has fallen due stands only if the period now in force has it too.
  if (next_reset_ != kNever) next_reset_ = reset_following(next_reset_ - Duration{1});
  catch_up();
  next_reset_ = reset_following(now_);
  if (policy.half_life != decay_.half_life) {
    for_each_payer([&](Payer& payer) {
      settle(payer);
      if (!payer.own.dials().empty()) mark_unsaved(payer);
    });
    decay_.half_life = policy.half_life;
  }
  if (policy.reset == model::UsageReset::now) decay_.reset = clock();
  next_period_ = {};
  mark_terms_unsaved();
  note_drop();
}

void Ledger::allow_for_clock_change(Duration forward) {
  clock_shift_ += forward;
  if (forward < Duration{}) next_reset_ = reset_following(now_);
  // A reset that the clock has jumped over takes place now.
  if (next_reset_ <= now_) next_reset_ = now_;
  mark_terms_unsaved();
}

}  // namespace allot::sched
