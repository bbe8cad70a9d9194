#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "controller/agent_link.h"
#include "controller/archivist.h"
#include "controller/event_service.h"
#include "controller/fair_queue.h"
#include "controller/history_service.h"
#include "controller/hook_runner.h"
#include "controller/license_feeds.h"
#include "controller/mailer.h"
#include "controller/meters.h"
#include "controller/pipeline.h"
#include "controller/site.h"
#include "controller/submit_filter.h"
#include "controller/trust.h"
#include "core/order_gate.h"
#include "net/log_ration.h"

namespace allot::controller {

struct Office;
class WebDesk;

// SQLite's, which are opened once and for all.
struct Stores {
  std::unique_ptr<store::CommitLog> log;
  History history;
};

// Connects the core to the world. agents.cpp handles what agents report, intake.cpp queues what they
// relay, and requests.cpp serves that. succession.cpp and siblings.cpp are for PostgreSQL.
class Controller {
 public:
  Controller(net::EventLoop& loop, Options options, core::Site site,
             std::shared_ptr<net::TlsIdentity> identity);

  // One or the other. On PostgreSQL it stands by until it has the lease.
  Result<> start_on(Stores stores);
  Result<> stand_for_office(std::uint16_t port);

  // If HttpListen is set. The first comes before the state is read, and the second after.
  Result<> open_http();
  void start_http();

  void accept(std::unique_ptr<net::Connection> connection, model::Peer peer);

  using OnReconfigured = std::function<void(Result<pb::Reconfigured>)>;
  void reconfigure(core::Caller caller, OnReconfigured done);

  // Stores what is not yet stored, and then calls back.
  void prepare_to_stop(std::function<void()> done);

 private:
  using Link = std::shared_ptr<AgentLink>;

  // Where a reply is to go.
  struct Stream {
    std::weak_ptr<AgentLink> link;
    std::uint64_t number = 0;
    core::WaiterId waiter{};                 // Tells this request from a later one on the same stream.
    std::shared_ptr<const Account> account;  // The caller's, once it is known.
    Nanos arrived{0};
    pb::Request::BodyCase kind = pb::Request::BODY_NOT_SET;
    bool is_timed = false;  // It has been decoded, and awaits no event.
  };

  struct Queued {
    Stream stream;
    std::string request;
    int claimed_kind = 0;
  };

  // The core, if it may be changed.
  core::Core* writable_core() { return pipeline_.failure() ? nullptr : pipeline_.core(); }
  const model::Settings& settings() const { return site_.config.settings; }

  Result<std::vector<std::string>> adopt_site(Result<LoadedSite> loaded);  // Returns its warnings.
  void perform(core::Effect& effect);
  void run_hook(core::RunHook hook);
  void run_fence(core::RunFence fence);
  void on_license_report(const std::string& server, const model::LicenseReport& report);

  void on_message(const Link& link, std::string_view frame);
  void on_registration(const Link& link, const pb::Register& registration);
  void on_step_report(const std::string& node, const pb::StepReport& report);
  pb::Welcome welcome_for(const model::Peer& peer);
  void refuse(AgentLink& link, const Error& cause);
  void drop(const Link& link, Duration silence, std::string_view cause);
  void resync_all();
  void enforce_revocations();  // In trust.cpp.
  void sweep_for_silence();
  std::size_t count_live_agents() const;
  Duration heartbeat_interval() const;

  void on_relay(const Link& link, pb::Relay& relay);
  void enqueue(Queued queued);
  void post_turn();
  void take_turn();
  bool is_blocked(const Queued& read) const;
  bool serve_queued(Queued& queued);
  static bool is_awaited(const Stream& stream);
  void abandon(AgentLink& link, std::uint64_t stream, bool has_exited);
  void abandon_all(AgentLink& link);
  void forget_waiter(core::WaiterId waiter, bool has_exited);

  void serve(const Stream& stream, const pb::Request& request, const pb::FilterRuling* ruling = nullptr);
  Result<> identify(const model::Peer& via, const Account& account, core::Caller& caller) const;
  Result<pb::Reply> diagnose(const core::Caller& caller, const pb::DiagnosticsQuery& query);
  void serve_history(const Stream& stream, const core::Caller& caller, pb::Request request,
                     const std::optional<HistoryService::Abroad>& abroad = {});
  void serve_events(const Stream& stream, const core::Caller& caller, pb::Request request);
  void serve_archive(const Stream& stream, const core::Caller& caller, const pb::ArchiveCommand& command);
  void serve_reconfigure(const Stream& stream, const core::Caller& caller);
  Result<pb::Reply> answer_for_tokens(const core::Caller& caller, pb::Request request);
  Result<> sign(pb::StepTicket& ticket, const Account& account) const;
  std::string encode(const Stream& stream, pb::Reply reply) const;
  void send_reply(AgentLink& link, const Stream& stream, std::string_view frame);
  void reply_when_durable(const Stream& stream, pb::Reply reply);
  void reply(const Stream& stream, pb::Reply reply);
  void reply(const Stream& stream, const Error& error);

  bool needs_filter(const core::Caller& caller, const pb::Request& request);
  void serve_filtered(const Stream& stream, const core::Caller& caller, const pb::Request& original);
  pb::Reply answer_filter(const pb::Request& query);

  bool is_standing_by() const;
  void prepare_to_lead(const store::Location& location);
  void lead(const store::Location& location, std::shared_ptr<const store::StateCopy> copy);
  void review_roll();
  void compare_audiences(std::size_t agents);
  void give_up_office(const Error& cause);
  void stand_by(const std::string& cause, bool knows_a_leader);
  void put_off(AgentLink& link);
  void describe_controllers(pb::ClusterView& view) const;
  Result<> take_over(const core::Caller& caller, const pb::Takeover& takeover);

  void serve_abroad(const Stream& stream, const core::Caller& caller, pb::Request request);
  void withdraw_from_abroad(core::WaiterId waiter);
  void receive_guest(const std::string& cluster, Epoch epoch, model::CertificateRole role,
                     pb::AgentMessage& message);
  void dismiss_former_guests();
  void change_shared_registry(const Stream& stream, const core::Caller& caller, const pb::Request& request);
  void share_license_report(const std::string& server, const model::LicenseReport& report);

  net::EventLoop& loop_;
  Options options_;
  core::Site site_;
  std::shared_ptr<net::TlsIdentity> identity_;
  Directory directory_;
  Mailer mailer_;
  HookRunner hooks_;
  LicenseFeeds license_feeds_;
  HistoryService history_;
  EventService events_{loop_};
  Archivist archivist_;
  Pipeline pipeline_;
  SubmitFilter filter_;
  Worker config_reader_;
  net::Timer sweep_timer_;
  net::LogRation refused_agents_{loop_, "agents were refused"};
  net::LogRation lost_agents_{loop_, "agents were lost"};
  net::LogRation node_notices_{loop_, "notices of nodes were given"};
  Trust trust_{loop_, identity_, options_.tls_dir, [this] { return pipeline_.core(); }};
  Epoch epoch_{};
  std::shared_ptr<Office> office_;  // None on SQLite.
  std::shared_ptr<WebDesk> web_;    // None without HttpListen.

  std::set<Link> links_;
  absl::flat_hash_map<std::string, Link> node_links_;
  core::OrderGate order_gate_;
  std::map<core::WaiterId, Stream> waiters_;
  std::uint64_t last_waiter_ = 0;
  std::size_t bytes_awaiting_accounts_ = 0;
  FairQueue<Queued> queue_;
  bool is_turn_posted_ = false;
  net::Timer turn_timer_{loop_};
  std::map<std::pair<Uid, int>, int> history_queries_;  // How many of a user's, of one kind, are under way.
  core::Caller caller_;                                 // Of the request being served.
  Meters meters_{loop_};
};

}  // namespace allot::controller
