#pragma once

#include "model/config.h"
#include "sched/limits/ask.h"
#include "sched/limits/rules.h"

namespace allot::sched {

// How a limit stands, in its own units.
struct Level {
  std::uint64_t used = 0;
  std::uint64_t set_aside = 0;  // Of a budget, for the rest of the running jobs' time.
  std::uint64_t wanted = 0;
  bool is_broken = false;
  bool is_outright = false;  // It would be broken even if nothing else had ever run.
};

// What limits are read from.
struct Books {
  Census& census;
  const Ledger& ledger;
  const model::Settings& settings;
  const Time& now;

  Level level_of(const Bound& bound) const;  // With nothing wanted.
};

// Rounded down, as budgets are compared.
std::uint64_t whole_minutes(double minutes);

std::uint64_t tres_count(const model::TresTotals& totals, const std::string& name);  // In any letter case.

// What an allocation counts for against limits.
model::TresTotals counted_tres(const pb::Allocation& allocation, const pb::Partition& partition,
                               const model::Settings& settings);

// Measures one start against its limits.
class Gauge {
 public:
  Gauge(const Books& books, const Rules& rules, const Ask& ask) : books_(books), rules_(rules), ask_(ask) {}

  // For the limits that can keep a job from starting.
  Level read(const Bound& bound);

  // The longest time limit, up to the one asked about, that the bound allows.
  std::uint32_t longest(const Bound& bound);

  const model::TresTotals& tres();

 private:
  std::uint64_t amount(const Bound& bound);
  std::uint64_t most_on_a_node(const Bound& bound);
  std::uint64_t new_nodes(const Bound& bound) const;
  double cost_of_a_minute(const Bound& bound);

  const Books& books_;
  const Rules& rules_;
  const Ask& ask_;
  std::optional<model::TresTotals> tres_;
};

}  // namespace allot::sched
