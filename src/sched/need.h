#pragma once

#include <optional>
#include <vector>

#include "sched/admission.h"
#include "sched/timeline.h"

namespace allot::sched {

// Where on the timeline's indexes a demand should be looked for.
struct Scope {
  struct Prospect {
    const FreeIndex::Group* group = nullptr;
    Room size;                 // Of the group's largest node.
    Room floor;                // A node with less free than this cannot take Scope::floor...
    std::optional<Room> even;  // ...or Scope::even.
    bool ends_class = false;   // The groups after it are heavier or scarcer, and are used only at need.
  };

  Load floor;  // The least that makes a node of any use.
  Load even;   // An equal part, for each of the fewest nodes.
  std::vector<NodeIndex> required;
  std::vector<Prospect> prospects;  // In order of preference.
  bool weighs_all = false;
};

// A request in one partition, whatever its time limit.
class Need {
 public:
  Need(const pb::Resources& resources, const Partition& partition, const Inventory& inventory,
       const model::Settings& settings);

  const Demand& demand() const { return demand_; }
  const pb::Sizing& sizing() const { return sizing_; }
  const std::optional<Obstacle>& obstacle() const { return obstacle_; }

  // These two are for a need without an obstacle, and are worked out again when the nodes change.
  const Scope& scope(const Timeline& timeline) const;
  bool fits_usable_nodes(const Timeline& timeline) const;

 private:
  Demand demand_;
  pb::Sizing sizing_;
  std::optional<Obstacle> obstacle_;

  mutable Scope scope_;
  mutable std::uint64_t scope_version_ = 0;
  mutable bool fits_usable_nodes_ = false;
  mutable std::uint64_t usable_version_ = 0;
};

}  // namespace allot::sched
