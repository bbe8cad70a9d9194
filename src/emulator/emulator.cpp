#include "emulator/emulator.h"

#include <algorithm>

#include "base/log.h"

namespace allot::emulator {
namespace {

constexpr Duration kBriefestLongestPause{100};
constexpr std::size_t kCausesLogged = 20;

// Returns whether it has changed.
bool take_sizes(Node& node, const pb::NodeSpec& spec) {
  const std::tuple sizes{spec.cpus(), spec.memory_mib(), spec.tmp_disk_mib()};
  auto own = std::tie(node.cpus, node.memory_mib, node.tmp_disk_mib);
  if (own == sizes) return false;
  own = sizes;
  return true;
}

}  // namespace

Emulator::Emulator(net::EventLoop& loop, const std::string& boot_id)
    : loop_(loop),
      fleet_(loop, boot_id,
             [this](const Node& node, const Claim& claim) { links_[node.link].tell(node, claim); }),
      commons_{fleet_, [this](std::string_view cause) { take_news(cause); }} {}

void Emulator::start(std::span<const pb::NodeSpec> nodes, std::size_t connections,
                     const net::Uplink::Dial& dial) {
  connections = std::max<std::size_t>(std::min(connections, nodes.size()), 1);
  while (links_.size() < connections) links_.emplace_back(loop_, dial, commons_);
  for (std::size_t index = 0; index < nodes.size(); ++index)
    add(nodes[index], index * connections / nodes.size());
  // A few links can afford to dial often. A crowd of them behaves as real agents do.
  const Duration longest_pause =
      std::clamp(Duration{connections}, kBriefestLongestPause, net::Uplink::kLongestPause);
  for (Link& link : links_) link.start(longest_pause);
}

Node& Emulator::add(const pb::NodeSpec& spec, std::size_t link) {
  Node& node = fleet_.add(spec.name());
  node.link = link;
  take_sizes(node, spec);
  links_[link].add(node);
  return node;
}

void Emulator::reconfigure(std::span<const pb::NodeSpec> nodes) {
  std::set<std::size_t> changed;
  for (const pb::NodeSpec& spec : nodes) {
    Node* const node = fleet_.find(spec.name());
    if (node == nullptr) {
      changed.insert(add(spec, fleet_.size() % links_.size()).link);
    } else if (take_sizes(*node, spec)) {
      changed.insert(node->link);
    }
  }
  for (const std::size_t link : changed) links_[link].register_nodes();
}

void Emulator::take_news(std::string_view cause) {
  if (commons_.connected == links_.size()) {
    causes_.clear();
    log::info("{} nodes have registered over {} connections, in epoch {}", fleet_.size(), links_.size(),
              raw(commons_.epoch));
  } else if (!cause.empty() && causes_.size() < kCausesLogged && !causes_.contains(cause)) {
    causes_.emplace(cause);
    log::warning("no link to the controller, trying again: {}", cause);
  }
}

std::string Emulator::report() const {
  const Counts& counts = fleet_.counts();
  return fmt::format(R"({{"nodes":{},"connections":{},"connected":{},"launched":{},"running":{},"ended":{},)"
                     R"("forgotten":{},"launched_twice":{}}})"
                     "\n",
                     fleet_.size(), links_.size(), commons_.connected, counts.launched,
                     counts.launched - counts.ended, counts.ended, counts.forgotten, counts.launched_twice);
}

}  // namespace allot::emulator
