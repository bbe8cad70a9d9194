// On PostgreSQL: coming to lead, stepping down, and what a standby tells agents.

#include <algorithm>

#include "controller/controller.h"
#include "controller/office.h"
#include "controller/web_desk.h"
#include "store/transfer.h"

namespace allot::controller {
namespace {

bool hides_history(const model::PrivateData& hidden) {
  return hidden.history || hidden.reports || hidden.users || hidden.accounts || hidden.events ||
         hidden.nodes || hidden.past_reservations;
}

// With several lines, its certificate says which one a controller is.
Result<std::string> own_name(const model::Settings& settings, const model::Peer& self) {
  const std::vector<std::string>& names = settings.store.controllers;
  if (names.size() <= 1) return settings.controller_host;
  if (std::ranges::count(names, self.name) > 0) return self.name;
  return fail("the certificate is for {}, which no SlurmctldHost line names", self.name);
}

}  // namespace

Result<> Controller::stand_for_office(std::uint16_t port) {
  const model::StorePolicy& policy = settings().store;
  ALLOT_ASSIGN(const std::string name, own_name(settings(), identity_->self()));
  ALLOT_ASSIGN(store::Lease lease, store::Lease::make({policy.database, settings().cluster_name, name, port,
                                                       policy.lease_time, options_.local}));
  const auto on_news = [this] {
    office_->registry.catch_up();
    office_->post.collect();
  };
  const auto on_guest = [this](const PostOffice::Guest& guest, pb::AgentMessage& message) {
    receive_guest(guest.cluster, guest.epoch, guest.role, message);
  };
  office_ = std::make_shared<Office>(
      loop_, pipeline_, Office::Hooks{on_news, std::bind_front(&Controller::give_up_office, this), on_guest});
  office_->name = name;
  stand_by("it has only just started", true);
  office_->leadership.emplace(
      loop_, std::move(lease), policy.lease_time, state_directory(options_, settings()),
      Leadership::Hooks{.on_other_leader =
                            [this](const std::string& leader, store::Location to_follow) {
                              stand_by(leader + " has the lease", true);
                              office_->warm.follow(std::move(to_follow));
                            },
                        .on_no_lease = [this](const Error& cause) { stand_by(cause.message, false); },
                        .on_acquired = std::bind_front(&Controller::prepare_to_lead, this),
                        .on_renewed =
                            [this](store::Lease::Roll roll) {
                              office_->roll = std::move(roll);
                              review_roll();
                            }});
  return {};
}

bool Controller::is_standing_by() const { return office_ && office_->standby; }

// The configuration is read again, since `scontrol reconfigure` reaches only the leader.
void Controller::prepare_to_lead(const store::Location& location) {
  office_->tenure = location;
  office_->warm.take([this, location](const WarmStandby::Copy& copy) {
    config_reader_.run([this] { return load_site(options_); },
                       [this, location, copy](Result<LoadedSite> loaded) {
                         if (!office_->tenure || office_->tenure->epoch != location.epoch) return;
                         if (loaded)
                           loaded->warnings.clear();  // Its start, or a reconfigure, has given them.
                         if (const auto adopted = adopt_site(std::move(loaded)); !adopted)
                           log::error("{}", adopted.error().message);
                         lead(location, copy);
                       });
  });
}

void Controller::lead(const store::Location& location, std::shared_ptr<const store::StateCopy> copy) {
  const auto history = std::make_shared<History>();
  const auto prepare = [location, history, is_first = office_->name == settings().controller_host](
                           core::Core& core) -> Result<> {
    ALLOT_TRY(store::check_nothing_is_left_behind(location, is_first));
    ALLOT_ASSIGN(*history, open_history(location));
    store::Commons commons(location, core.settings().cluster_name);
    return join_registry(core, commons);
  };
  const auto on_ready = [this, location, history] {
    log::info("leading with epoch {}", raw(location.epoch));
    office_->standby.reset();
    history_.use(std::move(*history));
    events_.use(location);
    archivist_.work_at(location, settings());
    office_->line.open(location, settings().cluster_name);
    office_->post.open(settings().cluster_name, location.epoch);
  };
  pipeline_.lead({location, std::move(copy), prepare, on_ready});
}

void Controller::review_roll() {
  office_->leadership->set_private(hides_history(settings().private_data));
  office_->post.review(office_->roll);
  dismiss_former_guests();
}

// A leader that is cut off from the agents, but not from the database, would otherwise set every node down.
void Controller::compare_audiences(std::size_t agents) {
  if (!office_->leadership) return;
  office_->leadership->set_agents(agents);
  const auto best = std::ranges::max_element(office_->roll.standbys, {}, &store::Lease::Standby::agents);
  if (is_standing_by() || best == office_->roll.standbys.end() || best->agents <= 2 * agents) return;
  log::warning("{} hears from {} agents, and this controller from only {}", best->name, best->agents, agents);
  office_->leadership->hand_over(epoch_, best->name);
}

void Controller::give_up_office(const Error& cause) {
  if (!office_->tenure) return;
  office_->leadership->give_up(office_->tenure->epoch, cause);
  stand_by(cause.message, false);
}

// Agents hear of it before their requests are dropped, and then have their commands ask again.
void Controller::stand_by(const std::string& cause, bool knows_a_leader) {
  office_->tenure.reset();
  const std::string told = fmt::format("controller {} stands by: {}", office_->name, cause);
  if (office_->standby && office_->standby->cause() == told) return pipeline_.stand_by();
  log::write(office_->standby || knows_a_leader ? log::Level::info : log::Level::warning,
             "standing by: " + cause);
  pb::Standby& standby = office_->standby.emplace();
  standby.set_cause(told);
  standby.set_knows_a_leader(knows_a_leader);
  for (const Link& link : links_) {
    link->streams.clear();
    if (link->is_welcomed || link->is_put_off) put_off(*link);
  }
  if (web_) web_->hang_up_on_all({.message = told});
  office_->line.close();
  office_->registry.forget_all();
  office_->post.forget_all();
  office_->guests.clear();
  pipeline_.stand_by();
  history_.use({});
  events_.use(std::nullopt);
  archivist_.rest();
  license_feeds_.follow({});
}

void Controller::put_off(AgentLink& link) {
  link.forget_orders();
  if (link.version < 2)
    return refuse(link, fail_because(Fault::unreachable, office_->standby->cause()).value());
  link.is_welcomed = false;
  link.is_put_off = true;
  pb::ControllerMessage message;
  *message.mutable_standby() = *office_->standby;
  message.mutable_standby()->set_heartbeat_ms(static_cast<std::uint32_t>(heartbeat_interval().count()));
  link.send(message);
}

void Controller::describe_controllers(pb::ClusterView& view) const {
  std::vector<std::string> names = settings().store.controllers;
  if (names.empty()) names.push_back(settings().controller_host);
  for (const std::string& name : names) {
    pb::ControllerView& controller = *view.add_controllers();
    controller.set_name(name);
    controller.set_leads(names.size() == 1 || (office_ && name == office_->name));
    controller.set_is_up(
        controller.leads() ||
        (office_ && std::ranges::count(office_->roll.standbys, name, &store::Lease::Standby::name) > 0));
  }
  if (!office_) return;
  for (const store::Lease::Sibling& known : office_->roll.siblings) {
    pb::Sibling& sibling = *view.add_siblings();
    sibling.set_name(known.name);
    if (!known.leader.empty()) sibling.set_leader(known.leader);
    sibling.set_port(known.port);
  }
}

Result<> Controller::take_over(const core::Caller& caller, const pb::Takeover& takeover) {
  ALLOT_TRY(pipeline_.core()->actor_for(caller).require(core::Operation::reconfigure));
  pb::ClusterView view;
  describe_controllers(view);
  if (std::cmp_greater_equal(takeover.controller(), view.controllers_size())) {
    return fail(
        "there is no controller {}: backups need a SlurmctldHost line each, and StateStore=postgresql://",
        takeover.controller());
  }
  const pb::ControllerView& successor = view.controllers(static_cast<int>(takeover.controller()));
  if (successor.leads()) return {};
  if (!successor.is_up())
    return fail("controller {} is down, so {} goes on leading", successor.name(), office_->name);
  log::info("{} has asked {} to take over", caller.user, successor.name());
  pipeline_.when_durable([this, epoch = epoch_, name = successor.name()](bool /*is_durable*/) {
    office_->leadership->hand_over(epoch, name);
  });
  return {};
}

}  // namespace allot::controller
