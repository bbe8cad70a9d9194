#include "simulation/agent.h"

#include "simulation/cluster.h"

namespace allot::simulation {
namespace {

constexpr int kBeatsThatAnAgentWaits = 3;

}  // namespace

Agent::Agent(Cluster& cluster, Machine& machine, Process& process, agent::Attempts::Identity identity)
    : cluster_(cluster),
      world_(cluster.world),
      machine_(machine),
      process_(process),
      attempts_(*this, std::move(identity)),
      allegiance_(cluster.controllers.size()),
      uplinks_(cluster.controllers.size()) {}

Result<> Agent::start() {
  ALLOT_TRY(attempts_.resume());
  tick();
  return {};
}

void Agent::hang_up(bool is_heard) {
  for (const Uplink& uplink : uplinks_) {
    if (uplink.link == nullptr) continue;
    if (!is_heard) uplink.link->sever();
    uplink.link->close(Link::kAgent);
  }
}

void Agent::relay(const pb::Relay& request) {
  pb::AgentMessage message;
  *message.mutable_relay() = request;
  if (welcomed_by_) uplinks_[*welcomed_by_].link->send(Link::kAgent, message.SerializeAsString());
}

void Agent::tick() {
  process_.after(1s, [this] { tick(); });
  for (std::size_t controller = 0; controller < uplinks_.size(); ++controller) {
    Link* const link = uplinks_[controller].link;
    const int silence = link == nullptr ? 0 : link->count_silence(Link::kAgent);
    if (link == nullptr) dial(controller);
    if (silence >= kBeatsThatAnAgentWaits) drop(controller);
    if (silence == 0 && allegiance_.obeys(controller)) read_clock(controller);
  }
}

void Agent::dial(std::size_t controller) {
  if (uplinks_[controller].link != nullptr || !cluster_.controllers[controller].is_running()) return;
  Link* const link = uplinks_[controller].link = cluster_.network.open(machine_.index(), controller);
  if (link == nullptr) return;
  link->attach(Link::kAgent, {&process_, std::bind_front(&Agent::take_frame, this, controller),
                              std::bind_front(&Agent::drop, this, controller)});
  cluster_.controllers[controller].accept(*link, machine_.index(),
                                          [this, controller] { register_with(controller); });
}

void Agent::drop(std::size_t controller) {
  std::exchange(uplinks_[controller].link, nullptr)->close(Link::kAgent);
  leave(controller);
  process_.after(world_.between(10ms, 100ms), [this, controller] { dial(controller); });
}

void Agent::leave(std::size_t controller) {
  uplinks_[controller].is_addressed = false;
  allegiance_.leave(controller);
  if (welcomed_by_ == controller) welcomed_by_.reset();
}

// Until a Welcome comes, any controller that has a Register may be the leader.
bool Agent::is_addressed(std::size_t controller) const {
  return welcomed_by_ ? welcomed_by_ == controller : uplinks_[controller].is_addressed;
}

bool Agent::follow(std::size_t controller, Epoch epoch) {
  if (!allegiance_.follow(controller, epoch)) {
    world_.count("deposed leaders turned away");
    std::exchange(uplinks_[controller].link, nullptr)->close(Link::kAgent);
    leave(controller);
    return false;
  }
  if (welcomed_by_ != controller) welcomed_by_.reset();
  return true;
}

void Agent::register_with(std::size_t controller) {
  pb::AgentMessage message;
  pb::NodeReport& report = *message.mutable_registration()->add_nodes() = attempts_.report();
  report.set_peer_port(1);
  report.mutable_hardware()->set_cpus(kCpusOfANode);
  report.mutable_hardware()->set_memory_mib(kMemoryOfANode);
  if (!world_.has(Flaw::registers_without_epoch)) allegiance_.sign(*message.mutable_registration());
  world_.say(machine_.name(), "sends report {} to c{}, with {} attempts", report.sequence(), controller + 1,
             report.steps_size());
  uplinks_[controller].is_addressed = true;
  uplinks_[controller].link->send(Link::kAgent, message.SerializeAsString());
}

void Agent::take_frame(std::size_t controller, const std::string& frame) {
  pb::ControllerMessage message;
  const bool is_sound = message.ParseFromString(frame);
  ALLOT_ASSERT(is_sound);
  if (message.has_standby()) return leave(controller);
  if (message.has_resync()) {
    if (world_.has(Flaw::registers_without_epoch) || follow(controller, Epoch{message.resync().epoch()}))
      register_with(controller);
  } else if (message.has_welcome()) {
    if (!follow(controller, Epoch{message.welcome().epoch()})) return;
    world_.say(machine_.name(), "is welcomed by c{}, epoch {}", controller + 1, message.welcome().epoch());
    welcomed_by_ = controller;
    read_clock(controller);
    if (!std::exchange(has_policy_, true)) attempts_.recover_unattended();
  } else if (allegiance_.obeys(controller)) {
    take_order(message);
  } else {
    world_.count("messages of a deposed leader ignored");
  }
}

void Agent::take_order(pb::ControllerMessage& message) {
  if (message.has_relay_reply()) cluster_.users.take_reply(message.relay_reply());
  if (message.has_control()) attempts_.control(message.control());
  if (!message.has_launch()) return;
  const std::string label = label_of(message.launch().ref());
  if (const auto taken = attempts_.launch(std::move(*message.mutable_launch()), allegiance_.epoch());
      !taken) {
    world_.say(machine_.name(), "refuses {}: {}", label, taken.error().message);
    world_.count("launches refused");
  }
}

void Agent::read_clock(std::size_t controller) {
  controllers_offset_ = cluster_.controllers[controller].wall_time() - world_.true_time();
}

Result<std::vector<pb::StepRef>> Agent::claims() { return machine_.claims(); }

Result<std::optional<pb::Claim>> Agent::read_claim(const pb::StepRef& ref) {
  if (world_.strikes("claims unreadable for a moment", 20)) return fail("Too many open files");
  return machine_.read_claim(ref);
}

Result<> Agent::remove_claim(const pb::StepRef& ref) {
  machine_.remove_claim(ref);
  return {};
}

Result<std::string> Agent::acquire_step(Purpose purpose) {
  if (world_.strikes("steps that could not be made", purpose == Purpose::launch ? 200 : 5))
    return fail("Cannot allocate memory");
  return machine_.spawn_step();
}

Result<bool> Agent::attach_step(const std::string& step) { return machine_.attach_step(step); }
void Agent::order_step(const std::string& step, pb::StepOrder order) {
  machine_.order_step(step, std::move(order));
}

void Agent::tell_controller(const pb::AgentMessage& message) {
  for (std::size_t controller = 0; controller < uplinks_.size(); ++controller) {
    if (is_addressed(controller)) uplinks_[controller].link->send(Link::kAgent, message.SerializeAsString());
  }
}

void Agent::write_log(log::Level /*level*/, const std::string& text) {
  world_.say(machine_.name(), "logs: {}", text);
}

void Agent::recover_later() {
  process_.after(1s, [this] {
    attempts_.recover_unattended();
    for (std::size_t controller = 0; controller < uplinks_.size(); ++controller) {
      if (is_addressed(controller)) register_with(controller);
    }
  });
}

Time Agent::wall_time() const { return machine_.wall_time(); }

Duration Agent::skew() const {
  return controllers_offset_ ? wall_time() - (world_.true_time() + *controllers_offset_) : 0ms;
}

}  // namespace allot::simulation
