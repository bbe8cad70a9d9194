// Agents' connections: registration, heartbeats and results.

#include <algorithm>

#include <absl/container/flat_hash_set.h>

#include "base/version.h"
#include "controller/controller.h"
#include "model/report_sizes.h"
#include "model/selector.h"

namespace allot::controller {
namespace {

// Silence is counted in sweeps and not by the clock, so that a controller that was itself stalled blames
// no node.
constexpr int kSweepsOfSilence = 3;
constexpr Duration kShortestHeartbeat{250};
constexpr Duration kLongestHeartbeat{10'000};

// See agent/reconcile/allegiance.h for why it names the epoch.
pb::ControllerMessage resync_for(Epoch epoch) {
  pb::ControllerMessage message;
  message.mutable_resync()->set_epoch(raw(epoch));
  return message;
}

}  // namespace

Duration Controller::heartbeat_interval() const {
  const Duration timeout = settings().agent_timeout;
  if (timeout == Duration{0}) return kLongestHeartbeat;
  return std::clamp(timeout / (kSweepsOfSilence + 1), kShortestHeartbeat, kLongestHeartbeat);
}

void Controller::accept(std::unique_ptr<net::Connection> connection, model::Peer peer) {
  const auto link = std::make_shared<AgentLink>(loop_, directory_, std::move(connection), std::move(peer),
                                                std::bind_front(&Controller::on_step_report, this));
  if (!trust_.seat(*link)) return;
  links_.insert(link);
  const std::weak_ptr<AgentLink> weak = link;
  link->connection().start(
      {.on_frame = [this, weak](std::string_view frame) { on_message(weak.lock(), frame); },
       .on_close = [this, weak](const Error& cause) { drop(weak.lock(), {}, cause.message); }});
}

void Controller::on_message(const Link& link, std::string_view frame) {
  pb::AgentMessage message;
  if (!message.ParseFromArray(frame.data(), static_cast<int>(frame.size())))
    return drop(link, {}, "it sent an unreadable message");
  if (const Result<> fits = model::check_sizes(message); !fits) return refuse(*link, fits.error());
  if (message.has_registration()) return on_registration(link, message.registration());
  if (!link->is_welcomed && !(link->is_put_off && message.has_heartbeat())) return;
  link->silent_sweeps = 0;

  const std::string& name = link->peer().name;
  const auto speaks_for = [&](const std::string& node) {
    const auto found = node_links_.find(node);
    return found != node_links_.end() && found->second == link;
  };
  if (message.has_relay()) {
    on_relay(link, *message.mutable_relay());
  } else if (message.has_abandon_stream()) {
    abandon(*link, message.abandon_stream(), true);
  } else if (message.has_step_ended() || message.has_step_ready()) {
    const pb::StepEnded& news = message.has_step_ended() ? message.step_ended() : message.step_ready();
    if (speaks_for(news.node())) on_step_report(news.node(), news.report());
  } else if (message.has_faults()) {
    if (!speaks_for(name) || writable_core() == nullptr) return;
    writable_core()->faults_changed(name, message.faults(), pipeline_.now());
    pipeline_.nudge();
  } else if (message.has_renewal()) {
    trust_.answer_renewal(*link);
  } else if (message.has_heartbeat()) {
    if (speaks_for(name)) pipeline_.core()->node_loaded(name, message.heartbeat().load());
    pb::ControllerMessage answer;
    answer.mutable_heartbeat()->set_now_ms(to_ms(wall_clock()));
    link->send(answer);
  }
}

pb::Welcome Controller::welcome_for(const model::Peer& peer) {
  pb::Welcome welcome;
  welcome.set_version(kProtocolVersion);
  welcome.set_epoch(raw(epoch_));
  welcome.set_heartbeat_ms(static_cast<std::uint32_t>(heartbeat_interval().count()));
  welcome.set_now_ms(to_ms(wall_clock()));
  *welcome.mutable_policy() = settings().node_policy;
  const core::Core* core = pipeline_.core();
  if (const pb::NodeSpec* spec = core == nullptr ? nullptr : core->spec_of(peer.name))
    *welcome.mutable_node() = *spec;
  return welcome;
}

void Controller::on_registration(const Link& link, const pb::Register& registration) {
  const model::Peer& peer = link->peer();
  if (!is_served_version(registration.version())) {
    return refuse(*link,
                  fail(Fault::incompatible_version, "the agent speaks version {} and the controller {}",
                       registration.version(), kProtocolVersion)
                      .value());
  }
  if (peer.role == model::CertificateRole::controller) {
    return refuse(
        *link, fail(Fault::access_denied, "an agent needs a compute, submit or admin certificate").value());
  }
  for (const pb::NodeReport& node : registration.nodes()) {
    if (node.name() == peer.name || peer.role == model::CertificateRole::admin) continue;
    return refuse(
        *link,
        fail(Fault::access_denied, "the certificate is for {}, not {:.80}", peer.name, node.name()).value());
  }
  link->version = registration.version();
  if (is_standing_by()) return put_off(*link);
  if (const Result<> admitted = trust_.check(*link); !admitted) return refuse(*link, admitted.error());
  if (registration.version() == 1) trust_.warn_if_due(*link);
  if (registration.has_epoch() && Epoch{registration.epoch()} != epoch_)
    return link->send(resync_for(epoch_));
  const auto is_overtaken = std::bind_front(&core::Core::is_overtaken, writable_core());
  if (writable_core() != nullptr && std::ranges::any_of(registration.nodes(), is_overtaken))
    return drop(link, {}, "it has connected again");
  link->is_welcomed = true;
  link->is_put_off = false;
  link->set_keeps_content(registration.keeps_content());
  link->silent_sweeps = 0;
  pb::ControllerMessage message;
  *message.mutable_welcome() = welcome_for(peer);
  message.set_trust(trust_.news());
  link->send(message);

  if (writable_core() == nullptr) return;  // It is asked again when the controller takes charge.
  for (const pb::NodeReport& node : registration.nodes()) {
    const Link earlier = std::exchange(node_links_[node.name()], link);
    if (earlier != link) {
      link->nodes.push_back(node.name());
      order_gate_.close(*writable_core(), node.name());
    }
    if (earlier && earlier != link) drop(earlier, {}, "it has connected again");
    log::debug("node {} has registered", node.name());
    writable_core()->node_registered(node, pipeline_.now());
  }
  pipeline_.nudge();
}

void Controller::on_step_report(const std::string& node, const pb::StepReport& report) {
  if (writable_core() == nullptr) return;
  writable_core()->step_reported(node, report, pipeline_.now());
  pipeline_.nudge();
}

void Controller::refuse(AgentLink& link, const Error& cause) {
  refused_agents_.write(log::Level::warning,
                        fmt::format("refusing agent {}: {}", link.peer().name, cause.message));
  link.is_welcomed = link.is_put_off = false;
  pb::ControllerMessage message;
  *message.mutable_refusal() = model::to_failure(cause);
  link.send(message);
  link.connection().finish();
}

void Controller::drop(const Link& link, Duration silence, std::string_view cause) {
  const std::string& name = link->peer().name;
  lost_agents_.write(log::Level::info, fmt::format("lost agent {}: {}", name, cause));
  abandon_all(*link);
  const Time now = pipeline_.now();
  for (const std::string& node : std::exchange(link->nodes, {})) {
    const auto found = node_links_.find(node);
    if (found == node_links_.end() || found->second != link) continue;
    node_links_.erase(found);
    pipeline_.core()->node_disconnected(node, now - silence, now);
    pipeline_.nudge();
  }
  links_.erase(link);
}

void Controller::resync_all() {
  const pb::ControllerMessage message = resync_for(epoch_);
  for (const Link& link : links_) {
    link->silent_sweeps = 0;
    if (link->is_welcomed || link->is_put_off) link->send(message);
  }
}

// By name, so that one certificate cannot pass for a crowd.
std::size_t Controller::count_live_agents() const {
  absl::flat_hash_set<std::string_view> names;
  for (const Link& link : links_) {
    if ((link->is_welcomed || link->is_put_off) && link->silent_sweeps < kSweepsOfSilence)
      names.insert(link->peer().name);
  }
  return names.size();
}

void Controller::sweep_for_silence() {
  const Duration interval = heartbeat_interval();
  std::vector<Link> silent;
  for (const Link& link : links_) {
    if (++link->silent_sweeps > kSweepsOfSilence) silent.push_back(link);
  }
  for (const Link& link : silent) drop(link, kSweepsOfSilence * interval, "it sends no heartbeats");
  if (office_) compare_audiences(count_live_agents());
  sweep_timer_.start(interval, [this] { sweep_for_silence(); });
}

}  // namespace allot::controller
