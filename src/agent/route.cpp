#include "agent/route.h"

#include <algorithm>
#include <unordered_map>

#include "agent/skim.h"
#include "base/log.h"
#include "step/system.h"

namespace allot::agent {
namespace {

constexpr std::size_t kFullQueueBytes = 256 << 10;
constexpr std::chrono::seconds kOpenPatience{60};
constexpr std::chrono::seconds kRefusalLogPause{1};  // So that nobody can fill the disk.

std::string ledger_name(const Presenter& presenter) {
  return presenter.user ? fmt::format("user {}", raw(*presenter.user)) : "agent " + presenter.agent;
}

// As evenly as can be, and keeping neighbours together, since they are likely to share a switch.
std::vector<std::vector<RouteEnds>> share_out(std::vector<RouteEnds> nodes, std::size_t width) {
  std::vector<std::vector<RouteEnds>> subtrees(std::min(width, nodes.size()));
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    subtrees[index * subtrees.size() / nodes.size()].push_back(std::move(nodes[index]));
  }
  return subtrees;
}

}  // namespace

Route::Route(RouteHost& host, std::unique_ptr<net::Connection> upstream, Presenter presenter,
             net::Callback on_over)
    : host_(host),
      upstream_(std::move(upstream)),
      presenter_(std::move(presenter)),
      on_over_(std::move(on_over)),
      entry_(host.ledger, ledger_name(presenter_)),
      open_deadline_(host.loop) {
  upstream_->start({.on_frame = std::bind_front(&Route::take_frame, this),
                    .on_close = [this](const Error& /*cause*/) { take_close(); },
                    .on_bytes = std::bind_front(&Route::take_bytes, this),
                    .on_drained = [this] { take_drain(); }});
  open_deadline_.start(kOpenPatience, [this] { break_off({"the route was not opened in time"}); });
  settle();
}

void Route::take_bytes(std::size_t count) {
  unframed_bytes_ += count;
  settle();
}

void Route::take_frame(std::string_view frame) {
  unframed_bytes_ = 0;
  pb::Downward message;
  if (!is_safe_to_parse(frame) || !step::parse_message(frame, message))
    return break_off(
        {fmt::format("a message is malformed, or has over {} fields", kMostOpeningFields), true});
  if (message.has_open() == is_open_) return break_off({"a route must be opened first, and once", true});
  is_open_ ? pass_down(message, frame) : open(std::move(*message.mutable_open()));
}

void Route::take_close() {
  upstream_.reset();
  open_deadline_.cancel();
  for (const auto& branch : branches_) branch->finish();
  take_relief();
}

void Route::take_drain() {
  for (const auto& branch : branches_) branch->resume();
  settle();
}

void Route::open(pb::OpenRoute request) {
  open_deadline_.cancel();
  const ControllerLink& link = host_.link;
  auto grant =
      check_route(request, presenter_,
                  {host_.identity->self().name, link.controller_key(), link.epoch(), link.clock().now()});
  const RouteEnds ends(request.ends().begin(), request.ends().end());
  if (!grant) return refuse(ends, grant.error());

  is_open_ = true;
  entry_.transfer(ledger_name({Uid{grant->holder_uid()}}));
  request.clear_ends();
  plan_bytes_ = request.ByteSizeLong() + request.grant().grant().size();
  const auto plan = std::make_shared<const RoutePlan>(RoutePlan{std::move(request), std::move(*grant)});
  plan_ = plan;
  grow_branches(plan, ends);
  settle();
  for (const auto& branch : branches_) {
    if (!branch->is_closed()) branch->start();
  }
  take_relief();
}

void Route::refuse(const RouteEnds& ends, const Setback& setback) {
  if (const Time now = wall_clock();
      setback.is_final && abs(now - host_.last_refusal_logged) >= kRefusalLogPause) {
    host_.last_refusal_logged = now;
    log::warning("refused a route from {}: {}", ledger_name(presenter_), setback.cause);
  }
  std::set<std::uint32_t> slots;
  for (const pb::OpenRoute::End& end : ends) slots.insert(end.slot());
  upstream_->send(loss_frame({slots.begin(), slots.end()}, setback));
  upstream_->finish();
}

void Route::grow_branches(const std::shared_ptr<const RoutePlan>& plan, const RouteEnds& ends) {
  RouteEnds here;
  std::vector<RouteEnds> nodes;
  std::unordered_map<std::string_view, std::size_t> places;
  for (const pb::OpenRoute::End& end : ends) {
    const pb::Grant::Slot& slot = plan->slot(end.slot());
    const std::string& node = slot.share().node();
    if (host_.node != nullptr && node == host_.node->name()) {
      here.push_back(end);
    } else if (slot.is_gone()) {
      upstream_->send(loss_frame({end.slot()}, {fmt::format("the step is gone from {}", node), true}));
    } else if (!slot.has_address()) {
      upstream_->send(loss_frame({end.slot()}, {fmt::format("the agent of {} is away", node)}));
    } else {
      const auto [place, is_new] = places.try_emplace(node, nodes.size());
      if (is_new) nodes.emplace_back();
      nodes[place->second].push_back(end);
    }
  }
  // Other nodes first, since they take longer.
  for (auto& subtree : share_out(std::move(nodes), host_.tree_width)) {
    branches_.push_back(
        branch_to_agents(*this, host_.loop, host_.identity, host_.edges, plan, std::move(subtree)));
  }
  for (const pb::OpenRoute::End& end : here) {
    branches_.push_back(branch_to_slot(*this, host_.loop, *host_.node, plan, end));
  }
}

void Route::pass_down(const pb::Downward& message, std::string_view frame) {
  bool is_full = false;
  for (const auto& branch : branches_) {
    if (message.has_slot() && !branch->leads_to(message.slot())) continue;
    branch->send(frame);
    is_full |= branch->queued_bytes() > kFullQueueBytes;
  }
  if (!is_full) return;
  upstream_->pause();
  settle();
}

void Route::pass_up(Branch& from, std::string_view frame) {
  if (!upstream_) return;
  upstream_->send(frame);
  if (upstream_->queued_bytes() <= kFullQueueBytes) return;
  from.pause();
  settle();
}

void Route::take_relief() {
  const bool is_bare = std::ranges::all_of(branches_, [](const auto& branch) { return branch->is_closed(); });
  if (!upstream_) {
    if (is_bare && on_over_) std::exchange(on_over_, nullptr)();
    return;
  }
  const auto is_full = [](const auto& branch) { return branch->queued_bytes() > kFullQueueBytes; };
  if (is_bare) upstream_->finish();
  if (std::ranges::none_of(branches_, is_full)) upstream_->resume();
  settle();
}

void Route::settle() {
  RouteLedger::Load load{1, unframed_bytes_ + (plan_.expired() ? 0 : plan_bytes_)};
  if (upstream_) load.bytes += upstream_->queued_bytes();
  for (const auto& branch : branches_) {
    if (!branch->is_closed()) ++load.connections;
    load.bytes += branch->queued_bytes();
  }
  if (const auto room = entry_.change(load); !room) break_off({room.error().message});
}

void Route::break_off(const Setback& setback) {
  if (!is_open_) return refuse({}, setback);
  for (const auto& branch : branches_) branch->lose_all(setback);
}

}  // namespace allot::agent
