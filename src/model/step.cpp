#include "model/step.h"

#include <algorithm>

#include "base/text.h"

namespace allot::model {
namespace {

constexpr std::pair<std::uint32_t, std::string_view> kNamedSteps[] = {
    {kBatchStep, "batch"}, {kExternStep, "extern"}, {kInteractiveStep, "interactive"}};

void add_to_spread(pb::Spread& spread, std::uint64_t value, std::uint32_t rank, const std::string& node) {
  const auto note = [&](pb::Spread::Extreme& extreme) {
    extreme.set_value(value);
    extreme.set_rank(rank);
    extreme.set_node(node);
  };
  spread.set_total(spread.total() + value);
  if (!spread.has_most() || value > spread.most().value()) note(*spread.mutable_most());
  if (!spread.has_least() || value < spread.least().value()) note(*spread.mutable_least());
}

void add_task_usage(pb::StepUsage& usage, const std::string& node, const pb::TaskUsage& task) {
  usage.set_tasks(usage.tasks() + 1);
  add_to_spread(*usage.mutable_cpu_us(), task.cpu_us(), task.rank(), node);
  add_to_spread(*usage.mutable_max_rss_kib(), task.max_rss_kib(), task.rank(), node);
  add_to_spread(*usage.mutable_read_bytes(), task.read_bytes(), task.rank(), node);
  add_to_spread(*usage.mutable_written_bytes(), task.written_bytes(), task.rank(), node);
}

void add_device_usage(pb::DeviceUsage& sum, const pb::DeviceUsage& more) {
  if (more.has_gpu_measured_ms()) {
    sum.set_gpu_busy_ms(sum.gpu_busy_ms() + more.gpu_busy_ms());
    sum.set_gpu_measured_ms(sum.gpu_measured_ms() + more.gpu_measured_ms());
  }
  if (more.has_job_gpu_busy_ms()) sum.set_job_gpu_busy_ms(sum.job_gpu_busy_ms() + more.job_gpu_busy_ms());
  if (more.has_gpu_memory_kib())
    sum.set_gpu_memory_kib(std::max(sum.gpu_memory_kib(), more.gpu_memory_kib()));
  if (more.has_energy_measured_ms()) {
    sum.set_energy_millijoules(sum.energy_millijoules() + more.energy_millijoules());
    sum.set_energy_measured_ms(sum.energy_measured_ms() + more.energy_measured_ms());
  }
  if (more.has_job_energy_millijoules())
    sum.set_job_energy_millijoules(sum.job_energy_millijoules() + more.job_energy_millijoules());
}

}  // namespace

std::string step_name(std::uint32_t step) {
  for (const auto& [number, name] : kNamedSteps) {
    if (number == step) return std::string(name);
  }
  return std::to_string(step);
}

std::optional<std::uint32_t> parse_step_name(std::string_view name) {
  for (const auto& [number, known] : kNamedSteps) {
    if (equals_any_case(name, known)) return number;
  }
  const auto number = parse_number<std::uint32_t>(name);
  return number && *number < kFirstTransferStep ? number : std::nullopt;
}

void add_usage(pb::StepUsage& usage, const std::string& node, const pb::StepResult& result) {
  usage.set_user_cpu_us(usage.user_cpu_us() + result.user_cpu_us());
  usage.set_system_cpu_us(usage.system_cpu_us() + result.system_cpu_us());
  if (result.has_devices()) add_device_usage(*usage.mutable_devices(), result.devices());
  for (const pb::TaskUsage& task : result.tasks()) add_task_usage(usage, node, task);
  if (!result.tasks().empty() || !result.has_max_rss_kib()) return;
  pb::TaskUsage whole;  // A script, or an extern step, is its own one task.
  whole.set_cpu_us(result.user_cpu_us() + result.system_cpu_us());
  whole.set_max_rss_kib(result.max_rss_kib());
  whole.set_read_bytes(result.read_bytes());
  whole.set_written_bytes(result.written_bytes());
  add_task_usage(usage, node, whole);
}

}  // namespace allot::model
