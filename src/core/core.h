#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/time.h"
#include "core/accounts/access.h"
#include "core/effects.h"
#include "core/tally.h"
#include "model/config.h"
#include "model/registry_place.h"
#include "store.pb.h"

namespace allot::model {
class LicenseReport;
}

namespace allot::pb {
class Deed;
class FilterCall;
class Revocations;
class Token;
}  // namespace allot::pb

namespace allot::core {

struct State;

// The configuration, with what the controller has looked up for it.
struct Site {
  model::Config config;
  std::vector<Uid> administrators;
  // How far the site's clocks are ahead of UTC at a given moment.
  std::chrono::seconds (*utc_offset)(Time) = [](Time) { return std::chrono::seconds{}; };
  // Work takes no time, so none is put off, and no script runs, so a launch only names its job and node.
  bool is_simulated = false;
  std::size_t most_decoded = 32;  // Jobs, and submissions. The others are kept encoded.
  bool shares_registry = false;   // With other clusters, so that only deeds change it.
};

// All of a cluster's live state, as a pure state machine: it reads no clock, starts no thread and does no
// I/O. Events and the time go in. Changed records, effects and the next time to wake come out.
class Core {
 public:
  explicit Core(Site site);
  ~Core();

  // Give every stored record, in the order of recovery, and then call restored(). Queries work from then on.
  Result<> restore(pb::Change::Kind kind, std::uint64_t key, std::string_view value);
  void restored(Time now);

  // Begins a new epoch. Only after this may anything change, and only from now does silence count.
  void take_charge(Time now, Epoch least = {});
  Epoch epoch() const;
  Tally tally() const;
  const model::Settings& settings() const;
  const pb::NodeSpec* spec_of(const std::string& node) const;            // None if it is not configured.
  std::shared_ptr<const pb::Revocations> revocations() const;            // Never null, and never edited.
  const pb::Token* find_token(std::string_view digest, Time now) const;  // None if it has expired.
  std::map<std::string, Holding> holdings() const;  // Of cpu, mem and each gres/NAME. It visits every node.

  // Answers any request but a history query or a reconfiguration. A JobWait, a Watch, a CreateStep or
  // the cancelling of many jobs may get no answer yet: an Answer effect then gives it.
  std::optional<pb::Reply> answer(const Caller& caller, const pb::Request& request, WaiterId waiter,
                                  Time now);

  // If its client has not exited, it has only lost its way here, and may ask again.
  void forget_waiter(WaiterId waiter, bool has_exited, Time now);

  // The answer already given to this request, if it changed anything.
  std::optional<pb::Reply> recall(const Caller& caller, const pb::Request& request) const;

  // What job_submit.lua needs to rule on a submission or an update. Its ruling comes back in the Caller.
  Result<> brief_filter(const Caller& caller, const pb::Request& request, pb::FilterCall& call);

  Actor actor_for(const Caller& caller) const;
  void reconfigure(const Caller& caller, Site site, Time now);

  // Whether its agent has since sent a later one. If so the report is void, and so is the link that it came
  // by.
  bool is_overtaken(const pb::NodeReport& report);
  void mark_new_link(const std::string& node);  // For OrderGate.
  void node_registered(const pb::NodeReport& report, Time now);
  void node_loaded(const std::string& node, const pb::NodeLoad& load);
  void node_disconnected(const std::string& node, Time last_heard, Time now);
  void step_reported(const std::string& node, const pb::StepReport& report, Time now);
  void faults_changed(const std::string& node, const pb::NodeFaults& faults, Time now);
  void hook_ended(const HookRef& hook, const Result<>& outcome, Time now);
  // False if the node has come back or the order is too old. The program must not run then.
  bool confirm_fence(const std::string& node, Time now);
  void fence_ended(const std::string& node, const Result<>& outcome, Time now);
  void licenses_reported(std::string_view server, const model::LicenseReport& report, Time now);

  // A registry that is shared changes only by deeds, which every cluster takes in, in one order. A proposal
  // changes nothing here, and is good only if no other deed has come before it. These may precede
  // take_charge().
  model::RegistryPlace registry_place() const;
  void follow_deeds_of(std::uint64_t origin);  // From its first.
  Result<> take_deed(const pb::Deed& deed, Time now);
  std::optional<pb::Deed> propose_joining();  // As the first deed, it holds the whole registry.
  std::optional<pb::Deed> propose_report(std::string_view server, const model::LicenseReport& report,
                                         Time now);
  // With none, `reply` is final. Otherwise it holds once the deed is taken in. The clusters that are
  // `running` cannot be removed.
  std::optional<pb::Deed> propose_change(const Caller& caller, const pb::Request& request,
                                         std::span<const std::string> running, pb::Reply& reply, Time now);

  // The wall clock has jumped. That time counts against no limit and no silent node.
  void clock_was_set(Duration forward, Time now);

  // Makes a change of what the oldest jobs in the queue have waited for, and of when licences were last
  // counted. Nothing else needs saving.
  void prepare_to_stop(Time now);

  // Does one bounded slice of the work that is due. Call it again at next_wake().
  void advance(Time now);
  Time next_wake() const;

  bool has_changes() const;
  pb::Commit take_changes();  // The caller numbers it.
  std::vector<Effect> take_effects();

 private:
  bool cancel_some();  // One slice of a long cancel. Returns whether it cancelled any.

  std::unique_ptr<State> state_;
};

// Stands for the agent of a request that came over HTTP. No certificate has such a name.
inline constexpr std::string_view kHttpPeer = "the HTTP server";

// Root and SlurmUser, who could become anyone as it is. An administrator made by sacctmgr could not.
bool may_impersonate(const Site& site, const Caller& caller);

// Readies a page of jobs for this actor: adds the settings that bear on it, and removes what is private.
void annotate(const model::Settings& settings, const Actor& actor, pb::JobPage& page);

}  // namespace allot::core
