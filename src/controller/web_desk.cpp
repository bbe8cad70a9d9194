#include "controller/web_desk.h"

#include <unistd.h>

#include <future>

#include "base/version.h"
#include "model/request.h"
#include "model/selector.h"
#include "net/address.h"
#include "net/tcp_listener.h"
#include "web/site/routes.h"
#include "web/token_text.h"

namespace allot::controller {
namespace {

constexpr std::chrono::seconds kLongestAnswer{120};
constexpr std::size_t kMostAwaitingAnAccount = 50;  // Requests of one user.

Failed bad_token() { return fail(Fault::access_denied, "the token is unknown, expired or revoked"); }

// A local cluster may share its machine with others, and with its own standbys.
Result<Fd> listen_for_http(const model::HttpPolicy& policy, bool is_local) {
  Result<Fd> listener = net::open_tcp_listener({policy.host, policy.port});
  if (listener || !is_local) return listener;
  log::warning("HttpListen: {}; taking a free port", listener.error().message);
  return net::open_tcp_listener({policy.host, 0});
}

std::string url_of(const model::HttpPolicy& policy, std::uint16_t port) {
  if (!policy.public_url.empty()) return policy.public_url;
  std::string host = policy.host;
  if (host.empty() || host == "0.0.0.0" || host == "::") host = short_hostname();
  if (host.find(':') != std::string::npos) host = fmt::format("[{}]", host);
  return fmt::format("{}://{}:{}", policy.key_file.empty() ? "http" : "https", host, port);
}

}  // namespace

class WebDesk::ReturnWire final : public net::OneWayConnection {
 public:
  explicit ReturnWire(WebDesk& desk) : desk_(desk) {}

  void send(std::string_view frame) override { desk_.deliver(frame); }
  std::size_t queued_bytes() const override { return 0; }

 private:
  WebDesk& desk_;
};

// Requests are encoded, and replies decoded, on the asker's thread.
class WebDesk::Line final : public model::Asker {
 public:
  Line(WebDesk& desk, Credentials who) : desk_(desk), who_(std::move(who)) {}
  ~Line() override { withdraw(); }

  void start(pb::Request request) override {
    withdraw();
    request.set_version(kProtocolVersion);
    changes_ = model::is_change(request);
    pb::Relay relay;
    relay.set_stream(stream_ = ++desk_.last_stream_);
    request.SerializeToString(relay.mutable_request());
    const auto answer = std::make_shared<std::promise<Result<std::string>>>();
    answer_ = answer->get_future();
    desk_.loop_.post([&desk = desk_, who = who_, relay = std::move(relay), answer]() mutable {
      desk.relay(who, std::move(relay),
                 [answer](Result<std::string> got) { answer->set_value(std::move(got)); });
    });
  }

  bool is_calling() const override { return answer_.valid(); }

  Result<pb::Reply> await_outcome() override {
    if (answer_.wait_for(kLongestAnswer) == std::future_status::timeout) {
      withdraw();
      return fail(changes_ ? Fault::outcome_unknown : Fault::busy, "there was no answer in {} s",
                  kLongestAnswer.count());
    }
    Result<std::string> encoded = answer_.get();
    if (!encoded && encoded.error().fault == Fault::outcome_unknown && !changes_) return fail(Fault::busy);
    ALLOT_TRY(encoded);
    pb::Reply reply;
    if (!reply.ParseFromString(*encoded)) return fail("unreadable reply");
    if (reply.has_failure()) {
      Error error = model::to_error(reply.failure());
      for (const std::string& note : reply.notes()) error.message += '\n' + note;
      return Failed(std::move(error));
    }
    return reply;
  }

 private:
  void withdraw() {
    if (!std::exchange(answer_, {}).valid()) return;
    desk_.loop_.post([&desk = desk_, role = who_.role, stream = stream_] { desk.withdraw(role, stream); });
  }

  WebDesk& desk_;
  Credentials who_;
  std::uint64_t stream_ = 0;
  bool changes_ = false;
  std::future<Result<std::string>> answer_;
};

Result<std::shared_ptr<WebDesk>> WebDesk::open(net::EventLoop& loop, Directory& directory,
                                               const core::Site& site, bool is_local, Hooks hooks) {
  const model::HttpPolicy& policy = site.config.settings.http;
  Result<Fd> listener = listen_for_http(policy, is_local);
  if (!listener) return fail("HttpListen: {}", listener.error().message);
  const net::Address bound = net::local_address(*listener);
  if (policy.key_file.empty() && !bound.is_loopback())
    return fail("HttpListen: {} is not loopback, so it needs HttpCertificate and HttpKey", bound.text());

  auto desk = std::make_shared<WebDesk>(loop, directory, site, std::move(hooks));
  desk->address_ = url_of(policy, bound.port());
  desk->has_tls_ = !policy.key_file.empty();
  desk->facts_.is_loopback = bound.is_loopback();
  desk->server_.emplace(std::move(*listener), desk->service_);
  ALLOT_TRY(desk->follow_site());
  return desk;
}

WebDesk::WebDesk(net::EventLoop& loop, Directory& directory, const core::Site& site, Hooks hooks)
    : loop_(loop),
      directory_(directory),
      site_(site),
      hooks_(std::move(hooks)),
      sampler_(loop),
      service_(*this, web::every_route()) {
  for (const auto role : {model::CertificateRole::submit, model::CertificateRole::admin}) {
    links_[role] = std::make_shared<AgentLink>(loop, directory, std::make_unique<ReturnWire>(*this),
                                               model::Peer{std::string(core::kHttpPeer), role}, nullptr);
  }
}

void WebDesk::start() {
  sample_load();
  server_->start();
  log::info("serving {}", address_);
}

Result<> WebDesk::follow_site() {
  const model::Settings& settings = site_.config.settings;
  {
    const std::scoped_lock lock(facts_mutex_);
    facts_.cluster = settings.cluster_name;
    facts_.hidden = settings.private_data;
  }
  service_.memo().forget_all();
  if (!has_tls_ || settings.http.key_file.empty()) return {};
  return server_->use_tls(settings.http.certificate_file, settings.http.key_file);
}

void WebDesk::hang_up_on_all(const Error& cause) {
  service_.memo().forget_all();
  for (const auto& [role, link] : links_) link->streams.clear();
  for (const auto& [stream, then] : std::exchange(unanswered_, {}))
    then(fail_because(Fault::outcome_unknown, cause.message));
}

web::Backend::Facts WebDesk::facts() const {
  const std::scoped_lock lock(facts_mutex_);
  return facts_;
}

template <typename T>
Result<T> WebDesk::on_loop(std::function<void(Then<T>)> work) {
  const auto outcome = std::make_shared<std::promise<Result<T>>>();
  std::future<Result<T>> awaited = outcome->get_future();
  loop_.post([work = std::move(work), outcome] {
    work([outcome](Result<T> result) { outcome->set_value(std::move(result)); });
  });
  if (awaited.wait_for(kLongestAnswer) == std::future_status::timeout) return fail(Fault::busy);
  return awaited.get();
}

Result<pb::Token> WebDesk::find_token(const std::string& digest) {
  ALLOT_ASSIGN(const core::Core* core, hooks_.core());
  const pb::Token* token = core->find_token(digest, wall_clock());
  if (token == nullptr) return bad_token();
  return *token;
}

void WebDesk::describe(const Credentials& who, const Then<web::Visitor>& then) {
  const auto visitor_for = [this,
                            who](const std::shared_ptr<const Account>& account) -> Result<web::Visitor> {
    ALLOT_ASSIGN(const core::Core* core, hooks_.core());
    if (account->user.has_name() && !account->is_in_group)
      return fail(Fault::access_denied, "the token is for group {}, which {} is not in", account->group,
                  account->user.name());
    const core::Caller caller{who.uid, who.gid, links_.at(who.role)->peer(), account->user.name()};
    const core::Actor actor = core->actor_for(caller);
    return web::Visitor{
        .uid = who.uid,
        .gid = who.gid,
        .user = caller.user,
        .group = account->group,
        .is_operator = actor.is_privileged(),
        .is_administrator = actor.standing == core::Standing::administrator,
        .sees_all = actor.is_privileged() || !web::hides_anything(site_.config.settings.private_data),
        .may_impersonate = core::may_impersonate(site_, caller)};
  };
  if (const auto account = directory_.cached(who.uid, who.gid)) return then(visitor_for(account));
  if (awaiting_accounts_.count(who.uid) >= kMostAwaitingAnAccount)
    return then(fail(Fault::busy, "the name service has not answered"));
  directory_.fetch(
      who.uid, who.gid,
      [=, this, place = awaiting_accounts_.insert(who.uid)](const Directory::Lookup& account) {
        awaiting_accounts_.erase(place);
        then(account ? visitor_for(*account) : fail_because(Fault::busy, account.error().message));
      });
}

Result<web::Admission> WebDesk::admit(std::string_view text, std::string_view as_user) {
  const std::string_view secret = web::secret_in(text);
  const std::string digest = web::digest_of(secret);
  ALLOT_ASSIGN(pb::Token token,
               on_loop<pb::Token>([this, digest](const auto& then) { then(find_token(digest)); }));
  if (text != web::token_text(token, secret)) return bad_token();

  using enum model::CertificateRole;
  Credentials who{Uid{token.uid()}, Gid{token.gid()}, token.is_of_admin_agent() ? admin : submit, digest};
  const auto visitor_now = [&] {
    return on_loop<web::Visitor>(std::bind_front(&WebDesk::describe, this, who));
  };
  ALLOT_ASSIGN(web::Visitor visitor, visitor_now());
  if (visitor.user != token.user())
    return fail(Fault::access_denied, "{} no longer has the uid that the token was issued for", token.user());
  if (!as_user.empty() && as_user != visitor.user) {
    if (!visitor.may_impersonate || token.kind() != pb::Token::API)
      return fail(Fault::access_denied, "X-SLURM-USER-NAME is not {}, whose token this is", visitor.user);
    const auto ids = look_up_user(std::string(as_user));
    if (!ids) return fail(Fault::access_denied, "X-SLURM-USER-NAME names nobody");
    std::tie(who.uid, who.gid) = *ids;
    ALLOT_ASSIGN(visitor, visitor_now());
  }
  return web::Admission{std::move(token), std::move(visitor), std::make_unique<Line>(*this, std::move(who))};
}

std::unique_ptr<model::Asker> WebDesk::own_line() {
  return std::make_unique<Line>(*this,
                                Credentials{Uid{geteuid()}, Gid{getegid()}, model::CertificateRole::admin});
}

void WebDesk::relay(const Credentials& who, pb::Relay relay, Then<std::string> then) {
  if (!who.digest.empty()) {
    if (const Result<pb::Token> token = find_token(who.digest); !token) return then(Failed(token.error()));
  }
  relay.set_uid(raw(who.uid));
  relay.set_gid(raw(who.gid));
  unanswered_[relay.stream()] = std::move(then);
  hooks_.relay(links_.at(who.role), relay);
}

void WebDesk::withdraw(model::CertificateRole role, std::uint64_t stream) {
  if (unanswered_.erase(stream) > 0) hooks_.abandon(*links_.at(role), stream);
}

void WebDesk::deliver(std::string_view frame) {
  pb::ControllerMessage message;
  const bool is_decoded = message.ParseFromArray(frame.data(), static_cast<int>(frame.size()));
  ALLOT_ASSERT(is_decoded);
  if (const auto asked = unanswered_.extract(message.relay_reply().stream()))
    asked.mapped()(std::move(*message.mutable_relay_reply()->mutable_reply()));
}

Result<web::Load> WebDesk::measure_load() {
  ALLOT_ASSIGN(const core::Core* core, hooks_.core());
  const core::Tally tally = core->tally();
  web::Load load{.time = wall_clock(), .running = tally.running, .pending = tally.waiting};
  for (const auto& [name, holding] : core->holdings())
    load.resources[name] = {holding.capacity, holding.allocated};
  return load;
}

Result<web::Load> WebDesk::load() {
  return on_loop<web::Load>([this](const auto& then) { then(measure_load()); });
}

void WebDesk::sample_load() {
  if (const Result<web::Load> load = measure_load()) service_.trend().add(*load);
  sampler_.start(web::Trend::kInterval, [this] { sample_load(); });
}

}  // namespace allot::controller
