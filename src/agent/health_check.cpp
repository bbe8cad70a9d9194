#include "agent/health_check.h"

namespace allot::agent {

std::unique_ptr<net::Pending> keep_checking_health(net::EventLoop& /*loop*/, const pb::NodePolicy& /*policy*/,
                                                   HealthCheckHost /*host*/) {
  return nullptr;
}

}  // namespace allot::agent
