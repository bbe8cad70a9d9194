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

}  // namespace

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

bool JobUse::Coverage::is_enough() const { return watched > 0 && watched >= kLeastCoverage * had; }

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
  add_devices(script.devices(), sure_ms(job.start_ms(), job.end_ms()), gpus_of(shares[0]), 1);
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
  add_devices(usage.devices(), sure_ms(step.start_ms(), step.end_ms()), gpus, step.shares_size());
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

void JobUse::add_devices(const pb::DeviceUsage& devices, std::int64_t ms, std::uint64_t gpus, int nodes) {
  const auto cover = [&](Coverage& coverage, double count, std::uint64_t watched) {
    const double had = count * static_cast<double>(ms);
    coverage.had += had;
    coverage.watched += std::min(had, static_cast<double>(watched));
  };
  cover(gpus_, static_cast<double>(gpus), devices.gpu_measured_ms());
  cover(energy_, nodes, devices.energy_measured_ms());
  gpu_busy_ms_ += devices.job_gpu_busy_ms();
  energy_millijoules_ += devices.job_energy_millijoules();
  if (devices.has_gpu_memory_kib())
    gpu_memory_kib_ = std::max(gpu_memory_kib_.value_or(0), devices.gpu_memory_kib());
}

// Steps may be purged before their job. A heterogeneous job numbers them across its components.
std::optional<std::uint64_t> JobUse::if_whole(std::uint64_t figure) const {
  const bool has_all_steps = job_.has_het_id() || numbered_steps_ >= job_.steps_made();
  return job_.has_end_ms() && has_any_ && !lacks_any_ && has_all_steps ? std::optional(figure) : std::nullopt;
}

std::optional<std::uint64_t> JobUse::node_memory_kib() const {
  if (node_memory_.empty()) return memory_kib();
  std::uint64_t most = 0;
  for (const auto& [node, memory] : node_memory_) most = std::max(most, memory.peak());
  return if_whole(most);
}

std::optional<std::uint64_t> JobUse::gpu_busy_ms() const {
  return gpus_.is_enough() ? if_whole(gpu_busy_ms_) : std::nullopt;
}

std::optional<std::uint64_t> JobUse::gpu_memory_kib() const {
  return gpu_busy_ms() ? gpu_memory_kib_ : std::nullopt;
}

std::optional<std::uint64_t> JobUse::energy_millijoules() const {
  return energy_.is_enough() ? if_whole(energy_millijoules_) : std::nullopt;
}

}  // namespace allot::model
