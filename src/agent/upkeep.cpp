#include "agent/upkeep.h"

#include <algorithm>

#include "base/log.h"
#include "base/text.h"
#include "step/enclosure.h"

namespace allot::agent {
namespace {

constexpr std::chrono::seconds kPatrolInterval{3};

bool is_same(const google::protobuf::MessageLite& one, const google::protobuf::MessageLite& other) {
  return one.SerializeAsString() == other.SerializeAsString();
}

}  // namespace

Upkeep::Upkeep(net::EventLoop& loop, const ControllerClock& clock, std::string spool_path,
               HealthCheckHost host, std::function<void(const pb::NodeFaults&)> on_faults)
    : loop_(loop),
      clock_(clock),
      spool_path_(std::move(spool_path)),
      host_(std::move(host)),
      on_faults_(std::move(on_faults)),
      patrol_timer_(loop) {}

void Upkeep::adopt(const pb::Welcome& welcome) {
  const pb::NodePolicy& policy = welcome.policy();
  const bool is_new = !surroundings_ || !is_same(policy, surroundings_->policy());
  const bool has_new_check = !surroundings_ || !is_same(policy.health(), surroundings_->policy().health());
  if (!surroundings_) surroundings_.emplace();
  *surroundings_->mutable_policy() = policy;
  *surroundings_->mutable_node() = welcome.node();
  if (is_new) set_up_cgroups();
  if (has_new_check) {
    health_check_.reset();
    health_check_ = keep_checking_health(loop_, policy, host_);
  }
  patrol();
}

Result<> Upkeep::check_confinement() const {
  if (!surroundings_) return fail("the controller has not sent the site's policy");
  if (cgroup_failure_.empty() || surroundings_->policy().cgroups().is_optional()) return {};
  return fail("cannot use cgroups: {}", cgroup_failure_);
}

void Upkeep::set_step_fault(const std::string& attempt, std::string fault) {
  step_faults_[attempt] = std::move(fault);
  review();
}

void Upkeep::clear_step_fault(const std::string& attempt) {
  if (step_faults_.erase(attempt) > 0) review();
}

void Upkeep::set_up_cgroups() {
  const auto homes = step::prepare_cgroups(
      surroundings_->policy(), spool_path_,
      [](const std::string& cause) { log::warning("jobs run without this limit: {}", cause); });
  surroundings_->clear_cgroup_homes();
  if (homes) surroundings_->mutable_cgroup_homes()->Add(homes->begin(), homes->end());
  const std::string earlier = std::exchange(cgroup_failure_, homes ? "" : homes.error().message);
  if (!homes && cgroup_failure_ != earlier && surroundings_->policy().cgroups().is_optional()) {
    log::warning("jobs run without cgroups: {}", cgroup_failure_);
  }
}

void Upkeep::patrol() {
  review();
  patrol_timer_.start(kPatrolInterval, [this] {
    if (!check_confinement()) set_up_cgroups();
    patrol();
  });
}

void Upkeep::review() {
  if (!surroundings_) return;
  pb::NodeFaults found;
  for (const auto& [attempt, fault] : step_faults_) found.add_faults(fault);
  for (std::string& fault : devices_.missing(surroundings_->node(), surroundings_->policy())) {
    found.add_faults(std::move(fault));
  }
  if (const auto confined = check_confinement(); !confined) found.add_faults(confined.error().message);
  if (const auto fault = clock_.fault()) found.add_faults(*fault);
  if (faults_ && is_same(found, *faults_)) return;

  if (!found.faults().empty()) {
    log::warning("this node should get no work: {}", join(found.faults(), "; "));
  } else if (faults_) {
    log::info("this node's faults have cleared");
  }
  faults_ = std::move(found);
  on_faults_(*faults_);
}

}  // namespace allot::agent
