#include "step/device_meter.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cmath>

#include "model/node_devices.h"
#include "step/gauges/nvml_library.h"

namespace allot::step {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds kSamplerDelay{100};  // So that it costs a start nothing.
constexpr milliseconds kShortestSamplePause{200};
constexpr std::chrono::seconds kLongestSamplePause{60};  // A RAPL counter can come round in five minutes.
constexpr int kLeastSamples = 50;
constexpr std::chrono::seconds kSampleLateness{5};
constexpr unsigned kHungSamplerSeconds = 120;
constexpr std::uint64_t kGaugesOfAJob = 1 << 16;

// One packet from the errand, which is a copy of this very program.
struct Sample {
  std::size_t gauge = 0;
  Reading reading;
};

const pb::NodeShare& metered_share(const pb::StepOrder& order) {
  return order.has_tasks() ? order.launch().step_share() : order.launch().job_share();
}

// A GPU tells only of its last moment, so a young step is sampled more often than the site asks.
milliseconds sample_pause(const pb::NodePolicy& policy, Clock::duration age) {
  std::chrono::seconds longest = kLongestSamplePause;
  for (const std::uint32_t seconds : {policy.sampling_seconds(), policy.energy_seconds()}) {
    if (seconds != 0) longest = std::min(longest, std::chrono::seconds{seconds});
  }
  return std::clamp<milliseconds>(std::chrono::floor<milliseconds>(age / kLeastSamples), kShortestSamplePause,
                                  longest);
}

Instrument instrument_for(const pb::Surroundings& surroundings, std::optional<std::uint32_t> gpu) {
  if (!gpu) return energy_instrument(surroundings.policy().energy_source(), "");
  const model::AcceleratorTable table = model::accelerator_table(surroundings.policy());
  for (const model::NodeDevice& device : model::node_devices(surroundings.node(), table, "")) {
    if (device.kind->name() == "gpu" && device.index == *gpu)
      return gpu_instrument(device.files, kNvmlLibrary, "");
  }
  return nullptr;
}

void send_samples(const Errand::Link& link, const std::vector<Instrument>& instruments) {
  for (std::size_t gauge = 0; gauge < instruments.size(); ++gauge) {
    const auto reading = instruments[gauge] ? instruments[gauge](Clock::now()) : std::nullopt;
    if (!reading) continue;
    const Sample sample{gauge, *reading};
    send(link.descriptor(), &sample, sizeof sample, MSG_NOSIGNAL);
  }
}

std::uint64_t rounded(double amount) { return static_cast<std::uint64_t>(std::llround(amount)); }

}  // namespace

DeviceMeter::DeviceMeter(const pb::StepOrder& order, const Spool& spool) : order_(order), spool_(spool) {
  const pb::NodePolicy& policy = order.surroundings().policy();
  if (order.tasks().spec().has_transfer()) return;
  if (policy.energy_source() != pb::NodePolicy::NO_ENERGY)
    gauges_.push_back({std::nullopt, Integral(began_)});
  for (const pb::GresShare& gres : metered_share(order).gres()) {
    if (gres.name() != "gpu" || policy.skips_gpu_use() || policy.sampling_seconds() == 0) continue;
    for (const std::uint32_t index : gres.indexes()) gauges_.push_back({index, Integral(began_)});
  }
  if (!gauges_.empty()) start_at_ = began_ + kSamplerDelay;
}

void DeviceMeter::watch(Poller& poller, bool is_suspended) {
  poller.wake_by(start_at_);
  if (sampler_) poller.on_readable(sampler_->descriptor(), [=, this] { take_readings(is_suspended); });
}

void DeviceMeter::advance() {
  if (start_at_ != kNoDeadline && Clock::now() >= start_at_) start();
}

// If any of this fails, nothing is measured.
void DeviceMeter::start() {
  start_at_ = kNoDeadline;
  locks_ = spool_.open_gauge_locks();
  if (!locks_) return;
  auto started = Errand::start_aside([this](const Errand::Link& link) -> Result<> {
    alarm(kHungSamplerSeconds);
    std::vector<Instrument> instruments;
    instruments.reserve(gauges_.size());
    for (const Gauge& gauge : gauges_)
      instruments.push_back(instrument_for(order_.surroundings(), gauge.gpu));
    while (std::ranges::any_of(instruments, [](const Instrument& each) { return each != nullptr; })) {
      alarm(kHungSamplerSeconds);
      send_samples(link, instruments);
      const milliseconds pause = sample_pause(order_.surroundings().policy(), Clock::now() - began_);
      if (link.await_stop(static_cast<int>(pause.count()))) break;
    }
    return {};
  });
  if (!started) return;
  sampler_ = std::move(*started);
  for (Gauge& gauge : gauges_) claim_for_job(gauge, began_);
}

// The job's steps on this node share one byte of the file for each gauge. The kernel frees it if one dies.
void DeviceMeter::claim_for_job(Gauge& gauge, Instant since) {
  if (gauge.for_job) return;
  const std::uint64_t job = order_.launch().ref().job_key() % (INT64_MAX / kGaugesOfAJob);
  const auto place = static_cast<off_t>(job * kGaugesOfAJob + (gauge.gpu ? *gauge.gpu + 1 : 0));
  const struct flock byte{.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = place, .l_len = 1};
  if (fcntl(locks_.get(), F_SETLK, &byte) == 0) gauge.for_job.emplace(since);
}

void DeviceMeter::take_readings(bool is_suspended) {
  while (sampler_) {
    Sample sample;
    const ssize_t count = recv(sampler_->descriptor(), &sample, sizeof sample, MSG_DONTWAIT);
    if (count < 0 && errno == EAGAIN) return;
    // Once it has ended, another step must be free to count for the job.
    if (count != sizeof sample || sample.gauge >= gauges_.size()) return stop();

    const Instant now = Clock::now();
    const milliseconds reach = sample_pause(order_.surroundings().policy(), now - began_) + kSampleLateness;
    Gauge& gauge = gauges_[sample.gauge];
    const double rate = is_suspended && !gauge.gpu ? 0 : sample.reading.rate;
    claim_for_job(gauge, now);
    gauge.own.add(now, rate, reach);
    if (gauge.for_job) gauge.for_job->add(now, rate, reach);
    gpu_memory_kib_ = std::max(gpu_memory_kib_, sample.reading.memory_kib);
  }
}

void DeviceMeter::stop() {
  stopped_ = std::min(stopped_, Clock::now());
  start_at_ = kNoDeadline;
  sampler_.reset();
  locks_.reset();
}

void DeviceMeter::report(pb::StepResult& result) const {
  const double node_cpus = std::max(order_.surroundings().node().cpus(), 1U);
  const auto part_of_node = [&](const pb::NodeShare& share) {
    return std::min(share.cpus() / node_cpus, 1.0);
  };
  for (const Gauge& gauge : gauges_) {
    const Instant now = std::min(stopped_, Clock::now());
    const Integral::Sum own = gauge.own.sum_at(now);
    if (own.watched_ms == 0) continue;
    const Integral::Sum for_job = gauge.for_job ? gauge.for_job->sum_at(now) : Integral::Sum{};
    pb::DeviceUsage& usage = *result.mutable_devices();
    if (gauge.gpu) {
      usage.set_gpu_busy_ms(usage.gpu_busy_ms() + rounded(own.amount));
      usage.set_gpu_measured_ms(usage.gpu_measured_ms() + rounded(own.watched_ms));
      if (for_job.watched_ms > 0)
        usage.set_job_gpu_busy_ms(usage.job_gpu_busy_ms() + rounded(for_job.amount));
      if (gpu_memory_kib_) usage.set_gpu_memory_kib(*gpu_memory_kib_);
    } else {
      usage.set_energy_millijoules(rounded(own.amount * part_of_node(metered_share(order_))));
      usage.set_energy_measured_ms(rounded(own.watched_ms));
      if (for_job.watched_ms > 0)
        usage.set_job_energy_millijoules(rounded(for_job.amount * part_of_node(order_.launch().job_share())));
    }
  }
}

}  // namespace allot::step
