#include "controller/controller.h"

#include "controller/web_desk.h"

namespace allot::controller {
namespace {

constexpr std::size_t kMostQueuedReconfigures = 8;

template <typename... Handlers>
struct Overloaded : Handlers... {
  using Handlers::operator()...;
};
template <typename... Handlers>
Overloaded(Handlers...) -> Overloaded<Handlers...>;

std::vector<std::string> script_variables(const Options& options) {
  if (options.hook_socket.empty()) return {};
  return {"ALLOT_SOCKET=" + options.hook_socket};
}

bool needs_restart(const model::Settings& before, const model::Settings& after) {
  return before.controller_port != after.controller_port || before.state_dir != after.state_dir ||
         before.store.database != after.store.database || before.store.lease_time != after.store.lease_time;
}

bool listens_alike(const model::HttpPolicy& one, const model::HttpPolicy& other) {
  const auto terms = [](const model::HttpPolicy& policy) {
    return std::tuple(policy.is_on, policy.host, policy.port, policy.public_url, policy.key_file.empty());
  };
  return terms(one) == terms(other);
}

}  // namespace

Controller::Controller(net::EventLoop& loop, Options options, core::Site site,
                       std::shared_ptr<net::TlsIdentity> identity)
    : loop_(loop),
      options_(std::move(options)),
      site_(std::move(site)),
      identity_(std::move(identity)),
      directory_(loop),
      mailer_(loop),
      hooks_(loop),
      license_feeds_(loop, std::bind_front(&Controller::on_license_report, this)),
      history_(loop),
      archivist_(loop, history_),
      pipeline_(loop, {.site = [this] { return site_; },
                       .perform = [this](core::Effect& effect) { perform(effect); },
                       .on_commit =
                           [this](CommitNumber number) {
                             history_.committed(number);
                             events_.committed(number);
                           },
                       .history_cursor = [this] { return history_.cursor(); },
                       .on_core_dropped =
                           [this] {
                             node_links_.clear();
                             order_gate_ = {};
                             for (const Link& link : links_) link->nodes.clear();
                             meters_.reset({});  // The next core counts from zero.
                             for (const auto& [id, stream] : std::exchange(waiters_, {}))
                               reply(stream, fail(Fault::busy).value());
                           },
                       .on_tenure_failed = std::bind_front(&Controller::give_up_office, this),
                       .on_taking_charge =
                           [this] {
                             epoch_ = pipeline_.core()->epoch();
                             enforce_revocations();
                             resync_all();
                             license_feeds_.follow(settings().license_policy.feeds);
                           },
                       .on_slice = [this](Nanos took) { meters_.sliced(took); },
                       .on_commit_took = [this](Nanos took,
                                                std::size_t bytes) { meters_.committed(took, bytes); }}),
      filter_(loop, script_variables(options_), std::bind_front(&Controller::answer_filter, this)),
      config_reader_(loop, "config"),
      sweep_timer_(loop) {
  sweep_for_silence();
}

Result<> Controller::start_on(Stores stores) {
  history_.use(std::move(stores.history));
  events_.use(state_directory(options_, settings()));
  ALLOT_TRY(pipeline_.start(std::move(stores.log)));
  filter_.configure(settings());
  archivist_.work_at(state_directory(options_, settings()), settings());
  return {};
}

void Controller::prepare_to_stop(std::function<void()> done) {
  if (core::Core* core = writable_core()) core->prepare_to_stop(pipeline_.now());
  pipeline_.when_durable([this, done = std::move(done)](bool /*is_durable*/) { license_feeds_.stop(done); });
}

void Controller::perform(core::Effect& effect) {
  // An order for a node that is away is dropped. Its next registration shows what to send again.
  const auto link_to = [&](const std::string& node) {
    const auto found = node_links_.find(node);
    return found == node_links_.end() || !order_gate_.is_open(node) ? nullptr : found->second.get();
  };
  std::visit(Overloaded{
                 [&](core::LaunchEffect& launch) {
                   if (AgentLink* link = link_to(launch.node)) link->order(std::move(launch));
                 },
                 [&](core::Forget& forget) {
                   if (AgentLink* link = link_to(forget.node)) link->order(std::move(forget));
                 },
                 [&](pb::Control& control) {
                   if (AgentLink* link = link_to(control.node())) link->order(std::move(control));
                 },
                 [&](core::Answer& answer) {
                   if (const auto waiter = waiters_.extract(answer.waiter))
                     reply(waiter.mapped(), std::move(answer.reply));
                 },
                 [&](core::RunHook& hook) { run_hook(std::move(hook)); },
                 [&](core::RunFence& fence) { run_fence(std::move(fence)); },
                 [&](const core::NewLink& mark) { order_gate_.pass(mark); },
                 [&](core::Mail& mail) { mailer_.send(settings().mail_program, std::move(mail)); },
                 [&](const core::Notice& notice) {
                   // One fault of the network or the power brings a notice for every node.
                   notice.text.starts_with("node ") ? node_notices_.write(notice.level, notice.text)
                                                    : log::write(notice.level, notice.text);
                 },
             },
             effect);
}

// A core that is loaded meanwhile asks for the hook again.
void Controller::run_hook(core::RunHook hook) {
  if (!options_.hook_socket.empty()) hook.variables.push_back("ALLOT_SOCKET=" + options_.hook_socket);
  const core::HookRef ref = hook.ref;
  hooks_.run(std::move(hook), [this, ref, epoch = epoch_](const Result<>& outcome) {
    if (writable_core() == nullptr || epoch != epoch_) return;
    writable_core()->hook_ended(ref, outcome, pipeline_.now());
    pipeline_.nudge();
  });
}

void Controller::run_fence(core::RunFence fence) {
  const std::string node = fence.node;
  pipeline_.nudge();
  if (!pipeline_.core()->confirm_fence(node, pipeline_.now())) return;
  hooks_.run(std::move(fence), [this, node, epoch = epoch_](const Result<>& outcome) {
    if (writable_core() == nullptr || epoch != epoch_) return;
    writable_core()->fence_ended(node, outcome, pipeline_.now());
    pipeline_.nudge();
  });
}

void Controller::on_license_report(const std::string& server, const model::LicenseReport& report) {
  if (writable_core() == nullptr) return;
  if (office_) return share_license_report(server, report);
  writable_core()->licenses_reported(server, report, pipeline_.now());
  pipeline_.nudge();
}

Result<std::vector<std::string>> Controller::adopt_site(Result<LoadedSite> loaded) {
  if (!loaded)
    return fail("the configuration is unchanged, because the new one has mistakes:\n{}",
                loaded.error().message);
  model::Settings& fresh = loaded->site.config.settings;
  if (office_ && fresh.cluster_name != settings().cluster_name)
    return fail("the configuration is unchanged, because on PostgreSQL a new ClusterName is another cluster");
  if (needs_restart(settings(), fresh)) {
    loaded->warnings.emplace_back(
        "a new SlurmctldPort, StateSaveLocation, StateStore or LeaseTime takes effect at the next start");
  }
  if (!listens_alike(settings().http, fresh.http))
    loaded->warnings.emplace_back(
        "a new HttpListen or HttpUrl, or TLS turned on or off, takes effect at the next start");
  if (fresh.store.database != settings().store.database) fresh.store = settings().store;
  loaded->site.shares_registry = site_.shares_registry;
  announce(*loaded);
  const Duration old_interval = heartbeat_interval();
  site_ = std::move(loaded->site);
  directory_.forget_all();
  filter_.configure(settings());
  if (const Result<> followed = web_ ? web_->follow_site() : Result<>(); !followed) {
    loaded->warnings.push_back("HTTP keeps the certificate that it had: " + followed.error().message);
    log::warning("{}", loaded->warnings.back());
  }
  if (heartbeat_interval() != old_interval) {
    for (const Link& link : links_) link->silent_sweeps = 0;
    sweep_for_silence();
  }
  return std::move(loaded->warnings);
}

void Controller::reconfigure(core::Caller caller, OnReconfigured done) {
  if (config_reader_.backlog() >= kMostQueuedReconfigures) return done(fail(Fault::busy));
  const auto apply = [this,
                      caller = std::move(caller)](Result<LoadedSite> loaded) -> Result<pb::Reconfigured> {
    if (const auto& failure = pipeline_.failure()) return Failed(*failure);
    ALLOT_ASSIGN(const std::vector<std::string> warnings, adopt_site(std::move(loaded)));
    archivist_.follow(settings());
    pipeline_.core()->reconfigure(caller, site_, pipeline_.now());
    pipeline_.nudge();
    resync_all();  // Agents learn the new policy from the answer to their registration.
    license_feeds_.follow(settings().license_policy.feeds);
    log::info("reconfigured from {}", options_.config_path);
    pb::Reconfigured answer;
    answer.mutable_warnings()->Add(warnings.begin(), warnings.end());
    return answer;
  };
  config_reader_.run(
      [this] { return load_site(options_); },
      [apply, done = std::move(done)](Result<LoadedSite> loaded) { done(apply(std::move(loaded))); });
}

}  // namespace allot::controller
