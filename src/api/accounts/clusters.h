#pragma once

#include <chrono>
#include <map>
#include <string>
#include <vector>

#include "api/accounts/records.h"

namespace allot::api::accounts {

// The controller that leads a cluster.
struct Leader {
  std::string host;
  std::string port = "0";
  std::string sibling;  // The cluster's name, unless it is the one that was asked.
};

// By the names of their clusters, from a ClusterView that has the settings.
std::map<std::string, Leader> leaders_in(const pb::Reply& reply);

struct Machine {
  std::vector<std::string> nodes;
  model::TresTotals tres;  // cpu, mem and node.
};

Result<Machine> ask_for_machine(const Ask& ask, const Leader& leader);

// The controller is its own database daemon.
struct Ping {
  std::string cluster;
  std::string host;
  std::chrono::microseconds latency{};
};

Result<Ping> ping(const Ask& ask);

extern const Shape<Ping> kPingReply;

}  // namespace allot::api::accounts
