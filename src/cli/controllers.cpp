#include "cli/controllers.h"

#include <algorithm>

#include <fmt/core.h>

namespace allot::cli {

std::string leader_of(const pb::ClusterView& view) {
  const auto leader = std::ranges::find_if(view.controllers(), &pb::ControllerView::leads);
  return leader == view.controllers().end() ? view.controller_host() : leader->name();
}

std::string describe_controllers(const pb::ClusterView& view) {
  const int count = view.controllers_size();
  if (count < 2) return fmt::format("Slurmctld(primary) at {} is UP\n", view.controller_host());
  std::string text;
  for (int place = 0; const pb::ControllerView& controller : view.controllers()) {
    text += fmt::format("Slurmctld({}) at {} is {}\n", controller_rank(place, count), controller.name(),
                        controller.is_up() ? "UP" : "DOWN");
    ++place;
  }
  return text + fmt::format("Leader: {}\n", leader_of(view));
}

std::string controller_rank(int place, int count) {
  if (place == 0) return "primary";
  return count == 2 ? "backup" : fmt::format("backup{}", place);
}

}  // namespace allot::cli
