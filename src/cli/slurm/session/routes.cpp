#include "cli/slurm/session/routes.h"

#include <algorithm>

#include "base/limits.h"
#include "base/version.h"
#include "model/step.h"

namespace allot::cli::session {
namespace {

constexpr std::chrono::milliseconds kFirstMendingPause{20};
constexpr std::chrono::milliseconds kLongestMendingPause{2000};

std::uint32_t window_for(std::size_t slots) {
  constexpr std::size_t kInAll = 32 * limits::kMiB;
  constexpr std::size_t kLeast = 4096;
  return static_cast<std::uint32_t>(std::clamp(kInAll / slots, kLeast, limits::kMiB));
}

// The controller has spoken, and another request would fare no better.
bool denies_step(Fault fault) {
  return fault == Fault::invalid_job_id || fault == Fault::job_already_done || fault == Fault::job_finished ||
         fault == Fault::job_not_running || fault == Fault::job_pending || fault == Fault::access_denied ||
         fault == Fault::incompatible_version;
}

}  // namespace

Result<Ticket> Ticket::read(const pb::StepTicket& sent) {
  Ticket ticket{.job_id = sent.job_id(), .step = sent.step(), .sealed = sent.grant()};
  const pb::Grant& grant = ticket.grant;
  const auto is_sound = [&](const pb::Grant::Slot& slot) {
    return slot.part() < static_cast<std::uint32_t>(grant.parts_size()) &&
           std::ranges::all_of(
               slot.share().ranks(), [&](std::uint32_t rank) { return rank < grant.tasks(); });
  };
  if (!ticket.grant.ParseFromString(ticket.sealed.grant()) || grant.slots().empty() ||
      !std::ranges::all_of(grant.slots(), is_sound)) {
    return fail(Fault::invalid_grant, "the controller's grant cannot be read");
  }
  return ticket;
}

std::string Ticket::label() const { return fmt::format("{}.{}", job_id, model::step_name(step)); }

pb::Request grant_query(std::uint32_t job_id, std::uint32_t step, pb::Grant::Right right) {
  pb::Request request;
  pb::GrantQuery& query = *request.mutable_grant_query();
  query.set_job_id(job_id);
  query.set_step(step);
  query.set_right(right);
  return request;
}

Routes::Routes(const Ticket& ticket, std::vector<pb::TaskSpec> specs)
    : ticket_(ticket),
      specs_(std::move(specs)),
      slots_(ticket.grant.slots().size()),
      open_slots_(slots_.size()) {
  for (std::uint32_t index = 0; index < slots_.size(); ++index) {
    if (ticket.grant.slots(static_cast<int>(index)).is_gone()) lose(index, "its part of the step is over");
  }
  open_route(ticket.sealed);
}

// To every open slot that has none.
void Routes::open_route(const pb::SignedGrant& grant) {
  pb::Downward first;
  pb::OpenRoute& open = *first.mutable_open();
  bool all_were_reached = true;
  for (std::uint32_t index = 0; index < slots_.size(); ++index) {
    if (!slots_[index].is_open || slots_[index].route != nullptr) continue;
    pb::OpenRoute::End& end = *open.add_ends();
    end.set_slot(index);
    end.set_received(slots_[index].received);
    all_were_reached &= slots_[index].was_reached;
  }
  if (open.ends().empty()) return;
  auto channel = Channel::open(client_.socket_path() + "-steps");
  if (!channel) {
    for (const pb::OpenRoute::End& end : open.ends()) cut_off(end.slot(), channel.error().message);
    return;
  }
  open.set_version(kRouteVersion);
  *open.mutable_grant() = grant;
  open.set_window_bytes(window_for(slots_.size()));
  if (!all_were_reached) open.mutable_specs()->Add(specs_.begin(), specs_.end());

  Route& route = routes_.emplace_back(Route{std::move(*channel), static_cast<std::size_t>(open.ends_size())});
  route.channel.queue(first.SerializeAsString());
  for (const pb::OpenRoute::End& end : open.ends()) {
    Slot& slot = slots_[end.slot()];
    slot.route = &route;
    if (slot.acknowledged > 0) acknowledge(end.slot(), slot.acknowledged);
    // A step knows an observer only by its connection, so one that comes again starts afresh.
    if (ticket_.grant.right() != pb::Grant::RUN) slot.input_sent = slot.input_taken = 0;
  }
  if (ticket_.grant.right() == pb::Grant::RUN) repeat_orders(route);
}

void Routes::repeat_orders(Route& route) {
  for (const Order& order : orders_) {
    if (!order.slot || slots_[*order.slot].route == &route) route.channel.queue(order.frame);
  }
}

void Routes::send(std::optional<std::uint32_t> slot, pb::TaskOrder order) {
  const std::size_t input = order.input().size();
  pb::Downward frame;
  order.set_number(++orders_sent_);
  *frame.mutable_order() = std::move(order);
  if (slot) frame.set_slot(*slot);
  Order held{orders_sent_, slot, frame.SerializeAsString()};
  if (slot) {
    slots_[*slot].input_sent += input;
    if (Route* route = slots_[*slot].route) route->channel.queue(held.frame);
  } else {
    for (Slot& each : slots_) each.input_sent += input;
    for (Route& route : routes_) route.channel.queue(held.frame);
  }
  if (ticket_.grant.right() == pb::Grant::RUN) orders_.push_back(std::move(held));
}

std::uint64_t Routes::input_in_flight() const {
  std::uint64_t most = 0;
  for (const Slot& slot : slots_) {
    if (slot.is_open && !slot.has_finished && slot.input_sent > slot.input_taken)
      most = std::max(most, slot.input_sent - slot.input_taken);
  }
  return most;
}

void Routes::acknowledge(std::uint32_t slot, std::uint64_t event) {
  slots_[slot].acknowledged = event;
  if (!std::exchange(slots_[slot].owes_acknowledgement, true)) to_acknowledge_.push_back(slot);
}

bool Routes::lose_node(const std::string& node) {
  const std::size_t open_before = open_slots_;
  for (std::uint32_t index = 0; index < slots_.size(); ++index) {
    if (ticket_.grant.slots(static_cast<int>(index)).share().node() == node)
      lose(index, "the node has failed");
  }
  if (open_slots_ == open_before) return false;
  for (Route& route : routes_) drop_route(route, "a node has failed");
  return true;
}

void Routes::flush() {
  for (const std::uint32_t index : std::exchange(to_acknowledge_, {})) {
    Slot& slot = slots_[index];
    slot.owes_acknowledgement = false;
    if (slot.route != nullptr) {
      pb::Downward frame;
      frame.set_slot(index);
      frame.set_acknowledged(slot.acknowledged);
      slot.route->channel.queue(frame.SerializeAsString());
    }
    // Should this acknowledgement go astray, the slot ends when its client does.
    if (slot.has_finished && slot.acknowledged == slot.received) close(slot);
  }
  // A route that cannot be written is given up once it has been read to its end.
  routes_.remove_if([](Route& route) {
    const bool is_alive = route.channel.flush();
    return route.slots == 0 && (!is_alive || !route.channel.has_unsent());
  });
}

void Routes::prepare(Poller& poller) {
  flush();
  for (const Route& route : routes_) route.channel.prepare(poller);
  client_.prepare(poller);
  poller.wake_by(news_.empty() ? mend_at_ : Deadline{});
}

std::vector<pb::Upward> Routes::advance() {
  routes_.remove_if([&](Route& route) {
    const auto read = read_route(route);
    if (!read) drop_route(route, read.error().message);
    return !read;
  });
  if (SteadyClock::now() >= mend_at_) {
    mend_at_ = kNoDeadline;
    client_.start(grant_query(ticket_.job_id, ticket_.step, ticket_.grant.right()));
  }
  if (const auto reply = client_.advance()) mend(*reply);
  forget_delivered_orders();
  return std::exchange(news_, {});
}

Result<> Routes::read_route(Route& route) {
  if (!route.channel.receive()) return fail("the agent closed the connection");
  for (;;) {
    ALLOT_ASSIGN(const auto bytes, route.channel.next());
    if (!bytes) return {};
    pb::Upward upward;
    if (!upward.ParseFromArray(bytes->data(), static_cast<int>(bytes->size())))
      return fail("the agent sent what cannot be read");
    take(route, std::move(upward));
  }
}

void Routes::take(Route& route, pb::Upward upward) {
  if (upward.has_loss()) return take_loss(route, upward.loss());
  if (upward.slot() >= slots_.size() || slots_[upward.slot()].route != &route) return;
  Slot& slot = slots_[upward.slot()];
  slot.was_reached = true;
  if (upward.has_event()) return take_event(std::move(upward));
  if (upward.has_usage()) {
    close(slot);
    news_.push_back(std::move(upward));
  } else if (upward.has_progress()) {
    pause_ = {};
    slot.last_order = upward.progress().last_order();
    slot.input_taken = upward.progress().input_bytes();
  }
}

void Routes::take_event(pb::Upward upward) {
  Slot& slot = slots_[upward.slot()];
  if (upward.event().number() <= slot.received || slot.has_finished) return;
  slot.received = upward.event().number();
  slot.has_finished = upward.event().has_finished();
  news_.push_back(std::move(upward));
}

void Routes::take_loss(Route& route, const pb::Upward::Loss& loss) {
  for (std::uint32_t at = 0; at < (loss.slots().empty() ? slots_.size() : loss.slots().size()); ++at) {
    const std::uint32_t index = loss.slots().empty() ? at : loss.slots(static_cast<int>(at));
    if (index >= slots_.size() || slots_[index].route != &route) continue;
    if (loss.is_final() || loss.has_result()) {
      lose(index, loss.cause(), loss.has_result() ? &loss.result() : nullptr);
    } else {
      cut_off(index, loss.cause());
    }
  }
}

void Routes::drop_route(Route& route, const std::string& cause) {
  for (std::uint32_t index = 0; index < slots_.size(); ++index) {
    if (slots_[index].route == &route) cut_off(index, cause);
  }
}

void Routes::cut_off(std::uint32_t index, const std::string& cause) {
  if (ticket_.grant.right() == pb::Grant::MEASURE) return lose(index, cause);
  if (Route* route = std::exchange(slots_[index].route, nullptr)) --route->slots;
  plan_mending();
}

void Routes::lose(std::uint32_t index, const std::string& cause, const pb::StepResult* result) {
  Slot& slot = slots_[index];
  if (!slot.is_open) return;
  close(slot);
  if (slot.has_finished) return;
  pb::Upward& upward = news_.emplace_back();
  upward.set_slot(index);
  upward.mutable_loss()->set_cause(cause);
  if (result != nullptr) *upward.mutable_loss()->mutable_result() = *result;
}

void Routes::close(Slot& slot) {
  if (Route* route = std::exchange(slot.route, nullptr)) --route->slots;
  if (std::exchange(slot.is_open, false)) --open_slots_;
}

void Routes::plan_mending() {
  if (mend_at_ != kNoDeadline || client_.is_calling()) return;
  mend_at_ = SteadyClock::now() + pause_;
  pause_ = std::clamp(pause_ * 2, kFirstMendingPause, kLongestMendingPause);
}

void Routes::mend(const Result<pb::Reply>& reply) {
  const Result<Ticket> fresh = reply ? Ticket::read(reply->step_ticket()) : Failed(reply.error());
  if (!fresh && !denies_step(fresh.error().fault)) return plan_mending();
  // A requeued job uses its step numbers again.
  const bool is_same = fresh && fresh->grant.slots_size() == ticket_.grant.slots_size() &&
                       fresh->grant.slots(0).ref().attempt() == ticket_.grant.slots(0).ref().attempt();
  for (std::uint32_t index = 0; index < slots_.size(); ++index) {
    if (slots_[index].route == nullptr && (!is_same || fresh->grant.slots(static_cast<int>(index)).is_gone()))
      lose(index, "its part of the step ended while it was out of reach");
  }
  if (is_same) open_route(fresh->sealed);
}

void Routes::forget_delivered_orders() {
  if (orders_.empty()) return;
  const auto delivered_to = [](const Slot& slot) {
    return slot.is_open && !slot.has_finished ? slot.last_order : UINT64_MAX;
  };
  std::uint64_t to_all = UINT64_MAX;
  for (const Slot& slot : slots_) to_all = std::min(to_all, delivered_to(slot));
  std::erase_if(orders_, [&](const Order& order) {
    return order.number <= (order.slot ? delivered_to(slots_[*order.slot]) : to_all);
  });
}

}  // namespace allot::cli::session
