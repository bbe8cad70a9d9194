#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include <absl/container/btree_map.h>
#include <absl/container/inlined_vector.h>
#include <absl/numeric/int128.h>

#include "base/time.h"

namespace allot::sched {

using TresIndex = std::uint32_t;  // A Census gives these out.
using NodeNumber = std::uint32_t;

// Every job has one of this resource, so that limits on wall time are limits on its minutes.
inline constexpr TresIndex kWallIndex = 0;

// So much of a resource for the rest of some jobs' time limits, times their usage factors. It is kept in
// whole numbers, so that what is added and later taken away leaves nothing behind.
class Pledge {
 public:
  static Pledge until(Time end, std::uint64_t amount, double factor);
  static Pledge lasting(Duration time, std::uint64_t amount, double factor);  // It does not dwindle.

  void add(const Pledge& other, int sign);
  double minutes_left(Time now) const;  // No job in it may be past its end.
  double per_minute() const;            // How fast that falls.

 private:
  absl::int128 rate_ = 0;
  absl::int128 at_epoch_ = 0;
};

// What one job, or many, count for.
struct Footprint {
  struct Use {
    std::int64_t held = 0;
    Pledge pledge;
  };

  std::int64_t submitted = 0;  // These three count an array's tasks.
  std::int64_t running = 0;
  std::int64_t accruing = 0;
  absl::InlinedVector<Use, 8> tres;                 // By TresIndex. It may end early.
  absl::btree_map<NodeNumber, std::int32_t> nodes;  // How many jobs are on each.

  Use use_of(TresIndex index) const { return index < tres.size() ? tres[index] : Use{}; }
  void add(const Footprint& other, int sign);
};

// The jobs of an association and all below it, of a QOS, or of one user or account in a QOS.
struct Tally {
  std::uint64_t number = 0;
  Tally* parent = nullptr;
  std::array<Tally*, 3> last_qos{};  // Of an association: where its latest job counted in a QOS.
  Footprint total;
  std::string account;  // An association's, kept for jobs that outlive it.
  std::string user;
};

}  // namespace allot::sched
