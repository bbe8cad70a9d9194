#include "model/use/job_use.h"

#include <algorithm>

#include "model/step.h"

namespace allot::model {
namespace {

constexpr double kLeastCoverage = 0.9;

// The recorded times take in a launch and a report, so a step surely ran only for a little less.
std::int64_t sure_ms(std::int64_t start_ms, std::int64_t end_ms) {
  constexpr std::int64_t kMostDelayMs = 1000;
  const std::int64_t ms = std::max<std::int64_t>(end_ms - start_ms, 0);
  return ms - std::min(kMostDelayMs, ms / 2);
}

std::uint64_t gpus_of(const pb::NodeShare& share) {
  std::uint64_t count = 0;
  for (const pb::GresShare& gres : share.gres()) count += gres.name() == "gpu" ? gres.count() : 0;
  return count;
}

Metered covering(double had_ms, std::uint64_t watched_ms) {
  return {.had_ms = had_ms, .watched_ms = std::min(had_ms, static_cast<double>(watched_ms))};
}

Metered energy_in(const pb::DeviceUsage& devices, std::int64_t node_ms) {
  Metered energy = covering(static_cast<double>(node_ms), devices.energy_measured_ms());
  if (devices.has_job_energy_millijoules()) energy.amount = devices.job_energy_millijoules();
  return energy;
}

}  // namespace

Metered& Metered::operator+=(const Metered& more) {
  if (more.amount) amount = amount.value_or(0) + *more.amount;
  had_ms += more.had_ms;
  watched_ms += more.watched_ms;
  return *this;
}

std::optional<std::uint64_t> Metered::figure() const {
  return watched_ms > 0 && watched_ms >= kLeastCoverage * had_ms ? amount : std::nullopt;
}

Metered energy_of_script(const pb::JobRecord& job) {
  return energy_in(job.batch_result().devices(), sure_ms(job.start_ms(), job.end_ms()));
}

Metered energy_of_step(const pb::StepRecord& step) {
  if (step.step() == kExternStep) return {};
  return energy_in(step.usage().devices(), step.shares_size() * sure_ms(step.start_ms(), step.end_ms()));
}

// A heterogeneous job numbers its steps across its components.
bool has_whole_record(const pb::JobRecord& job, std::uint32_t numbered_steps) {
  return job.has_end_ms() && (job.has_het_id() || numbered_steps >= job.steps_made());
}

std::uint64_t total_gpus(const pb::Allocation& allocation) {
  std::uint64_t count = 0;
  for (const pb::NodeShare& share : allocation.shares()) count += gpus_of(share);
  return count;
}

std::uint64_t total_memory_mib(const pb::Allocation& allocation) {
  std::uint64_t mib = 0;
  for (const pb::NodeShare& share : allocation.shares()) mib += share.memory_mib();
  return mib;
}

void JobUse::Peak::add(std::int64_t from, std::int64_t until, std::uint64_t amount) {
  for (; !live_.empty() && live_.begin()->first <= from; live_.erase(live_.begin()))
    present_ -= live_.begin()->second;
  live_.emplace(until, amount);
  present_ += amount;
  most_ = std::max(most_, present_);
}

JobUse::JobUse(const pb::JobRecord& job, const pb::Submission& submission) : job_(job) {
  const auto& shares = job.allocation().shares();
  if (submission.request().holder() != pb::JobRequest::SCRIPT || job.component() != 0 || shares.empty())
    return;
  const pb::StepResult& script = job.batch_result();
  has_any_ = script.has_max_rss_kib() && !script.lost();
  lacks_any_ = !has_any_;
  cpu_us_ = script.user_cpu_us() + script.system_cpu_us();
  memory_.add_throughout(script.max_rss_kib());
  if (shares.size() > 1) node_memory_[shares[0].node()].add_throughout(script.max_rss_kib());
  add_gpus(script.devices(), sure_ms(job.start_ms(), job.end_ms()), gpus_of(shares[0]));
  energy_ += energy_of_script(job);
}

void JobUse::add(const pb::StepRecord& step) {
  const pb::StepUsage& usage = step.usage();
  const bool is_measured = usage.tasks() > 0 && step.has_end_ms() && step.state() != pb::NODE_FAIL;
  (is_measured ? has_any_ : lacks_any_) = true;
  if (step.step() < kFirstTransferStep) ++numbered_steps_;
  cpu_us_ += usage.user_cpu_us() + usage.system_cpu_us();
  add_memory(step);
  if (step.step() == kExternStep) return;  // It watches no devices.
  std::uint64_t gpus = 0;
  for (const pb::NodeShare& share : step.shares()) gpus += gpus_of(share);
  add_gpus(usage.devices(), sure_ms(step.start_ms(), step.end_ms()), gpus);
  energy_ += energy_of_step(step);
}

void JobUse::add_memory(const pb::StepRecord& step) {
  const pb::Spread& tasks = step.usage().max_rss_kib();
  const std::int64_t end = step.start_ms() + sure_ms(step.start_ms(), step.end_ms());
  const auto add_to = [&](Peak& peak, std::uint64_t kib) {
    step.step() < kFirstTransferStep ? peak.add(step.start_ms(), end, kib) : peak.add_throughout(kib);
  };
  add_to(memory_, tasks.total());
  if (job_.allocation().shares_size() <= 1) return;
  for (const pb::NodeShare& share : step.shares())
    add_to(node_memory_[share.node()], std::min(tasks.total(), tasks.most().value() * share.tasks()));
}

void JobUse::add_gpus(const pb::DeviceUsage& devices, std::int64_t ms, std::uint64_t gpus) {
  Metered busy = covering(static_cast<double>(gpus) * static_cast<double>(ms), devices.gpu_measured_ms());
  if (devices.has_job_gpu_busy_ms()) busy.amount = devices.job_gpu_busy_ms();
  gpus_ += busy;
  if (devices.has_gpu_memory_kib())
    gpu_memory_kib_ = std::max(gpu_memory_kib_.value_or(0), devices.gpu_memory_kib());
}

std::optional<std::uint64_t> JobUse::if_whole(std::optional<std::uint64_t> figure) const {
  return has_any_ && !lacks_any_ && has_whole_record(job_, numbered_steps_) ? figure : std::nullopt;
}

std::optional<std::uint64_t> JobUse::node_memory_kib() const {
  if (node_memory_.empty()) return memory_kib();
  std::uint64_t most = 0;
  for (const auto& [node, memory] : node_memory_) most = std::max(most, memory.peak());
  return if_whole(most);
}

std::optional<std::uint64_t> JobUse::gpu_busy_ms() const { return if_whole(gpus_.figure()); }

std::optional<std::uint64_t> JobUse::gpu_memory_kib() const {
  return gpu_busy_ms() ? gpu_memory_kib_ : std::nullopt;
}

std::optional<std::uint64_t> JobUse::energy_millijoules() const { return if_whole(energy_.figure()); }

}  // namespace allot::model
