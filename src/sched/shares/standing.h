#pragma once

#include <cstdint>

#include "base/ids.h"

namespace allot::sched {

// One association in the fair-share tree. docs/fair-share.md defines the figures.
struct Standing {
  using Position = std::uint32_t;  // In the tree, where parents come before their children.
  static constexpr Position kRootPosition = 0;
  static constexpr Position kNobody = UINT32_MAX;

  AssociationId id{};
  Position parent = kNobody;
  bool is_user = false;
  bool defers = false;  // Fairshare=parent
  double shares = 0;
  double usage = 0;  // Given as its own; all that is below it is then added.

  double normal_shares = 0;
  double normal_usage = 0;
  double effective_usage = 0;
  double level = 0;   // Fair Tree only.
  double factor = 0;  // Fair Tree gives accounts none.

  // The nearest account above it that does not defer. It competes with that one's other members.
  Position head = kNobody;
  Position first_member = kNobody;
  Position next_member = kNobody;
  double members_shares = 0;  // These two leave out those that defer.
  double members_usage = 0;
};

}  // namespace allot::sched
