#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <absl/container/inlined_vector.h>

#include "base/ids.h"
#include "base/time.h"
#include "job.pb.h"

namespace allot::sched {

// Something that usage is counted in. Each GRES and licence is given a number after these.
enum class Metered : std::uint32_t {
  raw,  // Billing with its fraction, which is what fair share counts.
  wall,
  billing,
  cpu,
  mem,
  node,
};

// Names match in any letter case, since limits spell in lower case what slurm.conf may not.
class MeteredNames {
 public:
  MeteredNames();

  std::optional<Metered> find(std::string_view name) const;
  Metered intern(std::string_view name);
  const std::string& name_of(Metered metered) const { return names_[raw(metered)]; }

 private:
  std::vector<std::string> names_;
  std::map<std::string, Metered, std::less<>> numbers_;
};

struct Draw {
  Metered what{};
  double rate = 0;

  bool operator==(const Draw&) const = default;
};

using Draws = absl::InlinedVector<Draw, 8>;

Draws draws_of(const pb::Allocation& allocation, double usage_factor, MeteredNames& names);

// What a running job uses in each second, and who pays. An id is 0 where there is no such payer.
struct Bill {
  AssociationId association{};
  QosId qos{};
  QosId partition_qos{};
  Draws draws;
  Time until{};  // When its time limit falls, on the ledger's clock.

  bool operator==(const Bill&) const = default;
};

}  // namespace allot::sched
