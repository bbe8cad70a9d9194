#pragma once

#include <map>

#include "unit/core/random_site.h"

namespace allot::sched {

// Two accounts of two users each and two QOS, with random priorities and limits. It keeps the real Quotas up
// to date, and works out for itself which jobs the limits hold.
class RandomParties {
 public:
  RandomParties(RandomSite& site, const model::Settings& settings, const Time& now);

  Policy policy() { return {registry_, ledger_, quotas_}; }
  Party pick();

  // Gives one association or QOS a new priority and new limits, or moves a user.
  model::Revision revise();

  void start(JobKey job, const Party& party, const pb::Allocation& allocation, Time end);
  void finish(JobKey job);

  bool holds(const Party& party, std::uint64_t cpus) const;

 private:
  struct Running {
    Party party;
    std::uint64_t cpus = 0;
    std::unique_ptr<Enrolment> enrolment;
  };

  model::Revision put(const pb::RegistryEntry& entry);
  bool is_within(const Party& party, const pb::Association& association) const;

  RandomSite& site_;
  model::Registry registry_;
  Ledger ledger_;
  Quotas quotas_;
  std::map<JobKey, Running> running_;
};

}  // namespace allot::sched
