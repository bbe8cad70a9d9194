#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "agent/controller_clock.h"
#include "agent/device_watch.h"
#include "agent/health_check.h"
#include "step.pb.h"

namespace allot::agent {

// Keeps the machine as the site's policy asks, and knows why it should get no work at present.
class Upkeep {
 public:
  // `on_faults` hears of every change, and of the first finding.
  Upkeep(net::EventLoop& loop, const ControllerClock& clock, std::string spool_path, HealthCheckHost host,
         std::function<void(const pb::NodeFaults&)> on_faults);

  void adopt(const pb::Welcome& welcome);

  // Both are empty until a policy has been adopted.
  const std::optional<pb::Surroundings>& surroundings() const { return surroundings_; }
  const std::optional<pb::NodeFaults>& faults() const { return faults_; }

  // Fails if a job started now would escape limits that the site insists on.
  Result<> check_confinement() const;

  void set_step_fault(const std::string& attempt, std::string fault);
  void clear_step_fault(const std::string& attempt);

 private:
  void set_up_cgroups();
  void patrol();
  void review();

  net::EventLoop& loop_;
  const ControllerClock& clock_;
  std::string spool_path_;
  HealthCheckHost host_;
  DeviceWatch devices_;
  std::function<void(const pb::NodeFaults&)> on_faults_;
  std::optional<pb::Surroundings> surroundings_;
  std::optional<pb::NodeFaults> faults_;
  std::string cgroup_failure_;
  std::map<std::string, std::string> step_faults_;
  std::unique_ptr<net::Pending> health_check_;
  net::Timer patrol_timer_;
};

}  // namespace allot::agent
