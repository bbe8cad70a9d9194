#include "agent/routes.h"

#include <algorithm>

namespace allot::agent {
namespace {

constexpr std::chrono::seconds kEdgeBeat{5};
constexpr std::size_t kMostKeptConnections = 256;

}  // namespace

Routes::Routes(net::EventLoop& loop, std::shared_ptr<net::TlsIdentity> identity, const ControllerLink& link,
               Node* node, const RouteLedger::Limits& limits)
    : host_{loop,
            std::move(identity),
            link,
            node,
            Edges(loop, kEdgeBeat, std::min(kMostKeptConnections, limits.all_users.connections / 8)),
            RouteLedger(limits)},
      widest_tree_(limits.each_user.connections / 4),  // Or one step alone might pass the limit.
      sweep_timer_(loop) {}

void Routes::set_tree_width(std::size_t width) {
  host_.tree_width = std::max<std::size_t>(std::min(width, widest_tree_), 1);
}

void Routes::admit_client(std::unique_ptr<net::Connection> connection, net::Credentials caller) {
  admit(std::move(connection), {.user = caller.uid});
}

void Routes::admit_agent(std::unique_ptr<net::Connection> connection, const model::Peer& peer) {
  if (const Result<> admitted = host_.edges.check(*connection); !admitted)
    return refusals_.write(log::Level::warning, "refused an agent: " + admitted.error().message);
  host_.edges.adopt_accepted(std::move(connection), [this, name = peer.name](Edges::Edge edge) {
    admit(std::move(edge), {.agent = name});
  });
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
