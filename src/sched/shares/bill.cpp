#include "sched/shares/bill.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "base/text.h"
#include "model/job_facts.h"

namespace allot::sched {

MeteredNames::MeteredNames() {
  for (const std::string_view name : {"raw", "wall", "billing", "cpu", "mem", "node"}) intern(name);
}

std::optional<Metered> MeteredNames::find(std::string_view name) const {
  const auto found = numbers_.find(to_lower(name));
  return found == numbers_.end() ? std::nullopt : std::optional(found->second);
}

Metered MeteredNames::intern(std::string_view name) {
  if (const auto known = find(name)) return *known;
  const Metered next{static_cast<std::uint32_t>(names_.size())};
  numbers_.emplace(names_.emplace_back(to_lower(name)), next);
  return next;
}

// As model::allocated_tres counts them, but with no string for a job that has only CPUs and memory.
Draws draws_of(const pb::Allocation& allocation, double usage_factor, MeteredNames& names) {
  Draws draws;
  const auto add = [&](Metered what, auto amount) {
    const double rate = static_cast<double>(amount) * usage_factor;
    if (auto* known = std::ranges::find(draws, what, &Draw::what); known != draws.end()) {
      known->rate += rate;
    } else if (rate > 0) {
      draws.push_back({what, rate});
    }
  };
  const std::uint32_t cpus = model::total_cpus(allocation);
  const double billing = allocation.has_billing() ? allocation.billing() : cpus;
  add(Metered::raw, billing);
  add(Metered::wall, 1);
  add(Metered::billing, std::floor(billing));
  add(Metered::cpu, cpus);
  add(Metered::node, allocation.shares_size());
  for (const pb::NodeShare& share : allocation.shares()) {
    add(Metered::mem, share.memory_mib());
    for (const pb::GresShare& gres : share.gres()) {
      add(names.intern("gres/" + gres.name()), gres.count());
      if (!gres.type().empty())
        add(names.intern(fmt::format("gres/{}:{}", gres.name(), gres.type())), gres.count());
    }
  }
  for (const pb::Tres& license : allocation.licenses())
    add(names.intern("license/" + license.name()), license.count());
  return draws;
}

}  // namespace allot::sched
