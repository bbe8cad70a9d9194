#pragma once

#include <functional>
#include <memory>
#include <string>

#include "net/connection.h"
#include "policy.pb.h"

namespace allot::agent {

struct HealthCheckHost {
  std::string node;
  std::string job_socket;  // For the program's own scontrol.
  std::function<bool()> has_jobs;
};

// Runs HealthCheckProgram as the policy says, until the result is destroyed. Null if there is none.
std::unique_ptr<net::Pending> keep_checking_health(net::EventLoop& loop, const pb::NodePolicy& policy,
                                                   HealthCheckHost host);

}  // namespace allot::agent
