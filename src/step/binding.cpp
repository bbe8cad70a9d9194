#include "step/binding.h"

namespace allot::step {

Result<std::vector<Binding>> plan_bindings(const pb::StepOrder& order) {
  return std::vector<Binding>(std::max(order.launch().step_share().ranks_size(), 1));
}

Result<> apply_binding(const Binding& /*binding*/) { return {}; }

}  // namespace allot::step
