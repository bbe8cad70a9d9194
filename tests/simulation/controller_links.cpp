// A controller's links to agents.

#include <algorithm>

#include "simulation/cluster.h"

namespace allot::simulation {

void Controller::accept(Link& link, std::size_t machine, Action accepted) {
  process_.take_input([this, &link, machine, accepted = std::move(accepted)] {
    if (!link.is_open(Link::kAgent)) return;
    link.attach(Link::kController,
                {&process_, [this, &link](const std::string& frame) { take_frame(link, frame); },
                 [this, &link] { drop(link, 0s); }});
    peers_.push_back({&link, cluster_.machines[machine].name()});
    accepted();
  });
}

void Controller::take_frame(Link& link, const std::string& frame) {
  pb::AgentMessage message;
  const bool is_sound = message.ParseFromString(frame);
  ALLOT_ASSERT(is_sound);
  Peer& peer = peer_on(link);
  if (message.has_registration()) return take_registration(peer, message.registration());
  if (!peer.is_welcomed) return;
  if (message.has_relay()) return take_request(link, message.relay());
  if (term_->node_links[peer.node] != &link) return;
  const pb::StepEnded& news = message.has_step_ended() ? message.step_ended() : message.step_ready();
  world_.say(name_, "hears that {} {} on {}", label_of(news.report().ref()),
             message.has_step_ended() ? "has ended" : "is ready", peer.node);
  term_->core.step_reported(peer.node, news.report(), now());
  nudge();
}

void Controller::take_registration(Peer& peer, const pb::Register& registration) {
  peer.has_spoken = true;
  if (!term_) return send_standby(peer);
  if (registration.has_epoch() && Epoch{registration.epoch()} != term_->epoch) return send_resync(peer);
  Link& link = *peer.link;
  const pb::NodeReport& report = registration.nodes(0);
  if (term_->core.is_overtaken(report)) {
    world_.count("overtaken reports refused");
    return drop(link, 0s);
  }
  world_.say(name_, "takes report {}/{} of {}, boot {}", report.generation(), report.sequence(),
             report.name(), report.boot_id());
  peer.is_welcomed = true;
  pb::ControllerMessage message;
  message.mutable_welcome()->set_epoch(raw(term_->epoch));
  link.send(Link::kController, message.SerializeAsString());

  Link* const earlier = std::exchange(term_->node_links[report.name()], &link);
  if (earlier != &link) term_->gate.close(term_->core, report.name());
  if (earlier != &link && earlier != nullptr) drop(*earlier, 0s);
  term_->core.node_registered(report, now());
  nudge();
}

void Controller::take_request(Link& link, const pb::Relay& relay) {
  pb::Request request;
  const bool is_sound = request.ParseFromString(relay.request());
  ALLOT_ASSERT(is_sound);
  const auto reply = term_->core.answer(caller_for(relay.uid()), request, core::WaiterId{}, now());
  ALLOT_ASSERT(reply.has_value());
  pb::ControllerMessage message;
  message.mutable_relay_reply()->set_stream(relay.stream());
  message.mutable_relay_reply()->set_reply(reply->SerializeAsString());
  Action send = [&link, frame = message.SerializeAsString()] {
    if (link.is_open(Link::kController)) link.send(Link::kController, frame);
  };
  if (term_->core.has_changes()) {
    term_->next_replies.push_back(std::move(send));
  } else if (term_->committing) {
    term_->committing->replies.push_back(std::move(send));
  } else {
    send();
  }
  nudge();
}

void Controller::order(const std::string& node, const pb::ControllerMessage& message) {
  Link* const link = term_->node_links[node];
  const bool may_pass = link != nullptr && (term_->gate.is_open(node) || world_.has(Flaw::no_order_gate));
  world_.say(name_, "{} {} {} for {}", may_pass ? "sends" : "drops",
             message.has_launch() ? "LAUNCH" : pb::Control::Verb_Name(message.control().verb()),
             label_of(message.has_launch() ? message.launch().ref() : message.control().ref()), node);
  if (may_pass) link->send(Link::kController, message.SerializeAsString());
}

void Controller::resync_all() {
  if (!term_ || process_.is_paused()) return;
  for (const Peer& peer : peers_) {
    if (peer.has_spoken) send_resync(peer);
  }
}

void Controller::send_resync(const Peer& peer) {
  pb::ControllerMessage message;
  message.mutable_resync()->set_epoch(raw(term_->epoch));
  peer.link->send(Link::kController, message.SerializeAsString());
}

void Controller::send_standby(Peer& peer) {
  peer.is_welcomed = false;
  pb::ControllerMessage message;
  message.mutable_standby();
  if (peer.has_spoken) peer.link->send(Link::kController, message.SerializeAsString());
}

void Controller::drop(Link& link, Duration silence) {
  const std::string node = peer_on(link).node;
  link.close(Link::kController);
  std::erase_if(peers_, [&](const Peer& peer) { return peer.link == &link; });
  if (!term_ || term_->node_links[node] != &link) return;
  world_.say(name_, "has lost {}", node);
  term_->node_links.erase(node);
  const Time time = now();
  term_->core.node_disconnected(node, time - silence, time);
  nudge();
}

Controller::Peer& Controller::peer_on(const Link& link) {
  return *std::ranges::find(peers_, &link, &Peer::link);
}

}  // namespace allot::simulation
