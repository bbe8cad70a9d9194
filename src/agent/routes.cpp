#include "agent/routes.h"

#include <algorithm>

#include "agent/edge.h"

namespace allot::agent {

Routes::Routes(net::EventLoop& loop, std::shared_ptr<net::TlsIdentity> identity, const ControllerLink& link,
               Node* node, const RouteSettings& settings)
    : host_{loop, std::move(identity), link, node, settings.beat, RouteLedger(settings.limits)},
      widest_tree_(settings.limits.each_user.connections / 4),  // Or one step alone might pass the limit.
      sweep_timer_(loop) {}

void Routes::set_tree_width(std::size_t width) {
  host_.tree_width = std::max<std::size_t>(std::min(width, widest_tree_), 1);
}

void Routes::admit_client(std::unique_ptr<net::Connection> connection, net::Credentials caller) {
  admit(std::move(connection), {.user = caller.uid});
}

void Routes::admit_agent(std::unique_ptr<net::Connection> connection, const model::Peer& peer) {
  admit(make_edge(host_.loop, std::move(connection), host_.beat), {.agent = peer.name});
}

void Routes::admit(std::unique_ptr<net::Connection> connection, Presenter presenter) {
  const auto place = routes_.emplace(routes_.end());
  *place = std::make_unique<Route>(host_, std::move(connection), std::move(presenter), [this, place] {
    over_.push_back(place);
    if (over_.size() == 1) sweep_timer_.start(Duration::zero(), [this] { sweep(); });
  });
}

void Routes::sweep() {
  for (const List::iterator place : std::exchange(over_, {})) routes_.erase(place);
}

}  // namespace allot::agent
