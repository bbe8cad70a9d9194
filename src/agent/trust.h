#pragma once

#include <memory>
#include <string>

#include "agent/controller_link.h"
#include "agent/edges.h"
#include "net/renewal.h"

namespace allot::agent {

// Has this agent's certificate renewed by the leader, and keeps the agents that it has revoked off the edges.
class Trust {
 public:
  Trust(net::EventLoop& loop, std::shared_ptr<net::TlsIdentity> identity, ControllerLink& link, Edges& edges);

  void take(const pb::ControllerMessage& message);  // One from the leader, with ControllerMessage.trust.

 private:
  void ask_for_renewal();

  ControllerLink& link_;
  Edges& edges_;
  net::Renewal renewal_;
};

}  // namespace allot::agent
