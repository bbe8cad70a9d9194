// The ledger's records.

#include <algorithm>
#include <utility>

#include "sched/shares/ledger.h"

namespace allot::sched {

void Ledger::mark_unsaved(Payer& payer) {
  if (!std::exchange(payer.is_unsaved, true)) unsaved_.push_back(payer.key);
}

void Ledger::mark_terms_unsaved() { unsaved_.push_back(kTermsKey); }

void Ledger::describe(const Payer& payer, pb::UsageRecord& record) const {
  record.Clear();
  record.set_since_ms(to_ms(payer.own.since()));
  if (payer.cleared != Time{}) record.set_cleared_ms(to_ms(payer.cleared));
  for (const Meter::Dial& dial : payer.own.dials()) {
    if (dial.seconds == 0 && dial.rate == 0) continue;
    pb::UsageRecord::Reading& reading = *record.add_readings();
    reading.set_tres(names_.name_of(dial.what));
    reading.set_seconds(dial.seconds);
    if (dial.rate != 0) reading.set_rate(dial.rate);
  }
}

Ledger::Payer& Ledger::payer_keyed(std::uint64_t key) {
  const auto id = static_cast<std::uint32_t>(key);
  return key < kFirstQosKey ? payer_for(AssociationId{id}) : payer_for(QosId{id});
}

void Ledger::save(const std::function<void(std::uint64_t, const pb::UsageRecord*)>& store) {
  pb::UsageRecord record;
  for (const std::uint64_t key : unsaved_) {
    if (key == kTermsKey) {
      record = record_of_terms();
      store(key, &record);
      continue;
    }
    Payer& payer = payer_keyed(key);
    payer.is_unsaved = false;
    describe(payer, record);
    store(key, payer.is_gone || record.readings().empty() ? nullptr : &record);
  }
  unsaved_.clear();
}

pb::UsageRecord Ledger::record_of_terms() const {
  pb::UsageRecord record;
  pb::UsageRecord::Terms& terms = *record.mutable_terms();
  terms.set_half_life_seconds(decay_.half_life.count());
  terms.set_reset_ms(to_ms(decay_.reset));
  terms.set_clock_shift_ms(clock_shift_.count());
  if (next_reset_ != kNever) terms.set_next_reset_ms(to_ms(next_reset_));
  return record;
}

void Ledger::restore(std::uint64_t key, const pb::UsageRecord& record) {
  if (key == kTermsKey) {
    const pb::UsageRecord::Terms& terms = record.terms();
    decay_ = {std::chrono::seconds{terms.half_life_seconds()}, from_ms(terms.reset_ms())};
    clock_shift_ = Duration{terms.clock_shift_ms()};
    next_reset_ = terms.has_next_reset_ms() ? from_ms(terms.next_reset_ms()) : kNever;
    return;
  }
  const auto id = static_cast<std::uint32_t>(key);
  if (key < kFirstQosKey ? registry_.find(AssociationId{id}) == nullptr
                         : registry_.find(QosId{id}) == nullptr)
    return;
  std::vector<Meter::Dial> dials;
  for (const pb::UsageRecord::Reading& reading : record.readings())
    dials.push_back({names_.intern(reading.tres()), reading.seconds(), reading.rate()});
  Payer& payer = payer_keyed(key);
  payer.own = Meter(from_ms(record.since_ms()), std::move(dials));
  payer.cleared = from_ms(record.cleared_ms());
}

void Ledger::restored(UtcOffset utc_offset) {
  for (const auto& [name, qos] : registry_.qos().by_name())
    payer_for(QosId{qos->id()}).never_decays = (qos->flags() & pb::Qos::NO_DECAY) != 0;
  for (const auto& [name, association] : registry_.associations().by_name()) {
    Payer& payer = payer_for(AssociationId{association->id()});
    if (association->parent_id() != 0) payer.parent = &payer_for(AssociationId{association->parent_id()});
  }

  // The clock may have been set back while no controller ran.
  Time latest = decay_.reset;
  for_each_payer([&](const Payer& payer) { latest = std::max(latest, payer.own.since()); });
  clock_shift_ = std::min(clock_shift_, now_ - latest);
  take_settings(utc_offset);

  // The stored rates have held until now. From now on they are those of the bills that are opened.
  for_each_payer([&](Payer& payer) {
    if (payer.own.dials().empty()) return;
    if (std::ranges::any_of(payer.own.dials(), [](const Meter::Dial& dial) { return dial.rate != 0; }))
      mark_unsaved(payer);
    settle(payer);
    payer.own.stop();
    for (Payer* above = payer.parent; above != nullptr; above = above->parent) {
      above->below.settle(clock(), decay_);
      above->below.absorb(payer.own, 1);
    }
  });

  // No job is to start by factors that are yet to be worked out.
  for (begin_update(); update_;) update();
}

}  // namespace allot::sched
