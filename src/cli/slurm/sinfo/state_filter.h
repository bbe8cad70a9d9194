#pragma once

#include <string_view>
#include <vector>

#include "cli/slurm/view/node_view.h"

namespace allot::cli::sinfo {

// The value of --states: alternatives between commas, each of which joins states with `+`. `~` inverts one.
class StateFilter {
 public:
  static Result<StateFilter> parse(std::string_view list);

  bool matches(const view::NodeState& state) const;
  bool asks_for_future() const { return asks_for_future_; }

 private:
  struct Term {
    bool (*test)(const view::NodeState&);
    bool inverted;
  };

  std::vector<std::vector<Term>> alternatives_;
  bool asks_for_future_ = false;
};

}  // namespace allot::cli::sinfo
