#pragma once

#include "controller/agent_link.h"
#include "controller/leadership.h"
#include "controller/post_office.h"
#include "controller/shared_registry.h"
#include "controller/warm_standby.h"

namespace allot::controller {

// What a controller has besides on PostgreSQL, where it may lead or stand by, and has siblings.
struct Office {
  struct Hooks {
    net::Callback on_news;
    std::function<void(const Error&)> on_failure;
    PostOffice::OnMessage on_guest;
  };

  Office(net::EventLoop& loop, Pipeline& pipeline, const Hooks& hooks)
      : warm(loop),
        line(loop, hooks.on_news, hooks.on_failure),
        registry(line, pipeline, hooks.on_failure),
        post(line, hooks.on_guest) {}

  std::string name;                       // Among the SlurmctldHost lines.
  std::optional<store::Location> tenure;  // While it has the lease, which it has a moment before it leads.
  std::optional<pb::Standby> standby;     // Unless it leads.
  store::Lease::Roll roll;
  std::map<PostOffice::Guest, std::shared_ptr<AgentLink>> guests;

  WarmStandby warm;
  CommonsLine line;
  SharedRegistry registry;
  PostOffice post;
  std::optional<Leadership> leadership;
};

}  // namespace allot::controller
