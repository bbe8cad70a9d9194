#pragma once

#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "model/job_facts.h"
#include "reports.pb.h"
#include "store/hourly_sums.h"
#include "store/sql.h"

// What history knows of the machine itself: what it consisted of, and what was out of service or reserved.
namespace allot::store {

double count_of(const model::TresTotals& totals, const std::string& tres);

// A time during which the cluster's inventory stayed the same.
class Era {
 public:
  struct Node {
    model::TresTotals tres;
    std::uint32_t cores = 0;
    bool is_future = false;
  };

  static Result<Era> make(Period period, const pb::Inventory& inventory);

  const Node* find(const std::string& node) const;

  Period period;
  model::TresTotals all;
  model::TresTotals future;  // The part of `all` that is on FUTURE nodes.

 private:
  std::vector<Node> kinds_;
  absl::flat_hash_map<std::string, std::size_t> kind_of_;
};

// Those that `window` touches, oldest first, and then the present one if it is not among them.
Result<std::vector<Era>> read_eras(sql::Database& history, Period window);

// The last to have begun by then, or else the first. There must be one.
const Era& era_at(const std::vector<Era>& eras, Time time);

// Oldest first, and without their `tres`.
Result<std::vector<pb::NodeEvent>> read_node_events(sql::Database& history, Period window);
Period period_of(const pb::NodeEvent& event);

// One occurrence of a reservation, or a part of one during which it did not change.
struct Booking {
  pb::Reservation record;
  Period period;
  std::vector<std::string> nodes;

  model::TresTotals held_in(const Era& era) const;
};

// Those that `window` touches, oldest first.
Result<std::vector<Booking>> read_bookings(sql::Database& history, Period window);

class MachineVisitor {
 public:
  virtual ~MachineVisitor() = default;
  virtual void add_era(Period period, const Era& era) = 0;
  virtual void add_outage(Period period, const Era::Node& node) = 0;
  virtual void add_booking(Period period, const Booking& booking, const model::TresTotals& held) = 0;

  // The node is out of service while it is booked whole, and has been added as both.
  virtual void settle_overlap(Period period, const Booking& booking, const Era::Node& node) = 0;
};

// Tells what the machine had during `period`, which lies within the era.
void visit_era(MachineVisitor& visitor, const Era& era, Period period, const std::vector<Booking>& bookings,
               const std::vector<pb::NodeEvent>& events);

}  // namespace allot::store
