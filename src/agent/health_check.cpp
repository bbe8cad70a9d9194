#include "agent/health_check.h"

#include "base/log.h"
#include "step/hook.h"

namespace allot::agent {
namespace {

class HealthCheck final : public net::Pending {
 public:
  HealthCheck(net::EventLoop& loop, const pb::NodePolicy& policy, HealthCheckHost host)
      : loop_(loop),
        policy_(policy.health()),
        host_(std::move(host)),
        hook_{.patterns = {policy_.program()},
              .variables = {"SLURMD_NODENAME=" + host_.node, "SLURM_CLUSTER_NAME=" + policy.cluster(),
                            "ALLOT_SOCKET=" + host_.job_socket},
              .timeout = std::chrono::seconds{policy_.timeout_seconds()}},
        timer_(loop) {
    run();
    if (!policy_.only_at_start() && policy_.interval_seconds() > 0) await_turn();
  }

 private:
  // Turns go by the wall clock, so that a parallel job's nodes are all disturbed at the same moment. CYCLE
  // gives each node its own.
  void await_turn() {
    const Duration interval = std::chrono::seconds{policy_.interval_seconds()};
    const auto length = static_cast<std::uint64_t>(interval.count());
    const std::uint64_t offset = policy_.spread() ? std::hash<std::string>{}(host_.node) % length : 0;
    Duration delay{length - (static_cast<std::uint64_t>(to_ms(wall_clock())) + offset) % length};
    if (delay < interval / 10) delay += interval;  // The timer's clock may run ahead of that one.
    timer_.start(delay, [this] {
      if (host_.has_jobs() ? policy_.when_busy() : policy_.when_idle()) run();
      await_turn();
    });
  }

  void run() {
    if (errand_) return log::warning("HealthCheckProgram misses a turn, for it is still running");
    auto started = step::start_hook(hook_);
    if (!started) return log::error("HealthCheckProgram: {}", started.error().message);
    errand_ = std::move(*started);
    watch_.emplace(loop_, errand_->descriptor(), [this] { hear_verdict(); });
  }

  void hear_verdict() {
    const auto verdict = errand_->verdict();
    if (!verdict) return;
    if (!*verdict) log::warning("HealthCheckProgram: {}", verdict->error().message);
    watch_.reset();
    errand_.reset();
  }

  net::EventLoop& loop_;
  pb::HealthPolicy policy_;
  HealthCheckHost host_;
  step::Hook hook_;
  net::Timer timer_;
  std::optional<step::Errand> errand_;
  std::optional<net::ReadWatch> watch_;
};

}  // namespace

std::unique_ptr<net::Pending> keep_checking_health(net::EventLoop& loop, const pb::NodePolicy& policy,
                                                   HealthCheckHost host) {
  if (policy.health().program().empty()) return nullptr;
  return std::make_unique<HealthCheck>(loop, policy, std::move(host));
}

}  // namespace allot::agent
