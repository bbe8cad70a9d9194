#pragma once

#include <map>
#include <memory>

#include <gmock/gmock.h>

#include "sched/shares/ledger.h"

namespace allot::sched {

// A ledger with its registry, its clock and its store. An association is named `account` or `account/user`.
class Bookkeeper {
 public:
  static constexpr std::uint32_t kParent = UINT32_MAX;  // As a number of shares.
  static constexpr QosId kQos{1};

  Bookkeeper() {
    settings.cluster_name = "lab";
    settings.shares.half_life = {};
    restart();
    add("root", "");
    set_qos_flags(0);
  }

  AssociationId id(const std::string& name) const { return ids_.at(name); }
  double usage(const std::string& name) const { return ledger->raw_usage(id(name)); }
  const Standing& standing(const std::string& name) const { return *ledger->tree().find(id(name)); }

  void add(const std::string& name, const std::string& parent, std::uint32_t shares = 1) {
    pb::RegistryEntry entry;
    pb::Association& association = *entry.mutable_association();
    association.set_id(raw(ids_[name] = AssociationId{static_cast<std::uint32_t>(ids_.size() + 1)}));
    association.set_cluster("lab");
    const std::size_t slash = name.find('/');
    association.set_account(name.substr(0, slash));
    if (slash != std::string::npos) association.set_user(name.substr(slash + 1));
    if (!parent.empty()) association.set_parent_id(raw(id(parent)));
    shares == kParent ? association.set_uses_parents_shares(true) : association.set_shares(shares);
    put(entry);
  }

  void add_user(const std::string& name, std::uint32_t shares = 1) {
    add(name, name.substr(0, name.find('/')), shares);
  }

  void move(const std::string& name, const std::string& parent) {
    pb::RegistryEntry entry = entry_of(name);
    entry.mutable_association()->set_parent_id(raw(id(parent)));
    put(entry);
  }

  void remove(const std::string& name) {
    const model::Revision revision{.before = entry_of(name)};
    registry_.erase(model::key_of(*revision.before));
    ledger->revise({&revision, 1});
  }

  void set_qos_flags(std::uint32_t flags) {
    pb::RegistryEntry entry;
    entry.mutable_qos()->set_id(raw(kQos));
    entry.mutable_qos()->set_name("normal");
    entry.mutable_qos()->set_flags(flags);
    put(entry);
  }

  Bill bill(const std::string& name, std::uint32_t cpus, double factor = 1) {
    pb::Allocation allocation;
    allocation.add_shares()->set_cpus(cpus);
    Bill bill = ledger->bill_for(allocation, factor, now + std::chrono::hours{1});
    bill.association = id(name);
    bill.qos = kQos;
    return bill;
  }

  Bill start(const std::string& name, std::uint32_t cpus, double factor = 1) {
    Bill opened = bill(name, cpus, factor);
    ledger->open(opened);
    return opened;
  }

  // In one second.
  void use(const std::string& name, std::uint32_t cpu_seconds) {
    const Bill opened = start(name, cpu_seconds);
    now += std::chrono::seconds{1};
    ledger->close(opened, now);
  }

  // Lets time pass until every factor is up to date, and returns how many slices that took.
  int update() {
    now += settings.priority.period;
    int slices = 0;
    for (; ledger->next_update() <= now; ++slices) ledger->update();
    return slices;
  }

  void commit() {
    ledger->save([&](std::uint64_t key, const pb::UsageRecord* record) {
      record == nullptr ? void(store.erase(key)) : void(store[key] = *record);
    });
  }

  // Whatever has not been committed is lost. The caller opens the bills again.
  void restart() {
    ledger = std::make_unique<Ledger>(registry_, settings, now);
    for (const auto& [key, record] : store) ledger->restore(key, record);
    ledger->restored(in_utc);
  }

  void reconfigure() const { ledger->take_settings(in_utc); }

  model::Settings settings;
  Time now = std::chrono::sys_days{std::chrono::year{2030} / 3 / 6} + std::chrono::hours{12};
  std::map<std::uint64_t, pb::UsageRecord> store;
  std::unique_ptr<Ledger> ledger;

 private:
  static std::chrono::seconds in_utc(Time /*time*/) { return {}; }

  pb::RegistryEntry entry_of(const std::string& name) const {
    pb::RegistryEntry entry;
    *entry.mutable_association() = *registry_.find(id(name));
    return entry;
  }

  void put(const pb::RegistryEntry& entry) {
    const model::Revision revision{registry_.find(model::key_of(entry)), entry};
    registry_.put(entry);
    ledger->revise({&revision, 1});
  }

  model::Registry registry_;
  std::map<std::string, AssociationId> ids_;
};

}  // namespace allot::sched
