// The input is the value of an option that binds tasks. If it is accepted, no task is bound outside its step.

#include "base/text.h"
#include "fuzz.h"
#include "model/binding.h"
#include "step/binding.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace allot;
  const std::vector<std::string_view> values = split(fuzz::as_text(data, size), '|');
  if (const auto gpus = model::gpu_binding_in(values.front())) ALLOT_ASSERT(model::parse_gpu_binding(*gpus));

  pb::StepOrder order;
  pb::TaskBinding& options = *order.mutable_tasks()->mutable_spec()->mutable_binding();
  std::string* const fields[] = {options.mutable_cpus(), options.mutable_memory(),
                                 options.mutable_distribution(), options.mutable_hint()};
  for (std::size_t at = 0; at < values.size() && at < std::size(fields); ++at) *fields[at] = values[at];
  pb::NodeSpec& node = *order.mutable_surroundings()->mutable_node();
  node.set_cpus(8);
  node.set_sockets(2);
  node.set_cores_per_socket(2);
  node.set_threads_per_core(2);
  pb::NodeShare& share = *order.mutable_launch()->mutable_step_share();
  for (const unsigned end : {1, 5}) share.add_cpu_ranges(end);
  for (unsigned rank = 0; rank <= size % 7; ++rank) share.add_ranks(rank);

  step::affinity::Machine machine{.memory_nodes = {0, 1}};
  for (unsigned cpu = 0; cpu < 8; ++cpu) machine.cpus.push_back({cpu, cpu / 4, cpu / 4, cpu / 2});
  const auto bindings = step::plan_bindings(order, machine);
  if (!bindings) return 0;
  ALLOT_ASSERT(std::ssize(*bindings) == share.ranks_size());
  for (const step::Binding& binding : *bindings) {
    ALLOT_ASSERT(std::ranges::all_of(binding.cpus, [](unsigned cpu) { return cpu >= 1 && cpu <= 5; }));
  }
  return 0;
}
