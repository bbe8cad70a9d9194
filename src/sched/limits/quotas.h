#pragma once

#include <optional>
#include <vector>

#include "sched/party.h"
#include "sched/shares/ledger.h"

namespace allot::sched {

// What jobs that a limit holds back wait behind. Many parties may share one.
enum class Gate : std::uint64_t {};

// A start that limits are asked about.
struct Ask {
  Party party;
  const pb::Partition& partition;
  const pb::Sizing& sizing;  // The least that the request comes to.
  std::uint32_t minutes = 0;
  const pb::Allocation* allocation = nullptr;  // Once it is placed, which may give it more.
};

struct Hindrance {
  pb::Reason reason;
  Gate gate{};                 // The answer stands until this opens.
  bool holds_any_job = false;  // Of this party in this partition, whatever it asks for.
};

// The limits of associations and QOS, and how much of each is taken.
class Quotas {
 public:
  // All four must outlive this.
  Quotas(const model::Registry& registry, const Ledger& ledger, const model::Settings& settings,
         const Time& now)
      : registry_(registry), ledger_(ledger), settings_(settings), now_(now) {}

  // Nothing if every limit allows it.
  std::optional<Hindrance> check(const Ask& ask) const;

  // The longest limit, up to the one asked about, that limits allow. For --time-min.
  std::uint32_t longest_allowed(const Ask& ask) const;

  // Whether a job at this priority may hold a planned start: NoReserve and MinPrioThreshold.
  bool may_plan(const Party& party, const pb::Partition& partition, std::uint32_t priority) const;

  // The gates, among those that check() has named, whose answer may have changed since the last call.
  bool has_opened() const { return !opened_.empty(); }
  std::vector<Gate> take_opened() { return std::exchange(opened_, {}); }

 private:
  const model::Registry& registry_;
  const Ledger& ledger_;
  const model::Settings& settings_;
  const Time& now_;
  std::vector<Gate> opened_;
};

}  // namespace allot::sched
