#include "unit/core/random_parties.h"

#include <algorithm>

namespace allot::sched {
namespace {

// The root is 1, and the parent of each other association has half its id.
constexpr std::uint32_t kFirstUserId = 4;
constexpr std::uint32_t kLastUserId = 7;
constexpr std::uint32_t kQosCount = 2;

void add_limit(auto& holder, pb::Limit::Kind kind, std::uint64_t value, const char* tres = nullptr) {
  pb::Limit& limit = *holder.add_limits();
  limit.set_kind(kind);
  limit.set_value(value);
  if (tres != nullptr) limit.set_tres(tres);
}

}  // namespace

RandomParties::RandomParties(RandomSite& site, const model::Settings& settings, const Time& now)
    : site_(site), ledger_(registry_, settings, now), quotas_(registry_, ledger_, settings, now) {
  for (std::uint32_t id = 1; id <= kQosCount; ++id) {
    pb::Qos qos;
    qos.set_id(id);
    qos.set_name(fmt::format("qos{}", id));
    registry_.put(model::entry_of(qos));
  }
  for (std::uint32_t id = 1; id <= kLastUserId; ++id) {
    pb::Association association;
    association.set_id(id);
    association.set_cluster(settings.cluster_name);
    association.set_account(id == 1 ? "root" : fmt::format("account{}", id < kFirstUserId ? id : id / 2));
    if (id > 1) association.set_parent_id(id / 2);
    if (id >= kFirstUserId) association.set_user(fmt::format("user{}", id));
    registry_.put(model::entry_of(association));
  }
}

Party RandomParties::pick() {
  const std::uint32_t id = site_.between(kFirstUserId, kLastUserId);
  return {AssociationId{id}, QosId{site_.one_in(4) ? 2U : 1U}, Uid{id}};
}

model::Revision RandomParties::revise() {
  if (site_.one_in(4)) {
    pb::Qos qos = *registry_.find(QosId{site_.between(1, kQosCount)});
    qos.set_priority(site_.between(0, 3));
    qos.clear_limits();
    if (site_.one_in(2)) add_limit(qos, pb::Limit::GROUP_JOBS, site_.between(1, 4));
    return put(model::entry_of(qos));
  }
  pb::Association association = *registry_.find(AssociationId{site_.between(1, kLastUserId)});
  if (association.has_user() && site_.one_in(3)) {
    association.set_parent_id(association.parent_id() ^ 1U);
    return put(model::entry_of(association));
  }
  association.set_priority(site_.between(0, 3));
  association.clear_limits();
  if (site_.one_in(2)) add_limit(association, pb::Limit::GROUP_TRES, site_.between(2, 12), "cpu");
  if (site_.one_in(3)) add_limit(association, pb::Limit::GROUP_JOBS, site_.between(0, 3));
  if (association.has_user() && site_.one_in(2))
    add_limit(association, pb::Limit::MAX_JOBS, site_.between(0, 2));
  return put(model::entry_of(association));
}

model::Revision RandomParties::put(const pb::RegistryEntry& entry) {
  model::Revision revision{registry_.find(model::key_of(entry)), entry};
  registry_.put(entry);
  quotas_.take_in({&revision, 1});
  return revision;
}

void RandomParties::start(JobKey job, const Party& party, const pb::Allocation& allocation, Time end) {
  Census& census = quotas_.census();
  const model::TresTotals tres = model::allocated_tres(allocation);
  const Running& running = running_[job] = {party, tres.at("cpu"), census.enrolment_for(party, {})};
  census.describe(*running.enrolment, {.job = job, .tres = tres, .allocation = &allocation, .end = end});
  census.count(*running.enrolment);
}

void RandomParties::finish(JobKey job) { quotas_.release(*running_.extract(job).mapped().enrolment); }

bool RandomParties::is_within(const Party& party, const pb::Association& association) const {
  const pb::Association* each = registry_.find(party.association);
  while (each != nullptr && each != &association) each = registry_.parent_of(*each);
  return each != nullptr;
}

bool RandomParties::holds(const Party& party, std::uint64_t cpus) const {
  const pb::Qos* qos = registry_.find(party.qos);
  const auto breaks_any = [&](const auto& limits, const auto& counts) {
    return std::ranges::any_of(limits, [&](const pb::Limit& limit) {
      // A QOS's GrpJobs, its only kind of limit here, overrides an association's.
      if (limit.kind() == pb::Limit::GROUP_JOBS && !qos->limits().empty() && &limits != &qos->limits())
        return false;
      std::uint64_t total = limit.has_tres() ? cpus : 1;
      for (const auto& [job, running] : running_) {
        if (counts(running.party)) total += limit.has_tres() ? running.cpus : 1;
      }
      return total > limit.value();
    });
  };
  for (const auto* each = registry_.find(party.association); each != nullptr;
       each = registry_.parent_of(*each)) {
    if (breaks_any(each->limits(), [&](const Party& other) { return is_within(other, *each); })) return true;
  }
  return qos != nullptr &&
         breaks_any(qos->limits(), [&](const Party& other) { return other.qos == party.qos; });
}

}  // namespace allot::sched
